from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone

from acquirers import reader_assignments
from acquirers.admin import TYPE_IT_AGAIN, AcquirerAdmin, AcquirerForm, RouteInline
from acquirers.models import Acquirer
from acquirers.services import Settings, record_settings_change, settings_of
from backoffice import store_list
from core import witness
from core.admin.actions import Uploads
from core.admin.pages import Editable
from core.db.locks import Lock
from funding.admin.deposits import TermsInline
from merchants.access import people
from merchants.admin import FeePlanInline, StoreForm, fees_in_words, invite, issue_key
from merchants.fees import witness_plan
from merchants.models import DEFAULT_DOLLARS, FeePlan, Merchant
from payments.models import Payment
from settlement.admin.files import ChannelInline, SftpForm
from settlement.models import Channel
from settlement.queries import check_new_connector, check_route

BASICS = ("id", "name", "organisation", "status", "currency", "funding", "time_zone", "cutoff")


class StoreListForm(forms.Form):
    file = forms.FileField(
        help_text=(
            f"CSV with the columns {', '.join(store_list.NEEDED)} and, if you like, "
            f"{', '.join(store_list.OPTIONAL)}. Fees are written as 2.5 and 0.30."
        )
    )
    dry_run = forms.BooleanField(required=False, initial=True, label="Only preview it")


class RouteFormSet(forms.BaseInlineFormSet[Any, Any, Any]):
    def clean(self) -> None:
        """Only the set knows a store that has yet to be saved."""
        super().clean()
        for form in self.forms:
            acquirers = {name: form.cleaned_data.get(name) for name in ("primary", "backup")}
            try:
                check_route(self.instance, **acquirers)
            except forms.ValidationError as error:
                form.add_error(None, error)


class CheckedRouteInline(RouteInline):
    formset = RouteFormSet


@admin.register(Merchant)
class MerchantAdmin(Uploads, Editable):
    form = StoreForm
    money_fields = tuple(DEFAULT_DOLLARS)
    list_display = ("name", "id", "organisation", "status", "currency", "funding")
    list_filter = ("status", "currency", "funding")
    list_select_related = ("organisation",)
    search_fields = ("id", "name")
    search_help_text = "A name or an id"
    ordering = ("name",)
    fieldsets = (
        (None, {"fields": BASICS}),
        (
            "Holds, tips and risk limits",
            {
                "classes": ["collapse"],
                "fields": [each.name for each in Merchant._meta.fields if each.name not in BASICS],
            },
        ),
    )
    inlines = (CheckedRouteInline, FeePlanInline, TermsInline)
    actions = (invite, issue_key)
    upload_form = StoreListForm
    upload_title = "Import stores"
    when_empty = "A store needs an acquirer and an organisation, so add those first."

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("id", "currency", "funding", "fees") if obj else ()

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        basics, *rest = super().get_fieldsets(request, obj)
        return [(None, {"fields": (*BASICS, "fees")}) if obj else basics, *rest]

    def fees(self, store: Merchant) -> str:
        return fees_in_words(store)

    def save_model(self, request: HttpRequest, obj: Merchant, form: Any, change: bool) -> None:
        if change and "organisation" in form.changed_data:
            people.tell_of_move(obj, by=request.user.get_username())
        if change and "status" in form.changed_data:
            is_active = obj.status == Merchant.Status.ACTIVE
            witness.note(witness.Kind.STORE_SUSPENDED, obj.pk, is_lifted=is_active)
        super().save_model(request, obj, form, change)

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        super().save_formset(request, form, formset, change)
        for plan in formset.new_objects if formset.model is FeePlan else ():
            witness_plan(plan)

    def take_upload(self, answers: dict[str, Any]) -> str:
        return store_list.import_stores(answers["file"], dry_run=answers["dry_run"])


class AcquirersSftpForm(SftpForm):
    def clean_sftp_secret(self) -> str:
        is_moved = "sftp_url" in self.changed_data and self.cleaned_data.get("sftp_url")
        if is_moved and self.instance.sftp_secret and not self.cleaned_data["sftp_secret"]:
            raise forms.ValidationError(TYPE_IT_AGAIN)
        return super().clean_sftp_secret()


class AcquirersChannelInline(ChannelInline):
    form = AcquirersSftpForm


def _stored_settings(acquirer_id: str) -> Settings:
    channel = Channel.objects.filter(acquirer=acquirer_id).first() or Channel()
    return settings_of(Acquirer.objects.get(pk=acquirer_id), channel)


class AcquirerInUseForm(AcquirerForm):
    def clean(self) -> dict[str, Any]:
        self.cleaned_data = super().clean()
        if self.instance.pk and (connector := self.cleaned_data.get("connector")):
            check_new_connector(self.instance, connector)
        return self.cleaned_data


@admin.register(Acquirer)
class AcquirerAndChannelAdmin(AcquirerAdmin):
    form = AcquirerInUseForm
    inlines = (AcquirersChannelInline,)
    change_form_outer_before_template = "admin/acquirer_readers.html"
    when_empty = "An acquirer is the bank that authorises and settles a store's card sales."

    def render_change_form(self, request: HttpRequest, context: Any, *args: Any, **kw: Any) -> Any:
        if (acquirer := context.get("original")) and request.user.has_perm("acquirers.view_reader"):
            context["drives_readers"] = reader_assignments.drives_readers(acquirer)
        return super().render_change_form(request, context, *args, **kw)

    def save_model(self, request: HttpRequest, obj: Acquirer, form: Any, change: bool) -> None:
        Lock.ACQUIRER_SETTINGS.take(obj.pk)
        form.old_settings = _stored_settings(obj.pk) if change else None
        super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if Payment.objects.exists():  # Until then, Till is only being set up.
            acquirer_id, by = form.instance.pk, request.user.get_username()
            new = _stored_settings(acquirer_id)
            record_settings_change(acquirer_id, form.old_settings, new, by=by, now=timezone.now())
