"""Two payouts at each of two Stripe accounts. No bank statement has shown any of them."""

from django.test import override_settings
from django.utils import timezone

from format_1.trading import Register
from payments.models import Payment, Refund
from sandbox.demo import history
from settlement import night
from settlement.models import Inbox
from tests.support import stripe


def get_paid_out():
    made = {funding: trade(funding) for funding in ("platform", "direct")}
    return made | {"secrets": [stripe.SECRET, stripe.WEBHOOK_SECRET]}


@override_settings(ALLOWED_HOSTS=["127.0.0.1", "testserver"])
def trade(funding):
    """The second payout carries a chargeback, and a refund that came back after it had settled."""
    name = f"stripe_{funding}"
    with stripe.running(name) as fake:
        register = Register.of_new_store(name, funding, acquirer=name)
        sold = register.sell(fake.good_token(), tip=100)
        disputed = register.sell(fake.good_token())
        refund = register.refund(sold)
        payout = pay_out(fake, sold)

        assert fake.tell(fake.fail_refund(Refund.objects.get(pk=refund).provider_ref)) < 300
        assert fake.tell(fake.dispute(Payment.objects.get(pk=disputed).provider_ref)) < 300
        pay_out(fake, register.sell(fake.good_token()))
    return {"payout": payout["id"], "amount": payout["amount"], "returned_refund": refund}


def pay_out(fake, sold):
    # Stripe counts whole seconds, and Till leaves alone a payout from before its first sale.
    payout = fake.pay_out(created=int(timezone.now().timestamp()) + 1)
    Inbox.objects.filter(acquirer=fake.acquirer).update(due_at=timezone.now())
    history._pass_the_night(timezone.now(), night.STEPS)
    assert Payment.objects.get(pk=sold).settled_at
    return payout
