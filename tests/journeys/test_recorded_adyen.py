"""The main job on real input: from ring-up to bank statement, on Adyen's own recorded messages.

`till up` runs the real processes with their production settings. The shop is set up in the back
office, as docs/guides/connect-adyen.md says, and is then driven only through the API and
the `till` command.
"""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from urllib.parse import unquote

import pytest

from sandbox.client import Client, wait_for
from stack.programs import program
from tests.support import adyen_schemas, statements
from tests.support.adyen import ACCOUNT, MERCHANT
from tests.support.back_office import BackOffice, shown_once
from tests.support.processes import Till
from tests.support.recorded_adyen import BANK_REFERENCE, STATUS, RecordedAdyen

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("whole stack"),
    adyen_schemas.needs_adyen_files,
]

STORE, IBAN = "store_berlin", "DE89370400440532013000"
IN_FULL, IN_BRIEF = "library/payment-sync-success", "terminal/paymentResponse"
DECLINES = {
    "terminal/124_paymentNotEnoughBalanceResponse": "insufficient_funds",
    "terminal/125_paymentCardBlockedResponse": "card_closed",
    "terminal/126_paymentCardExpiredResponse": "expired_card",
    "terminal/127_paymentInvalidAmountResponse": "do_not_honor",
    "terminal/128_paymentInvalidCardResponse": "invalid_token",
    "terminal/134_paymentWrongPinResponse": "incorrect_pin",
    "terminal/abortPaymentResponse": "customer_cancelled",
    "terminal/paymentBusyResponse": "reader_busy",
}
REJECTIONS = ["terminal/invalidJsonObjectNotificationResponse", "library/payment-sync-error-empty"]
# One for each decline, so that Till can ask about them all at once.
READERS = [f"V400m-32468817{number}" for number in range(len(DECLINES))]
CARD_DETAILS = {
    *("411111", "541333", "600007"),  # The first six digits.
    *("1225", "0330", "12/2025", "12/2012"),  # Expiries.
    "N/A",  # The holder's name, as a test card gives it.
    "M900978995070104",  # The card's alias at Adyen.
    "************3511",  # A line of a receipt.
    # These would show a part of a message that was kept whole, whatever its values.
    *("MaskedPan", "SensitiveCardData", "PaymentReceipt", "AdditionalResponse"),
    *("cardBin", "cardHolderName", "expiryDate", "expiryMonth", "expiryYear"),
}
# Sales of 5.75, 1.50 and 10.99, and the trial's of 11.50 and its refund; a refund of 0.80; a
# chargeback of 10.00; and fees of 0.09 on each sale and 0.33 on the batch.
PAYOUT = 575 + 150 + 1099 - 80 - 1000 - 4 * 9 - 33


@pytest.fixture
def database():
    """These processes have a database of their own, so the tests' is not made."""


class Shop:
    def __init__(self, till, adyen, connection):
        self.till, self.adyen, self.connection = till, adyen, connection
        self.registers = {}

    def rows(self, query):
        return self.connection.execute(query).fetchall()

    @property
    def register(self):
        return self.registers[READERS[0]]

    def ring_up(self, amount, *, reader=READERS[0], **order):
        """Gives the pending payment, and the sale on the reader's screen."""
        order |= {"amount": amount, "currency": "EUR"}
        payment = self.registers[reader].post("/v1/checkouts", expect=202, **order)
        assert (payment["state"], payment["next_action"]) == ("pending", {"type": "present_card"})
        return payment, self.adyen.on_screen(reader)

    def read(self, payment):
        """Once it is no longer pending, and Till has had every webhook."""
        self.adyen.finish_deliveries()
        return self.register.get(f"/v1/payments/{payment['payment_id']}?wait=25")

    def hold(self, amount, recording=IN_FULL, **how):
        payment, sale = self.ring_up(amount)
        self.adyen.end(sale, recording, **how)
        assert self.read(payment)["state"] == "authorized"
        return payment, sale

    def act(self, payment, verb, **body):
        self.register.post(f"/v1/holds/{payment['hold_id']}/{verb}", expect=200, **body)
        return self.read(payment)

    def refund(self, payment, amount):
        path = f"/v1/payments/{payment['payment_id']}/refunds"
        self.register.post(path, expect=201, amount=amount)
        return self.read(payment)

    def import_statement(self, *entries, opening=0):
        file, today = self.till.home.parent / "statement.sta", datetime.now(UTC).date()
        file.write_text(
            statements.mt940(today, *entries, account=IBAN, currency="EUR", opening=opening)
        )
        self.till.succeed("import_statement", file)


