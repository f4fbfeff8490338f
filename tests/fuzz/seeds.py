"""Inputs to start from: what Till's tests and sandbox write, and public samples where named."""

import json
import os
from datetime import UTC, date, datetime
from io import StringIO
from pathlib import Path

from acquirers.capabilities.payouts import Movement, Payout
from sandbox.bank import layouts, treasury
from settlement.formats import movements
from tests.adyen.test_events import SHUTDOWN, item
from tests.adyen.test_reports import REPORT
from tests.funding.statements.test_formats import BAI2, CAMT, MT940
from tests.support import adyen
from tests.support.results import line, result

KEY, NOON = "key", datetime(2026, 6, 2, 12, tzinfo=UTC)


def _public(variable, *patterns):
    folder = os.environ.get(variable)
    found = (path for each in patterns if folder for path in sorted(Path(folder).glob(each)))
    return [path.read_bytes() for path in found]


def _json(*documents):
    return [json.dumps(each).encode() for each in documents]


def results():
    postings = [("sale", "pay_1", "accepted", 575, ""), ("refund", "ref_1", "rejected", 1, "why")]
    for is_fixed in (True, False):
        yield layouts.write_result("part_1", 1, postings, is_final=True, fixed_width=is_fixed)
    yield result("batch", line("A1", 1575), report="USD,2026-06-02T22:00:00Z").encode()
    amounts = (900, -100, -50, 100, -200, 0, -7, 30, 1)
    rows = [
        Movement(kind=kind, reference="pi_1", amount=amount, fee=5, created_at=NOON, id=kind)
        for kind, amount in zip(Movement.Kind, amounts, strict=True)
    ]
    net = sum(each.amount - each.fee for each in rows)
    paid = Payout(id="po_1", currency="USD", amount=net, created_at=NOON, paid_on=date(2026, 6, 4))
    movements.write([*rows, paid], report := StringIO())
    yield report.getvalue().encode()
    yield from _public("TILL_BANK_FILES", "small/result_*")


def adyen_reports():
    header, *rows = REPORT.splitlines()
    yield REPORT.encode()
    for row in rows[:-1]:  # With its opposite, a row balances by itself.
        cells = row.split(",")
        cells[7], cells[14], cells[15] = "MerchantPayout", cells[15], cells[14]
        yield "\n".join([header, row, ",".join(cells)]).encode()


def statements():
    yield from (each.encode() for each in (BAI2, CAMT, MT940))
    yield from _public("TILL_BANK_FILES", "bai2/*", "camt053/*", "mt940/*", "small/*.sta")


def returns():
    entry = f"622091000019{'10002':17}{2443:010}{'':39}0091000010000001"
    yield next(treasury._nacha(f"{entry}\n9".encode())).way_back.encode()
    yield treasury.REJECTION.format(file="pof-1", reference="dep-1").encode()
    yield from _public("TILL_BANK_FILES", "nacha/*", "pain002/*", "small/pain*", "small/*.ach")


def adyen_messages():
    case = {"disputeStatus": "Pending", "defensePeriodEndsAt": "2026-04-01T00:00:00+02:00"}
    codes = ("AUTHORISATION", "CAPTURE", "REFUND_FAILED", "TECHNICAL_CANCEL")
    yield from (adyen.webhook(item(code)) for code in codes)
    yield adyen.webhook(item("CHARGEBACK", additionalData=case | {"chargebackReasonCode": "10.4"}))
    yield adyen.webhook(item("REPORT_AVAILABLE", pspReference="settlement_detail_report_1.csv"))
    yield SHUTDOWN
    payment = {
        "Response": {"Result": "Success", "AdditionalResponse": "alias=A1&message=CARD_EXPIRED"},
        "SaleData": {"SaleTransactionID": {"TransactionID": KEY}},
        "POIData": {"POITransactionID": {"TransactionID": "tender.PSP1", "TimeStamp": "now"}},
        "PaymentResult": {
            "AmountsResp": {"Currency": "EUR", "AuthorizedAmount": 4.75, "TipAmount": 0.5},
            "PaymentInstrumentData": {
                "CardData": {"PaymentBrand": "mc", "MaskedPan": "** 9999", "EntryMode": ["ICC"]}
            },
        },
    }
    status = {
        "Response": {"Result": "Success"},
        "RepeatedMessageResponse": {"RepeatedResponseMessageBody": {"PaymentResponse": payment}},
    }
    header = {"MessageHeader": {"POIID": adyen.READER}}
    yield from _json(
        {"SaleToPOIResponse": header | {"PaymentResponse": payment}},
        {"SaleToPOIResponse": header | {"TransactionStatusResponse": status}},
        {"pspReference": "P1", "status": "received", "amount": {"currency": "EUR", "value": 475}},
    )
    yield from _public("TILL_ADYEN_FILES", "library/*.json", "terminal/*Response.json")


