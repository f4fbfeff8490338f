"""The operator's statement meets what acquirers owe, by reference or by amount."""

import pytest

from core.refusals import Refusal
from funding import rounds
from funding.models import BankEntry, Expectation
from funding.reconciliation import matching
from settlement.exceptions import resolutions
from settlement.models import Batch, Channel
from tests.support.books import balances
from tests.support.decisions import decided, raised, resolved, reverse
from tests.support.funding import on
from tests.support.one_sale import kinds
from tests.support.payouts import charge_back
from tests.support.results import bring, file_and_send, line, result
from tests.support.statements import matches, mt940, take

pytestmark = pytest.mark.slow


def test_a_reference_matches_however_the_bank_has_mangled_it(batches):
    first, second = batches(1000, 1000)
    mangled = f"166?20{second[:12]}?21{second[12:20]}\n{second[20:]}".upper().replace("_", " ")

    take(mt940(4, (1000, mangled)))

    assert Expectation.objects.get(entry__isnull=False).reference == second != first


def test_one_credit_may_cover_several_batches(batches):
    batches(1000, 2000, 4000)

    take(mt940(5, 3000))

    assert (matches(), balances()["acquirer_receivable"]) == (["amount and date"], 4000)


def test_an_ambiguous_amount_is_left_for_a_person(batches):
    batches(1000, 1000)
    take(mt940(4, 1000))
    assert (matches(), kinds()) == ([None], ["deposit_unexpected"])

    decision = decided()
    matching.match_by_hand(
        BankEntry.objects.get(), [Expectation.objects.earliest("pk").id], decision
    )

    assert (matches(), kinds(), balances()["bank"]) == ([decision.by], [], 1000)


def test_a_doubled_deposit_is_raised_and_posted_once(batches):
    [batch] = batches(1000)

    take(mt940(3, (1000, batch), (1000, batch)))

    assert (kinds(), balances()["bank"]) == (["deposit_doubled"], 1000)


def test_a_short_deposit_is_raised_and_a_person_may_accept_the_difference_as_a_fee(batches):
    [batch] = batches(1000)
    take(mt940(3, (990, batch)))
    take(mt940(10, opening=990))
    assert (kinds(), "bank" in balances()) == (["deposit_mismatch"], False)

    matching.match_by_hand(BankEntry.objects.get(), [], decided())

    assert kinds() == []
    assert balances() == {
        "bank": 990,
        "acquirer_fees": 10,
        "merchant_payable": -950,
        "fee_revenue": -50,
    }


def test_an_acquirer_may_keep_back_an_agreed_fee(batches):
    Channel.objects.create(acquirer_id="harbor", fee_basis_points=150)
    batches(1000)

    take(mt940(3, 985))

    assert (kinds(), balances()["acquirer_fees"]) == ([], 15)


def test_a_credit_that_comes_before_its_result_matches_once_that_is_in(batches, clock):
    take(mt940(3, 1000))
    assert kinds() == ["deposit_unexpected"]
    batches(1000)

    rounds.reconcile(now=clock.now())

    assert (kinds(), balances()["bank"]) == ([], 1000)


def test_a_debit_that_undoes_a_matched_credit_is_put_before_a_person(batches):
    batches(1000)

    take(mt940(3, 1000))
    take(mt940(4, -1000, opening=1000))

    assert kinds() == ["deposit_unexpected"]


def test_a_batch_may_be_paid_net_of_a_chargeback(pos, batches):
    pos.sold(300, "tok_chargeback")
    [batch] = batches(1000)

    take(mt940(4, (1000, batch)))

    assert (kinds(), "acquirer_receivable" in balances()) == ([], False)


def test_half_a_payment_cannot_pass_as_a_fee(batches):
    take(mt940(3, (600, batches(1000)[0])))

    with pytest.raises(Refusal, match="up to a tenth"):
        matching.match_by_hand(BankEntry.objects.get(), [], decided())


@pytest.mark.parametrize("entries", [(1000, 2000), (3000,)])
def test_a_late_posting_may_be_paid_apart_from_its_batch_or_with_it(pos, night, entries):
    first, late = pos.sold(1000), pos.sold(2000)
    part = file_and_send(night.clock)
    bring(result(part.id, line(first, 1000)))
    rounds.work_out(now=night.clock.now())
    night.clock.advance(days=5)
    bring(result(part.id, line(late, 2000), sequence=2))

    take(mt940(8, *((amount, part.batch_id) for amount in entries)))

    assert (balances()["bank"], kinds()) == (3000, [])


def test_a_chargebacks_debit_matches_by_amount_if_it_bears_the_acquirers_name(pos, night):
    sold = pos.sold(1000)
    on(night, 3)
    take(mt940(3, (1000, Batch.objects.get().id)))
    charge_back(sold, 1000)
    on(night, 4)

    take(mt940(4, (-1000, "HARBOR CHARGEBACK"), opening=1000))

    assert (matches()[-1], kinds()) == ("amount and date", [])


def test_an_acquirers_fee_is_expected_once_on_a_line_that_is_accepted_anew(pos, night):
    Channel.objects.create(acquirer_id="harbor", fee_basis_points=100)
    sold = pos.sold(1000)
    bring(result(file_and_send(night.clock).id, line(sold, 900)))
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    night.clock.advance(days=5)

    reverse(resolved("amount_mismatch"))
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    rounds.work_out(now=night.clock.now())

    expected = Expectation.objects.filter(kind="remittance").exclude(amount=0)
    assert list(expected.values_list("amount", "fee")) == [(891, 9)]
