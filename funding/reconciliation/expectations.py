"""Notes what should appear on which bank statement. Each function requires funding's lock."""

from datetime import date

from funding.deposits.paydays import Payday
from funding.models import Deposit, Expectation, Payout

Kind = Expectation.Kind


def direct_deposit(deposit: Deposit, paydays: list[Payday]) -> None:
    for payday in paydays:
        Expectation.objects.create(
            kind=Kind.DEPOSIT,
            store_id=deposit.merchant_id,
            acquirer_id=deposit.acquirer_id,
            deposit=deposit,
            reference=deposit.id,
            groups=payday.references,
            expected_on=payday.day,
            currency=deposit.currency,
            amount=payday.amount,
        )


def payout(sent: Payout, *, returned_on: date | None = None) -> None:
    deposit = sent.deposit
    Expectation.objects.create(
        kind=Kind.RETURN if returned_on else Kind.PAYOUT,
        deposit=deposit,
        reference=sent.reference,
        groups=[sent.file_id],
        expected_on=returned_on or sent.file.effective_date,
        currency=deposit.currency,
        amount=deposit.amount if returned_on else -deposit.amount,
    )
