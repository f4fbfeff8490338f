"""Writing a payout file, and getting it to the bank once."""

from io import BytesIO
from unittest.mock import patch

import achkit
import pytest
import xmlschema
from django.core.files.storage import default_storage
from django.utils import timezone

from funding.models import PayoutBank, PayoutFile
from funding.payouts import payout_files, withdrawals
from sandbox.bank.treasury import Treasury
from settlement.delivery import interventions, transmission
from settlement.transports.sftp import SftpTransport
from tests.support.books import failed_checks, open_exceptions
from tests.support.faults import crashing, together
from tests.support.funding import on
from worklist.exceptions import Decision

LONG_NAME = "Café & Crêperie „Zur schönen Müllerin“ — Großröster für Spezialitäten eK"


def content():
    return default_storage.open(PayoutFile.objects.get().path).read()


def test_a_nacha_file_passes_an_independent_validator(owed, night):
    for _ in range(7):
        owed(holder=LONG_NAME)
    on(night, 4)

    text = content().decode()
    [batch] = achkit.parse(text)["batches"]
    assert achkit.validate(text) == {"ok": True, "errors": []}
    assert (batch["sec"], batch["effective_date"], len(text.splitlines())) == ("CCD", "260604", 20)
    assert {(e["name"], e["account"], e["amount_cents"]) for e in batch["entries"]} == {
        ("CAFE + CREPERIE ZUR SC", "000123456789", 950)
    }


def test_a_pain_001_file_fits_a_long_name_and_passes_the_published_schema(owed, night, bank_files):
    assert len(LONG_NAME) == 72
    owed(currency="EUR", holder=LONG_NAME)
    on(night, 4)

    schema = xmlschema.XMLSchema(bank_files / "xsd/pain.001.001.09.xsd")
    [batch] = schema.to_dict(BytesIO(content()), decimal_type=str)["CstmrCdtTrfInitn"]["PmtInf"]
    [transfer] = batch["CdtTrfTxInf"]
    assert transfer["Amt"]["InstdAmt"] == {"@Ccy": "EUR", "$": "9.50"}
    assert transfer["Cdtr"]["Nm"].startswith("Cafe + Creperie Zur schonen Mullerin - Grossroster")


def test_jobs_that_run_again_or_at_once_pay_nothing_more(owed, night, banks):
    owed()
    night.passes()
    night.clock.advance(days=1)

    together(*[night.funds] * 3)
    on(night, 5)

    assert (banks.payouts(), PayoutFile.objects.count()) == ([950], 1)


@pytest.mark.slow
@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize(
    ("currency", "owner", "name"),
    [
        ("USD", payout_files, "_make_file"),
        ("USD", transmission, "store_once"),
        ("EUR", transmission, "store_once"),
        ("USD", SftpTransport, "stage"),
        ("USD", SftpTransport, "deliver"),
    ],
)
def test_a_crash_at_any_step_still_pays_once(owed, night, banks, currency, owner, name, when):
    owed(currency=currency)

    with crashing(owner, name, when):
        on(night, 4)
    on(night, 5)

    assert (banks.payouts(), PayoutFile.objects.get().state) == ([950], "ack_receipt")
    assert not failed_checks()


def test_a_refused_file_is_withdrawn_and_its_money_goes_with_the_next_deposit(owed, night, banks):
    owed()

    def refuse(_, name, body):
        return {f"receipts/{name[:-4]}.json": b'{"refused": "limit", "detail": "Over the limit."}'}

    with patch.object(Treasury, "take", refuse):
        on(night, 4)
    withdrawals.withdraw(
        PayoutFile.objects.get(), Decision(by="ops", reason="r", now=timezone.now())
    )
    on(night, 5)

    assert (banks.payouts(), open_exceptions(), failed_checks()) == ([950], [], set())


def test_with_no_sftp_the_file_waits_to_be_taken_by_hand(owed, night, banks):
    owed()
    PayoutBank.objects.update(sftp_url="")
    on(night, 4)
    file = PayoutFile.objects.get()
    assert (file.state, banks.payouts()) == ("uploaded", [])

    interventions.mark_delivered(file, Decision(by="ops", reason="r", now=timezone.now()))

    assert PayoutFile.objects.get().state == "ack_receipt"


def test_after_a_restore_no_payout_file_goes_out_on_any_later_day(owed, night, banks):
    owed()
    default_storage.save("payouts.USD/payouts_1.ach", BytesIO(b"sent before the restore"))

    on(night, 8)

    assert (banks.payouts(), PayoutFile.objects.get().stopped_by) == ([], "unknown_file")
