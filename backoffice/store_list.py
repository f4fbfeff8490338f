"""Sets up many stores from one CSV file: all of them, or none."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from io import BytesIO, TextIOWrapper
from itertools import islice
from typing import IO, Any
from unicodedata import normalize
from zoneinfo import available_timezones

from django import forms
from django.db import transaction

from acquirers.models import Acquirer, Route
from core.db.locks import Lock
from core.files.tables import UnreadableFile, read_table
from core.money import BASIS_POINTS, Money, currency_choices, typed_amount
from core.refusals import Refusal
from merchants.models import FeePlan, Merchant, Organisation
from pci.card_numbers import holds_card_number, without_card_numbers
from settlement.queries import check_route

NEEDED = (
    "id",
    "name",
    "organisation",
    "currency",
    "time_zone",
    "acquirer",
    "fee_percent",
    "fee_fixed",
)
OPTIONAL = ("backup", "funding", "cutoff", "shard")
MAX_STORES, MAX_BYTES, MOST_ERRORS = 2000, 2**20, 50
FEES_FROM = date(2000, 1, 1)
ZONES = {name.lower(): name for name in available_timezones()}


class Row(forms.Form):
    id = forms.SlugField(max_length=64)
    name = forms.CharField(max_length=255)
    organisation = forms.CharField(max_length=255)
    currency = forms.ChoiceField(choices=currency_choices)
    time_zone = forms.ChoiceField(choices=[(each, each) for each in ZONES.values()])
    acquirer = forms.ModelChoiceField(Acquirer.objects.all())
    backup = forms.ModelChoiceField(Acquirer.objects.all(), required=False)
    fee_percent = forms.CharField()
    fee_fixed = forms.CharField()
    funding = forms.ChoiceField(choices=Merchant.Funding, required=False)
    cutoff = forms.TimeField(
        required=False, input_formats=["%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p"]
    )
    shard = forms.IntegerField(required=False, min_value=0, max_value=32767)

    def clean_fee_percent(self) -> int:
        text = self.cleaned_data["fee_percent"].removesuffix("%")
        hundredths = typed_amount(text, "USD")
        if hundredths is None or hundredths > BASIS_POINTS:
            raise forms.ValidationError("Give a percentage such as 2.5.")
        return hundredths

    def clean_fee_fixed(self) -> int:
        amount = typed_amount(
            self.cleaned_data["fee_fixed"], self.cleaned_data.get("currency", "USD")
        )
        if amount is None:
            raise forms.ValidationError("Give an amount in the store's currency, such as 0.30.")
        return amount


def import_stores(file: IO[bytes], *, dry_run: bool) -> str:
    """Opens a transaction. Says what it did, or raises Refusal with a line for each error."""
    rows = read_rows(file)
    with transaction.atomic(durable=True):
        Lock.STORE_IMPORT.take()
        made, errors = [], []
        for number, row in rows:
            try:
                made.append(_make(row))
            except forms.ValidationError as error:
                errors += [f"Line {number}: {message}" for message in _messages(error)]
        if errors:
            raise Refusal("\n".join(["No store was added.", *errors[:MOST_ERRORS]]))
        transaction.set_rollback(dry_run)
    return "\n".join([f"{'Would add' if dry_run else 'Added'} {len(made)}:", *made])


def read_rows(file: IO[bytes]) -> list[tuple[int, dict[str, str]]]:
    """The number and the cells of each store's line. Raises Refusal."""
    if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise Refusal(f"The file may have at most {MAX_BYTES} bytes.")
    try:
        table = read_table(TextIOWrapper(BytesIO(content), "utf-8-sig", newline=""), NEEDED)
        rows = list(islice(table, MAX_STORES + 1))
    except UnreadableFile as error:
        raise Refusal(str(error)) from None
    except UnicodeDecodeError:
        raise Refusal("Save the file as CSV in UTF-8.") from None
    if not 0 < len(rows) <= MAX_STORES:
        raise Refusal(f"The file must have from 1 to {MAX_STORES} stores.")
    if unknown := {name for _, row in rows for name in row if name and row[name]} - {
        *NEEDED,
        *OPTIONAL,
    }:
        names = without_card_numbers(", ".join(sorted(unknown)))
        raise Refusal(f"Till knows no column named {names}.")
    return rows


def respelled(cells: dict[str, str], *, banks: dict[str, str]) -> dict[str, str | None]:
    """As `Row` spells its choices. `banks` has each acquirer's id by its names in lower case."""
    spelled = {
        "currency": cells.get("currency", "").upper(),
        "funding": cells.get("funding", "").lower(),
        "time_zone": ZONES.get((zone := cells.get("time_zone", "")).lower(), zone),
        **{
            key: banks.get(cells.get(key, "").lower(), cells.get(key))
            for key in ("acquirer", "backup")
        },
    }
    return {**cells, **spelled}


def _make(cells: dict[str, str]) -> str:
    if holding := [name for name, text in cells.items() if holds_card_number(text)]:
        raise forms.ValidationError(dict.fromkeys(holding, "Leave out the card number."))
    banks = {
        name.lower(): pk
        for pk, label in Acquirer.objects.values_list("pk", "name")
        for name in (label, pk)
    }
    if not (row := Row(respelled(cells, banks=banks))).is_valid():
        raise forms.ValidationError(row.errors.as_data())
    values = row.cleaned_data
    values["organisation"] = " ".join(normalize("NFC", values["organisation"]).split())
    chain = Organisation.objects.filter(name__iexact=values["organisation"]).first()
    own = ("id", "name", "currency", "time_zone", "funding", "cutoff", "shard")
    store = Merchant(**{name: values[name] for name in own if values[name] not in (None, "")})
    store.organisation = chain or Organisation.objects.create(name=values["organisation"])
    route = Route(merchant=store, primary=values["acquirer"], backup=values["backup"])
    plan = FeePlan(
        merchant=store,
        start_date=FEES_FROM,
        basis_points=values["fee_percent"],
        fixed=values["fee_fixed"],
    )
    check_route(store, primary=route.primary, backup=route.backup)
    for record in (store, route, plan):
        record.full_clean()
        record.save(force_insert=True)
    fees = f"{Decimal(plan.basis_points).scaleb(-2)}% + {Money(plan.fixed, store.currency)}"
    owner = store.organisation if chain else f"{store.organisation} (new)"
    return f"{store.id}: {store.name}, of {owner}; {store.time_zone}; {route.primary}; {fees}"


def _messages(error: Any) -> Iterator[str]:
    for column, messages in error.message_dict.items():
        yield from (each if column == "__all__" else f"{column}: {each}" for each in messages)
