"""A store with no plan in force pays no fee."""

from dataclasses import dataclass
from datetime import date

from core import witness
from core.db.rows import Read
from core.money import share
from merchants.models import FeePlan

PLANS = Read(FeePlan, "merchant_id = %s ORDER BY start_date DESC")


@dataclass(frozen=True)
class Fee:
    amount: int
    tax: int


def fee_on(total: int, *, plans: list[FeePlan], business_date: date) -> Fee:
    """The fee on a captured total. `plans` are the store's, as `PLANS` reads them."""
    plan = _in_force(plans, business_date)
    return _taxed(share(total, plan.basis_points) + plan.fixed, plan)


def chargeback_fee(*, merchant_id: str, business_date: date) -> Fee:
    plan = _in_force(PLANS(merchant_id)(), business_date)
    return _taxed(plan.chargeback_fee, plan)


def _in_force(plans: list[FeePlan], day: date) -> FeePlan:
    started = (each for each in plans if each.start_date <= day)
    return next(started, None) or FeePlan(basis_points=0, fixed=0)


def _taxed(amount: int, plan: FeePlan) -> Fee:
    return Fee(amount, share(amount, plan.tax_basis_points))


def witness_plan(plan: FeePlan) -> None:
    """Requires the transaction that has added it."""
    names = ("basis_points", "fixed", "chargeback_fee", "tax_basis_points")
    witness.note(
        witness.Kind.FEE_PLAN_ADDED,
        f"{plan.merchant_id} {plan.start_date}",
        merchant_id=plan.merchant_id,
        start_date=str(plan.start_date),
        terms={name: getattr(plan, name) for name in names},
    )
