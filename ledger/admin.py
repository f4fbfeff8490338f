from django.contrib import admin

from core.admin.pages import RecordAdmin, RecordInline, money
from core.filters import words
from ledger.models import DayTotal, Entry, Journal, Reversal, UnfundedJournal


class EntryInline(RecordInline):
    model = Entry
    columns = ("account", money("amount"))


@admin.register(Journal)
class JournalAdmin(RecordAdmin):
    list_display = ("book_date", "merchant", "kind", "source_id", "id")
    search_help_text = "Its id, or that of what it is about"
    search_fields = ("id__exact", "source_id__exact")
    inlines = (EntryInline,)


@admin.register(Entry)
class EntryAdmin(RecordAdmin):
    list_display = ("id", "journal_id", "merchant", "account", money("amount"))
    list_filter = ("account",)
    money_fields = ("amount",)

    def headline(self, record: Entry) -> str:
        return f"{'Debit' if record.amount > 0 else 'Credit'} to {words(record.account).lower()}"


@admin.register(Reversal)
class ReversalAdmin(RecordAdmin):
    list_display = ("journal_id", "merchant", "original_id", "cause_id")
    when_empty = "A journal is reversed by a correction, or by a bank's later answer."


@admin.register(UnfundedJournal)
class UnfundedJournalAdmin(RecordAdmin):
    list_display = ("journal_id",)
    when_empty = "A journal waits here only until funding gives it an item in a deposit."


@admin.register(DayTotal)
class DayTotalAdmin(RecordAdmin):
    list_display = ("book_date", "merchant", "account", "kind", money("amount"))
    when_empty = "They appear as the ledger's entries are added up."
    money_fields = ("amount",)
