"""An acquirer's readers, and each terminal's own."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils import timezone

from acquirers import reader_assignments
from acquirers.models import Acquirer, Reader
from acquirers.reader_assignments import ReaderStatus
from core import form_tokens
from core.admin.actions import asks_first, form_page
from core.admin.columns import page_of
from core.admin.pages import RecordAdmin
from core.api.problems import Problem
from core.refusals import Refusal
from merchants.admin import TerminalAdmin, issue_key, revoke
from merchants.models import Terminal

MAY_PAIR, MAY_UNPAIR = "acquirers.add_reader", "acquirers.delete_reader"


class TerminalField(forms.ModelChoiceField[Terminal]):
    def label_from_instance(self, terminal: Terminal) -> str:
        return f"{terminal.merchant}: {terminal}"


class PairingForm(forms.Form):
    terminal = TerminalField(
        Terminal.objects.none(),
        empty_label="Choose one",
        help_text="Those that have no reader, at the stores whose route has this acquirer.",
    )

    def __init__(self, request: HttpRequest, acquirer: Acquirer) -> None:
        super().__init__(request.POST or None, initial={"terminal": request.GET.get("terminal")})
        field: Any = self.fields["terminal"]
        free = reader_assignments.free_terminals(acquirer).select_related("merchant")
        field.queryset = free.order_by("merchant__name", "name")


class RegistrationForm(PairingForm):
    code = forms.CharField(max_length=255, help_text="The pairing code on the reader's screen.")
    label = forms.CharField(
        max_length=255, required=False, help_text="Empty means the terminal's name."
    )


@admin.register(Reader)
class ReaderAdmin(RecordAdmin):
    """Its list is the acquirer's own, since Till stores only the readers that are paired."""

    list_display = ("label", "reference", "acquirer", "merchant", "terminal")

    def get_urls(self) -> Any:
        guarded = self.admin_site.admin_view
        return [
            path("at/<slug:acquirer_id>/pair/", guarded(self._pair), name="pair_reader"),
            path("at/<slug:acquirer_id>/register/", guarded(self._register), name="new_reader"),
            path("of/<slug:terminal_id>/", guarded(self._status), name="reader_status"),
            *super().get_urls(),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        acquirers = list(
            filter(reader_assignments.drives_readers, Acquirer.objects.order_by("name"))
        )
        chosen = [each for each in acquirers if each.id == request.GET.get("acquirer")] or acquirers
        context = {
            **self.admin_site.each_context(request),
            "title": "Readers",
            "opts": self.opts,
            "acquirers": acquirers,
            **(self._readers_at(request, chosen[0]) if chosen else {}),
        }
        return TemplateResponse(request, "admin/readers.html", context)

    def _readers_at(self, request: HttpRequest, acquirer: Acquirer) -> dict[str, Any]:
        asks_acquirer, sought = "live" in request.GET, request.GET.get("q", "").strip()
        inventory = reader_assignments.account_inventory(acquirer, asks_acquirer=asks_acquirer)
        found = [each for each in inventory.readers if _mentions(each, sought)]
        return {
            "acquirer": acquirer,
            "asks_acquirer": asks_acquirer,
            "is_unreachable": bool(inventory.unreachable),
            "q": sought,
            "page": Paginator(found, self.list_per_page).get_page(request.GET.get("p")),
            "terminal": request.GET.get("terminal", ""),
            "registers_by_code": reader_assignments.registers_by_code(acquirer),
            "may_pair": request.user.has_perm(MAY_PAIR),
            "may_unpair": request.user.has_perm(MAY_UNPAIR),
        }

    def _pair(self, request: HttpRequest, acquirer_id: str) -> HttpResponse:
        acquirer, reference = get_object_or_404(Acquirer, pk=acquirer_id), request.GET.get("reader")
        if not reference:
            raise Http404

        def pair(terminal: Terminal) -> ReaderStatus:
            return reader_assignments.pair(
                terminal, acquirer=acquirer, reference=reference, is_staff=True, **_who(request)
            )

        about = f"The terminal's checkouts will appear on {reference} at {acquirer}."
        return self._ask(request, acquirer, PairingForm, pair, title="Pair the reader", about=about)

    def _register(self, request: HttpRequest, acquirer_id: str) -> HttpResponse:
        acquirer = get_object_or_404(Acquirer, pk=acquirer_id)

        def register(terminal: Terminal, **answers: Any) -> ReaderStatus:
            return reader_assignments.register(
                terminal, acquirer=acquirer, **answers, **_who(request)
            )

        about = f"The reader joins the account at {acquirer}, and is paired with the terminal."
        return self._ask(
            request, acquirer, RegistrationForm, register, title="Register a reader", about=about
        )

    def _ask(
        self,
        request: HttpRequest,
        acquirer: Acquirer,
        kind: type[PairingForm],
        act: Callable[..., ReaderStatus],
        **page: str,
    ) -> HttpResponse:
        """Show a form that ends in a pairing, and note that pairing in the terminal's history."""
        if not request.user.has_perm(MAY_PAIR):
            raise PermissionDenied
        form = kind(request, acquirer)
        back = f"{reverse('admin:acquirers_reader_changelist')}?acquirer={acquirer.id}"
        if request.method == "POST" and not form_tokens.is_first(request):
            messages.info(request, form_tokens.REPEATED)
            return redirect(back)
        if form.is_valid():
            terminal = form.cleaned_data["terminal"]
            try:
                reader = act(**form.cleaned_data)
            except Problem as problem:
                form.add_error(None, str(problem))
            else:
                self.log_change(request, terminal, f"Paired with {reader.reference} at {acquirer}")
                messages.success(request, f"{reader} is paired with {terminal}.")
                return redirect(page_of(Terminal, terminal.pk))
        return form_page(request, **page, form=form, back=back)

    def _status(self, request: HttpRequest, terminal_id: str) -> HttpResponse:
        """What a terminal's page loads once it is shown."""
        if not request.user.has_perm("merchants.view_terminal"):
            raise PermissionDenied
        reader = reader_assignments.terminal_status(get_object_or_404(Terminal, pk=terminal_id))
        if reader is None:
            raise Http404
        context = {"reader": reader, "asks_acquirer": True}
        return TemplateResponse(request, "parts/paired_reader.html", context)


def _who(request: HttpRequest) -> dict[str, Any]:
    return {"by": request.user.get_username(), "now": timezone.now()}


def _mentions(reader: ReaderStatus, text: str) -> bool:
    names = [reader.reference, reader.label]
    if paired := reader.pairing:
        names += [paired.terminal.name, paired.merchant.name, paired.merchant_id]
    return any(text.casefold() in name.casefold() for name in names)


@asks_first("Unpair the reader", permission="unpair")
def unpair(request: HttpRequest, terminal: Terminal, answers: Any) -> None:
    """The terminal can begin no more checkouts. One that is in progress carries on."""
    if reader_assignments.unpair(terminal, by=request.user.get_username()) is None:
        raise Refusal("It has no reader.")


@admin.register(Terminal)
class TerminalAndReaderAdmin(TerminalAdmin):
    list_display = ("name", "store", "paired_reader", "working_keys", "id")
    list_select_related = ("merchant", "reader")
    actions = (issue_key, revoke, unpair)
    change_form_outer_before_template = "admin/terminal_reader.html"

    @admin.display(description="reader")
    def paired_reader(self, terminal: Terminal) -> Reader | None:
        return getattr(terminal, "reader", None)

    def render_change_form(self, request: HttpRequest, context: Any, *args: Any, **kw: Any) -> Any:
        if terminal := context.get("original"):
            context["reader"] = reader_assignments.terminal_status(terminal, asks_acquirer=False)
            context["acquirers"] = reader_assignments.acquirers_for(terminal.merchant)
            context["may_pair"] = request.user.has_perm(MAY_PAIR)
        return super().render_change_form(request, context, *args, **kw)

    def applies(self, record: Terminal) -> dict[str, Any]:
        return {"unpair": self.paired_reader(record)}

    def has_unpair_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(MAY_UNPAIR)
