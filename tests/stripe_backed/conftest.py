import pytest

from acquirers.gateway.dispatch import connector_for
from funding.models import StatementAccount
from funding.models.bank import account_digest
from tests.support import stripe
from tests.support.factories import StoreFactory
from tests.support.night import Night
from tests.support.statements import OPERATOR
from tests.support.stripe_terminal import FakeTerminal


@pytest.fixture
def fake(clock):
    with stripe.running(fake=FakeTerminal()) as running:
        yield running


@pytest.fixture
def connector(fake):
    return connector_for(fake.acquirer)


@pytest.fixture
def store(fake):
    return StoreFactory(with_route__primary_id=fake.acquirer.id)


@pytest.fixture
def night(fake, clock):
    return Night(clock)


@pytest.fixture
def pay_out(fake, night, clock):
    """A day on, Stripe pays out all that it holds, and Till hears of it."""
    StatementAccount.objects.create(name="Ours", digest=account_digest(OPERATOR), currency="USD")

    def next_day(**fields):
        clock.advance(days=1)
        payout = fake.pay_out(**fields)
        night.work(2)
        night.funds()
        return payout

    return next_day
