"""Admin actions that ask for a reason, and record who acted."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import quote
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse

from core import form_tokens
from core.admin.pages import ModelAdmin
from core.api.problems import OutcomeUnknown, Problem
from core.refusals import Refusal
from pci.card_numbers import holds_card_number

MOST_CHOSEN = 500


class ReasonForm(forms.Form):
    reason = forms.CharField(widget=forms.Textarea(attrs={"rows": 3}), max_length=2000)

    def clean(self) -> None:
        if any(holds_card_number(str(value)) for value in self.cleaned_data.values()):
            raise forms.ValidationError("Leave out the card number.")


Act = Callable[[HttpRequest, Any, dict[str, Any]], str | None]


def asks_first(
    title: str, *, permission: str, form: type[forms.Form] = ReasonForm, logs_answers: bool = True
) -> Callable[[Act], Callable[..., HttpResponse]]:
    """Make an action that shows a form, and then acts once on each chosen record and logs it.

    The admin class needs `has_{permission}_permission`. A Refusal is shown beside its record. So
    is whatever the act returns, which is never stored, and so may be a new secret. An act whose
    outcome is unknown has begun, so it is logged too.
    """

    def decorate(act: Act) -> Callable[..., HttpResponse]:
        @admin.action(description=title, permissions=[permission])
        def action(model_admin: ModelAdmin, request: HttpRequest, chosen: QuerySet[Any]) -> Any:
            records = list(chosen[:MOST_CHOSEN])
            answers = form(request.POST, request.FILES) if "confirmed" in request.POST else form()
            headline = getattr(model_admin, "headline", str)
            page = {
                "title": title,
                "records": [(record, headline(record)) for record in records],
                "back": _page_of(model_admin, records),
            }
            if not answers.is_valid():
                return form_page(
                    request, **page, form=answers, about=act.__doc__, action=act.__name__
                )
            if not form_tokens.is_first(request):
                messages.info(request, form_tokens.REPEATED)
                return redirect(page["back"])
            said = "; ".join(map(str, answers.cleaned_data.values())) if logs_answers else "done"
            shown = []
            for record in records:
                try:
                    secret = act(request, record, answers.cleaned_data)
                except OutcomeUnknown as unknown:
                    model_admin.log_change(request, record, f"{title}, not yet answered: {said}")
                    messages.warning(request, f"{headline(record)}: {unknown}")
                    continue
                except (Refusal, Problem) as refusal:
                    messages.error(request, f"{headline(record)}: {refusal}")
                    continue
                model_admin.log_change(request, record, f"{title}: {said}")
                messages.success(
                    request, f"{title}: done for {headline(record).removesuffix('.')}."
                )
                shown += [(record, secret)] if secret else []
            return form_page(request, **page, shown=shown) if shown else redirect(page["back"])

        action.__name__ = act.__name__
        return action

    return decorate


def _page_of(model_admin: ModelAdmin, records: list[Any]) -> Any:
    name = f"admin:{model_admin.opts.app_label}_{model_admin.opts.model_name}"
    if len(records) == 1:
        return reverse(f"{name}_change", args=[quote(records[0].pk)])
    return reverse(f"{name}_changelist")


def form_page(request: HttpRequest, **context: Any) -> HttpResponse:
    return TemplateResponse(request, "admin/ask.html", admin.site.each_context(request) | context)


def staff_user(request: HttpRequest) -> Any:
    """The admin lets no anonymous user this far."""
    return request.user


class Uploads(ModelAdmin):
    """A list with a page that takes a file. Using it needs the model's `add` permission."""

    change_list_template = "admin/uploads_list.html"
    upload_form: type[forms.Form]
    upload_title = "Upload a file"

    def take_upload(self, answers: dict[str, Any]) -> str:
        """Say what the file did, or raise Refusal. The answers also have the `user`."""
        raise NotImplementedError

    def get_urls(self) -> Any:
        return [path("upload/", self.admin_site.admin_view(self._upload)), *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"may_upload": self._may_upload(request)})

    def _may_upload(self, request: HttpRequest) -> bool:
        return request.user.has_perm(f"{self.opts.app_label}.add_{self.opts.model_name}")

    def _upload(self, request: HttpRequest) -> HttpResponse:
        if not self._may_upload(request):
            raise PermissionDenied
        page = {"title": self.upload_title, "back": _page_of(self, [])}
        form = self.upload_form(request.POST or None, request.FILES or None)
        if form.is_valid():
            try:
                said = self.take_upload(form.cleaned_data | {"user": request.user})
                return form_page(request, **page, form=self.upload_form(), said=said)
            except Refusal as refusal:
                form.add_error("file", str(refusal).splitlines())
        return form_page(request, **page, form=form)
