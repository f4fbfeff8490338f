from typing import Any

from django import forms
from django.http import HttpRequest

from acquirers.models import Acquirer, Route
from core.admin.pages import Editable, Section

SECRETS = ("secret", "webhook_secret", "webhook_password", "report_secret", "tls_identity")
SENT_TO_THE_URL = ("secret", "report_secret")
TYPE_IT_AGAIN = "Till sends a stored secret to no new address. Enter it again."
SECTIONS = {
    "Connection": ("id", "name", "connector", "url", "options", "secret", "token_formats"),
    "Events and reports": ("webhook_secret", "webhook_password", "report_secret"),
    "Limits": ("overcapture_basis_points", "longest_hold_life", "max_calls_in_flight"),
    "Certificates": ("tls_trusted", "tls_identity"),
    "When a call gets no answer": (
        *("bars_cancelled_keys", "remembers_declines", "reverses"),
        *("longest_delay", "key_retention"),
    ),
}


class AcquirerForm(forms.ModelForm[Acquirer]):
    """A stored secret is never shown. Left empty, it is kept, unless its address changes."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in self.fields.keys() & SECRETS:
            if self.initial.pop(name, ""):
                self.fields[name].help_text = "One is stored. Leave this empty to keep it."
            self.fields[name].widget.attrs |= {"rows": 2, "autocomplete": "off"}

    def clean(self) -> dict[str, Any]:
        if "url" in self.changed_data:
            for name in SENT_TO_THE_URL:
                if getattr(self.instance, name) and self.cleaned_data.get(name) == "":
                    self.add_error(name, TYPE_IT_AGAIN)
        for name in self.cleaned_data.keys() & SECRETS:
            self.cleaned_data[name] = self.cleaned_data[name] or getattr(self.instance, name)
        return self.cleaned_data | {"options": self.cleaned_data.get("options") or {}}


class AcquirerAdmin(Editable):
    form = AcquirerForm
    list_display = ("id", "name", "connector", "url", "skipped_until")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("id",) if obj else ()

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        """A read-only page would print the secrets."""
        may_edit = obj is None or self.has_change_permission(request, obj)
        return [
            (title, {"fields": [name for name in names if may_edit or name not in SECRETS]})
            for title, names in SECTIONS.items()
        ]


class RouteInline(Section):
    model = Route
    min_num = 1
