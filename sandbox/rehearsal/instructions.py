"""What to type into the back office to reach the pretend banks, under the forms' own labels."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from sandbox import accounts
from sandbox.bank import iso
from sandbox.bank.acquirers import Bank, all_banks
from sandbox.bank.sftp import TREASURY
from sandbox.rehearsal.folder import Folder
from stack.ports import LOOPBACK

# The pretend reader of each processor has one currency.
CURRENCIES = {"stripe": "USD", "adyen": "EUR"}
ADD_ACQUIRER, ADD_PAYOUT_BANK = "acquirers/acquirer/add/", "funding/payoutbankchange/add/"
TOKENS = {
    "tok_visa, tok_mastercard": "approved",
    "tok_declined, tok_stolen, tok_needs_pin": "declined",
    "tok_no_increment, tok_refund_declined": "approved, but its raise or its refund is declined",
    "tok_lost_hold, tok_lost_capture": "done, but the reply is lost",
    "tok_settle_rejected, tok_settle_short": "approved, but rejected or short in the result",
    "tok_chargeback": "charged back once it has settled",
}


class Form(NamedTuple):
    title: str
    page: str
    fields: dict[str, str]
    afterwards: str = ""


def write(folder: Folder, *, till_url: str) -> str:
    sections = [
        f"The pretend banks are at {folder.url}, and keep their books in {folder.path}.\n"
        "Enter those that you want in the back office. Leave each other field as it is.",
        *(_in_words(form, till_url) for form in _forms(folder, till_url)),
        "Test cards. Anything after __ makes another card, as in tok_visa__17.\n" + _table(TOKENS),
        "Stripe and Adyen pay out, and so settle their sales, when you ask them to:\n"
        f"  curl -X POST {folder.url}/batches",
    ]
    return "\n\n".join(sections)


def events_url(till_url: str, processor: str) -> str:
    """The acquirer's id is the processor's name, like its connector's."""
    return f"{till_url}/{processor}/{processor}/events"


def _in_words(form: Form, till_url: str) -> str:
    heading = f"{form.title}: {till_url}/admin/{form.page}"
    return "\n".join(filter(None, [heading, _table(form.fields), form.afterwards]))


def _table(rows: dict[str, str]) -> str:
    width = max(map(len, rows)) + 2
    return "\n".join(f"  {label:{width}}{value}" for label, value in rows.items())


def _forms(folder: Folder, till_url: str) -> Iterator[Form]:
    banks = all_banks()
    yield Form("An acquirer over HTTP", ADD_ACQUIRER, _bank(folder, banks["harbor"], "http"))
    over_iso = {
        **_bank(folder, banks["summit"], "iso8583"),
        "Options": json.dumps({"host": LOOPBACK, "port": folder.iso_port, **iso.OPTIONS}),
        "Trusted certificates": f"(paste the text of {folder.banks / 'ca.pem'})",
        "Client certificate": f"(paste the text of {folder.banks / 'client.pem'})",
        "Transport": "SFTP",
        "Format": "Fixed width",
        **_sftp(folder, "summit"),
    }
    yield Form("An acquirer over ISO 8583, with files by SFTP", ADD_ACQUIRER, over_iso)
    for processor in CURRENCIES:
        yield _processor(folder, processor, till_url)
    for currency, account in accounts.OPERATOR_ACCOUNTS.items():
        fields = {
            "Currency": currency,
            "Account holder": "Till Sandbox Payments",
            "Routing number or BIC": account["bank_code"],
            "Account number or IBAN": account["number"],
            **({"Company id": account["company_id"]} if "company_id" in account else {}),
            **_sftp(folder, TREASURY),
        }
        afterwards = "A second person must then approve it."
        yield Form(f"The payout bank for {currency}", ADD_PAYOUT_BANK, fields, afterwards)


def _acquirer(folder: Folder, acquirer_id: str, connector: str) -> dict[str, str]:
    return {
        "Id": acquirer_id,
        "Name": acquirer_id.title(),
        "Connector": connector,
        "URL": f"{folder.url}/{acquirer_id}",
    }


def _bank(folder: Folder, bank: Bank, connector: str) -> dict[str, str]:
    return {
        **_acquirer(folder, bank.id, connector),
        "Secret": folder.secret,
        "Overcapture (%)": str(bank.overcapture_percent),
        "Bars cancelled keys": "(switch it on)",
    }


def _processor(folder: Folder, processor: str, till_url: str) -> Form:
    keys = accounts.credentials(processor, secret=folder.secret)
    fields = {
        **_acquirer(folder, processor, processor),
        "Secret": keys["api_key"],
        "Webhook secret": keys["webhook_secret"],
    }
    if processor == "adyen":
        fields["Webhook password"] = keys["webhook_password"]
        fields["Report secret"] = keys["report_key"]
        fields["Options"] = json.dumps({"merchant_account": keys["merchant_account"]})
    afterwards = (
        f"Its webhooks go to {events_url(till_url, processor)}, so keep that Id.\n"
        f"Under Readers, pair {accounts.READERS[processor]} with a terminal of a store that sells "
        f"in {CURRENCIES[processor]}. To tap a card on it:\n"
        f"""  curl {folder.url}/readers/{processor} -d '{{"token": "tok_visa", "tip": 100}}'"""
    )
    return Form(f"The pretend {processor.title()}", ADD_ACQUIRER, fields, afterwards)


def _sftp(folder: Folder, user: str) -> dict[str, str]:
    return {
        "SFTP URL": f"sftp://{user}@{LOOPBACK}:{folder.sftp_port}/",
        "SFTP host key": (folder.banks / "host_key.pub").read_text().strip(),
        "SFTP password or private key": folder.secret,
    }
