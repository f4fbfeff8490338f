"""A match that is made anew with another partner leaves the earlier month as it was."""

from datetime import UTC, date, datetime

import pytest
from django.db.models import Sum
from django.utils import timezone

from funding import rounds
from funding.models import BankEntry
from ledger.models import Entry
from sandbox.demo.seed import seed_payout_banks
from settlement.exceptions import resolutions
from tests.support.decisions import decided, raised, resolved, reverse
from tests.support.funding import on
from tests.support.results import bring, file_and_send, line, result
from tests.support.statements import mt940, take

JULY = datetime(2026, 7, 2, 19, tzinfo=UTC)


pytestmark = pytest.mark.usefixtures("the_audit_holds")


def june():
    entries = Entry.objects.filter(journal__book_date__lte=date(2026, 6, 30))
    return dict(entries.values_list("account").annotate(Sum("amount")))


def test_a_bank_line_matched_to_another_sale_in_july_counts_once_in_june(pos, clock):
    a, b = pos.sold(1000), pos.sold(1000)
    bring(result(file_and_send(clock).id, line("garbled", 1000)))
    resolutions.match_by_hand(raised("extra_theirs"), a["payment_id"], decided())
    before = june()
    clock.set(JULY)
    reverse(resolved("extra_theirs"))
    resolutions.match_by_hand(raised("extra_theirs"), b["payment_id"], decided())
    assert june() == before


def test_a_movement_matched_to_another_entry_in_july_counts_once_in_june(pos, night, banks):
    seed_payout_banks(banks)
    pos.sold(1000)
    on(night, 3)
    take(mt940(3, (1000, "LANDLORD")))
    take(mt940(4, (1000, "HARBOR"), opening=1000))
    night.clock.set(JULY)
    reverse(BankEntry.objects.get(text__contains="LANDLORD"))
    rounds.reconcile(now=timezone.now())
    assert BankEntry.objects.get(text__contains="HARBOR").matched_by
    assert june()["acquirer_receivable"] == 0