def stripe_messages():
    for kind, name in (("terminal.reader", "x"), ("dispute", "x"), ("payout", "reconciliation")):
        subject = {"object": {"object": kind, "id": "id_1", "status": "failed"}}
        yield from _json({"id": "evt_1", "type": f"{kind}.{name}_completed", "data": subject})
    card = {"brand": "visa", "last4": "4242", "overcapture_supported": True, "receipt": {}}
    intent = {
        "id": "pi_1",
        "status": "requires_capture",
        "currency": "usd",
        "amount_capturable": 475,
        "amount_received": 475,
        "amount_details": {"tip": {"amount": 50}},
        "latest_charge": {"payment_method_details": {"card_present": card}},
        "last_payment_error": {"code": "card_declined", "decline_code": "lost_card"},
    }
    yield from _json(intent, intent | {"status": "succeeded", "amount": 475})


def bank_answers():
    case = {"case": "c1", "sequence": 1, "payment_id": "pay_1", "kind": "chargeback"}
    case |= {"status": "open", "amount": 475, "currency": "USD", "reason_code": "10.4"}
    return _json(
        {"key": KEY, "result": "approved", "reference": "R1", "amount": 475, "last4": "4242"},
        {"key": KEY, "result": "declined", "code": "lost_card", "chip_data": "9F26"},
        {"receipt": "T1", "sha256": "00" * 32},
        {"receipt": "T1", "totals": [1, 575, 0, 0]},
        {"refused": "out_of_balance", "detail": "The trailer is wrong."},
        {"notices": {"c1.1": case | {"respond_by": NOON.isoformat()}}},
    )


def api_bodies():
    keyed = {"idempotency_key": KEY}
    sale = keyed | {"amount": 575, "currency": "USD", "payment_method": "tok_visa", "tip": 100}
    return _json(
        sale | {"reference": "Order 7", "allow_partial": True, "entry_mode": "chip"},
        sale | {"taken_at": NOON.isoformat(), "chip_data": "9F26", "application_id": "A000000003"},
        keyed | {"amount": 575, "currency": "USD", "capture": "automatic", "ask_for_tip": True},
        keyed | {"hold_key": "earlier"},
        {"limit": "10", "from": NOON.isoformat(), "to": NOON.isoformat(), "state": "captured"},
        {"wait": "2.5"},
        {"url": "https://shop.example/events"},
    )


def store_lists():
    columns = "id,name,organisation,currency,time_zone,acquirer,fee_percent,fee_fixed,cutoff,shard"
    text = f"{columns}\nmain-st,Café,Latte Lane,usd,America/Chicago,harbor,2.5%,$0.30,9:30 PM,1\n"
    return [text.encode(), text.replace(",", ";").replace(".", ",").encode("utf-8-sig")]


def typed_texts():
    texts = ("5.75", "$1,234.50", "EUR 5,75", "1,250", "4111 1111 1111 1111", "order 260602-1430")
    return [each.encode() for each in (*texts, "378282246310005 at 10.0.0.1", "x" + "0f" * 20)]