def test_a_recorded_checkout_goes_from_ring_up_to_the_bank_statement(tmp_path, capfd):
    till = Till(tmp_path / "data").with_a_head_start()
    with RecordedAdyen.running() as adyen, till.serving("up"), till.database() as connection:
        shop = Shop(till, adyen, connection)
        set_up(shop)
        trial = make_the_trial_sale(shop)
        sold = [sell_a_latte(shop), tip_at_the_capture(shop), lose_a_chargeback(shop)]
        fail_a_capture(shop)
        cancel_at_each_stage(shop)
        settle(shop, sold)
        decline_each_way(shop)
        match_the_payout(shop)

        audit = json.loads(till.run("audit", "--json").stdout)
        assert [each for each in audit["checks"] if not each["ok"]] == []
        exceptions = shop.rows("SELECT kind FROM worklist_workexception WHERE resolved_at IS NULL")
        assert sorted(exceptions) == [("capture_failed",), ("refund_failed",)]
        assert shop.rows("SELECT type FROM inbox_inboundevent WHERE handled_at IS NULL") == []
        assert adyen.replayed == recorded_answers()

        assert details_in("\n".join(adyen.said)) == CARD_DETAILS
        assert details_in("".join([trial, *capfd.readouterr()])) == set()
        assert leaks(shop) == set()
        plant_card_details(shop)
        assert leaks(shop) >= {("database", "600007"), ("files", "12/2025"), ("logs", "541333")}


def set_up(shop):
    adyen, office = shop.adyen, BackOffice(shop.till)
    adyen.readers, adyen.events_url = READERS, f"{shop.till.url}/adyen/adyen_test/events"
    office.submit(
        "acquirers/acquirer/add/",
        id="adyen_test",
        name="Adyen",
        connector="adyen",
        url=adyen.url,
        options=json.dumps({"merchant_account": MERCHANT}),
        secret=ACCOUNT["api_key"],
        webhook_secret=ACCOUNT["webhook_secret"],
        webhook_password=ACCOUNT["webhook_password"],
        report_secret=ACCOUNT["report_key"],
    )
    office.submit("merchants/organisation/add/", name="Latte Lane")
    [(organisation,)] = shop.rows("SELECT id FROM merchants_organisation")
    office.submit(
        "merchants/merchant/add/",
        id=STORE,
        name="Latte Lane Berlin",
        organisation=organisation,
        currency="EUR",
        funding="direct",
        time_zone="Europe/Berlin",
        route__0__primary="Adyen",
        fee_plans__0__start_date="2020-01-01",
        fee_plans__0__basis_points="1.2",
        fee_plans__0__fixed="0.11",
    )
    for reader in READERS:
        page = office.submit("merchants/terminal/add/", merchant=STORE, name=reader)
        register = shop.registers[reader] = Client(shop.till.url, shown_once(page))
        pairing = f"acquirers/reader/at/adyen_test/pair/?reader={reader}"
        office.submit(pairing, terminal=register.get("/v1/me")["terminal_id"])
    account = {"name": "Main", "identifier": IBAN, "currency": "EUR", "stores": STORE}
    office.submit("funding/statementaccount/add/", **account)


def make_the_trial_sale(shop):
    terminal = shop.register.get("/v1/me")["terminal_id"]
    with ThreadPoolExecutor(1) as pool:
        trial = pool.submit(
            shop.till.succeed, "check_acquirer", "adyen_test", "--trade", "--terminal", terminal
        )
        wait_for(lambda: shop.adyen.on_screen(READERS[0]) or trial.done(), "the trial's checkout")
        if not trial.done():
            shop.adyen.end(shop.adyen.on_screen(READERS[0]), IN_FULL, tip=150)
    assert "were verified: AUTHORISATION, CAPTURE, PaymentResponse, REFUND." in trial.result()
    assert trial.result().endswith("took, tipped, captured and refunded a sale.\n")
    return trial.result()


def sell_a_latte(shop):
    """The tip is chosen on the reader. Of its two refunds, Adyen fails the second."""
    payment, sale = shop.ring_up(475, ask_for_tip=True)
    shop.adyen.end(sale, IN_FULL, tip=100)
    held = shop.read(payment)
    assert (held["state"], held["amount_authorized"], held["tip"]) == ("authorized", 575, 100)
    assert held["card"] == {"brand": "mastercard", "last4": "1111"}

    paid = shop.act(payment, "capture")
    assert (paid["state"], paid["amount_captured"], paid["tip"]) == ("captured", 575, 100)

    shop.refund(payment, 80)
    sale.outcomes["refunds"] = "library/refund-false"
    shop.refund(payment, 200)
    wait_for(lambda: shop.read(payment)["amount_refunded"] == 80, "the refund's failure")
    return payment


