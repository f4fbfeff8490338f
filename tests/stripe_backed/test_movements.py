from typing import get_args

from stripe import BalanceTransaction

from acquirers.capabilities.payouts import Movement
from acquirers.connectors.stripe.payouts import FEE_TYPES, RESERVE_TYPES

Kind = Movement.Kind
CHARGE = {"object": "charge", "id": "ch_1", "payment_intent": "pi_1"}
REFUND = {"object": "refund", "id": "re_1", "payment_intent": "pi_1"}
DISPUTE = {"object": "dispute", "id": "du_1", "payment_intent": "pi_1"}
STRIPES_TYPES = get_args(get_args(BalanceTransaction.__annotations__["type"])[0])


def paid_out(fake, connector):
    fake.pay_out()
    [payout] = connector.payout_listing.payouts()
    movements = list(connector.payout_listing.movements(payout))[::-1]
    assert payout.amount == sum(each.amount - each.fee for each in movements)
    return movements


def test_a_row_about_a_sale_names_its_intent_and_a_refund_names_itself(fake, connector):
    fake.move("charge", 1000, CHARGE, fee=59)
    fake.move("refund", -100, REFUND)
    fake.move("refund_failure", 100, REFUND)
    fake.move("adjustment", 100, REFUND)
    fake.move("payment_failure_refund", -1000, REFUND)
    fake.move("adjustment", -1000, DISPUTE, fee=1500)
    fake.move("adjustment", 1000, DISPUTE, fee=-1500)

    assert [(e.kind, e.reference, e.amount, e.fee) for e in paid_out(fake, connector)] == [
        (Kind.SALE, "pi_1", 1000, 59),
        (Kind.REFUND, "re_1", -100, 0),
        (Kind.REFUND_FAILURE, "re_1", 100, 0),
        (Kind.REFUND_FAILURE, "re_1", 100, 0),
        (Kind.CAPTURE_FAILURE, "pi_1", -1000, 0),
        (Kind.CHARGEBACK, "pi_1", -1000, 1500),
        (Kind.CHARGEBACK, "pi_1", 1000, -1500),
    ]


def test_a_fee_or_a_reserve_on_a_sale_is_not_taken_for_the_sale(fake, connector):
    fake.move("stripe_fee", -7, DISPUTE, fee=1)
    fake.move("adjustment", 0, DISPUTE, fee=1500)
    fake.move("adjustment", 20, CHARGE)
    fake.unpaid[-1]["reporting_category"] = "fee"
    fake.move("reserve_release", 200, CHARGE)
    fake.move("adjustment", 30, CHARGE)

    assert [(each.kind, each.amount, each.fee) for each in paid_out(fake, connector)] == [
        (Kind.FEE, 0, 8),
        (Kind.FEE, 0, 1500),
        (Kind.FEE, 0, -20),
        (Kind.RESERVE, 200, 0),
        (Kind.OTHER, 30, 0),
    ]


def test_a_payout_equals_its_movements_whatever_their_types(fake, connector):
    types = [*STRIPES_TYPES, "yet_to_be_invented"]
    for number, each in enumerate(types, 1):
        fake.move(each, number * (-1) ** number, fee=number % 3)

    kinds = {each.description: each.kind for each in paid_out(fake, connector)}

    assert list(kinds) == types
    assert {each for each in types if kinds[each] == Kind.FEE} == set(FEE_TYPES)
    assert {each for each in types if kinds[each] == Kind.RESERVE} == set(RESERVE_TYPES)
    assert kinds["payout_failure"] == kinds["yet_to_be_invented"] == Kind.OTHER


def test_the_part_of_a_forint_that_stripe_cannot_pay_out_stays_in_its_balance(fake, connector):
    fake.move("charge", 100_045, CHARGE, currency="huf")
    fake.pay_out(amount=100_000)
    [payout] = connector.payout_listing.payouts()

    rows = connector.payout_listing.movements(payout)

    assert [(e.kind, e.amount) for e in rows] == [(Kind.SALE, 100_045), (Kind.RESERVE, -45)]
