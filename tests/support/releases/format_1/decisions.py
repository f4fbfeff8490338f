"""Lines that the bank did not post as they were sent, and every way for a dispute to end."""

from datetime import date, timedelta

from acquirers.cases import Notice
from disputes.cases import take_notice
from format_1.trading import Register, by_staff, settle, two_people
from merchants.models import FeePlan
from payments.models import Payment
from settlement import resolving
from settlement.models import Channel
from worklist.models import WorkException

# What the bank says of each sale of 1000.
ANSWERS = {
    "accepted short": 900,
    "written off short": 800,
    "undecided short": 700,
    "accepted over": 1100,
    "rounded": 999,
    "written off": "rejected",
    "matched by hand": "THEIR_OWN_ID",
    "refunded in vain": 1000,
}
DIRECT_ANSWERS = {"direct rounded": 999, "direct short": 900, "direct written off": "rejected"}
# The statuses of each case's notices.
CASES = {
    "open": ["open"],
    "won": ["open", "won"],
    "lost": ["open", "lost"],
    "overturned": ["open", "lost", "won"],
}


def decide_on_lines(clock):
    """Gives the id of each sale and refund, by name."""
    Channel.objects.update_or_create(acquirer_id="harbor", defaults={"allows_rounding": True})
    platform, direct = Register.of_new_store("lines"), Register.of_new_store("direct", "direct")
    made = {name: platform.sell() for name in ANSWERS}
    made |= {name: direct.sell() for name in DIRECT_ANSWERS}
    answers = {made[name]: answer for name, answer in (ANSWERS | DIRECT_ANSWERS).items()}
    made["failed with its sale"] = platform.refund(made["written off"])
    made["written off refund"] = platform.refund(made["refunded in vain"])
    answers |= {made[name]: "rejected" for name in ("failed with its sale", "written off refund")}
    settle(clock, answers)

    for name in ("accepted short", "accepted over", "direct short"):
        resolving.accept_amount(raised(made[name]), by_staff())
    for name in ("written off short", "written off", "written off refund"):
        write_off(clock, made[name], "settlement_loss")
    write_off(clock, made["direct written off"], "merchant_payable")
    resolving.match_by_hand(raised("THEIR_OWN_ID"), made["matched by hand"], by_staff())

    # These two share a journal, in which their differences cancel out.
    made["rounded down"], made["rounded up"] = platform.sell(), platform.sell()
    settle(clock, {made["rounded down"]: 999, made["rounded up"]: 1001})
    return made


def raised(subject_id):
    return WorkException.objects.get(subject_id=subject_id, resolved_at=None)


def write_off(clock, source_id, account):
    clerk, approver = two_people()
    clock.advance(minutes=1)
    proposal = resolving.propose_write_off(
        raised(source_id), account=account, reason="Lost.", by=clerk, now=clock.now
    )
    resolving.approve_write_off(proposal, by=approver, now=clock.now)


def dispute_sales(clock):
    """Gives the id of each disputed sale, by its store's funding and its case's ending."""
    made, stores = {}, {}
    for funding in ("platform", "direct"):
        register = Register.of_new_store(f"{funding}_disputes", funding)
        stores[funding] = register.store
        add_fee_plan(register.store, date(2021, 1, 1), basis_points=250, tax_basis_points=1000)
        made[funding] = {ending: register.sell() for ending in CASES}
    settle(clock)
    for sales in made.values():
        for ending, payment_id in sales.items():
            for sequence, status in enumerate(CASES[ending], start=1):
                give_notice(clock, payment_id, sequence, status)
    # It is backdated to before those sales and cases, which keep the fees that they had.
    add_fee_plan(stores["platform"], date(2022, 1, 1), basis_points=300, tax_basis_points=2000)
    return made


def add_fee_plan(store, start, **rates):
    FeePlan.objects.create(merchant=store, start_date=start, fixed=30, chargeback_fee=1500, **rates)


def give_notice(clock, payment_id, sequence, status, amount=1000):
    clock.advance(minutes=1)
    notice = Notice(
        case=f"CASE{payment_id[-8:]}",
        sequence=sequence,
        payment_id=payment_id,
        kind="chargeback",
        status=status,
        amount=amount,
        currency="USD",
        reason_code="10.4",
        respond_by=clock.now + timedelta(days=365),
    )
    assert take_notice(notice, Payment.objects.get(pk=payment_id), now=clock.now)