def tip_at_the_capture(shop):
    """Adyen holds more for it first."""
    paid = shop.act(shop.hold(100, IN_BRIEF)[0], "capture", tip=50)
    assert (paid["state"], paid["amount_captured"], paid["tip"]) == ("captured", 150, 50)
    assert [each["type"] for each in paid["attempts"]] == ["authorize", "increment", "capture"]
    return paid


def lose_a_chargeback(shop):
    """No event tells of this approval, so Till asks for it."""
    payment, sale = shop.hold(1099, STATUS, tells_till=False)
    shop.act(payment, "capture")
    shop.adyen.charge_back(sale, 1000)
    wait_for(lambda: shop.read(payment)["amount_disputed"] == 1000, "the chargeback")
    return payment


def fail_a_capture(shop):
    payment, sale = shop.hold(300)
    sale.outcomes["captures"] = "library/capture-false"
    shop.act(payment, "capture")
    wait_for(lambda: shop.read(payment)["state"] == "written_off", "the capture's failure")


def cancel_at_each_stage(shop):
    """Before the card, too late to stop the card, and once it is on hold."""
    assert shop.act(shop.ring_up(310)[0], "cancel")["state"] == "cancelled"
    payment, sale = shop.ring_up(320)
    sale.if_aborted = IN_FULL
    assert shop.act(payment, "cancel")["state"] == "cancelled"
    assert "terminal/reversalResponse" in shop.adyen.replayed
    assert shop.act(shop.hold(330)[0], "cancel")["state"] == "cancelled"


def settle(shop, sold):
    shop.adyen.close_batch()
    wait_for(lambda: all(shop.read(each)["state"] == "settled" for each in sold), "the report")
    fees = shop.rows("SELECT fee_posted FROM settlement_line WHERE fee_posted <> 0")
    assert fees == [(9,)] * 4


def decline_each_way(shop):
    """As an event notification, and then inside the answer to a status request."""
    for tells_till in (True, False):
        payments = {}
        for reader, recording in zip(READERS, DECLINES, strict=True):
            payments[recording], sale = shop.ring_up(240, reader=reader)
            shop.adyen.end(sale, recording, tells_till=tells_till)
        ended = {recording: shop.read(payment) for recording, payment in payments.items()}
        assert {recording: each["decline_code"] for recording, each in ended.items()} == DECLINES
        assert {each["state"] for each in ended.values()} == {"failed"}
    for recording in REJECTIONS:
        shop.adyen.reject(recording)
    shop.adyen.finish_deliveries()


def match_the_payout(shop):
    expected = """
        SELECT expected.amount, entry.amount, matched_by FROM funding_expectation expected
        LEFT JOIN funding_bankentry entry ON entry.id = entry_id WHERE expected.amount <> 0
    """
    wait_for(lambda: shop.rows(expected) == [(PAYOUT, None, None)], "the payout to be expected")
    shop.import_statement((PAYOUT, f"ADYEN N.V. {BANK_REFERENCE} batch 1, {MERCHANT}"))
    assert shop.rows(expected) == [(PAYOUT, PAYOUT, "reference")]


def recorded_answers():
    """Every file but the requests."""
    folder = adyen_schemas.FOLDER
    files = [*folder.glob("terminal/*Response.json"), *folder.glob("library/*.json")]
    return {f"{file.parent.name}/{file.stem}" for file in files}


def leaks(shop):
    """Each card detail that Till keeps, and where: in the database, or a folder of the home."""
    info, home = shop.connection.info, shop.till.home
    command = [program("pg_dump"), info.dsn]
    dump = subprocess.check_output(command, env={"PGPASSWORD": info.password}, text=True)
    found = {("database", detail) for detail in details_in(dump)}
    for file in home.rglob("*"):
        if (place := file.relative_to(home).parts[0]) != "postgres" and file.is_file():
            found |= {(place, each) for each in details_in(file.read_text(errors="replace"))}
    return found


def details_in(text):
    """Digits do not count inside a longer number, a digest or a time, nor as a process's id."""
    text = re.sub(r"\[\d+\] |(?m:^\d+:[CM] )", "", unquote(text))
    return {
        detail
        for detail in CARD_DETAILS
        if re.search(rf"(?<![A-Za-z0-9.]){re.escape(detail)}(?![0-9A-Fa-f]|\.[0-9])", text)
    }


def plant_card_details(shop):
    """Through inputs that Till keeps as they come, to show that the search finds what is there."""
    shop.ring_up(100, reference="600007******7003")
    headers = shop.register.pool.headers | {"X-Request-ID": "541333"}
    shop.register.pool.request("GET", f"{shop.till.url}/v1/me", headers=headers)
    shop.import_statement((-100, "Rent 12%2f2025"), opening=PAYOUT)
