"""How other apps reach an acquirer."""

from acquirers.connectors.http import NOT_OFFERED, http_request
from acquirers.connectors.http_disputes import HttpDesk
from acquirers.gateway.dispatch import call_bank, connector_for, find_fault
from acquirers.gateway.traces import (
    next_trace_numbers,
    skip_trace_numbers_of,
    skip_trace_numbers_of_pause,
)
from acquirers.records import ReportStyle, list_records, read_report
from acquirers.settings_changes import Settings, record_settings_change, settings_of

__all__ = [
    # Money calls.
    "call_bank",
    "next_trace_numbers",
    # Its connector, and what that can do besides.
    "connector_for",
    "find_fault",
    # Till's own HTTP protocol, for files and disputes.
    "http_request",
    "NOT_OFFERED",
    "HttpDesk",
    # Its own records, after a restore.
    "list_records",
    "read_report",
    "ReportStyle",
    "skip_trace_numbers_of",
    "skip_trace_numbers_of_pause",
    # A change to its settings.
    "Settings",
    "settings_of",
    "record_settings_change",
]
