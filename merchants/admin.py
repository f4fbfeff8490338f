from typing import Any, cast

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.contrib.auth.admin import GroupAdmin as DjangoGroupAdmin
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils import timezone
from django.utils.formats import localize
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from core import witness
from core.admin.actions import asks_first, form_page, staff_user
from core.admin.columns import link, page_of
from core.admin.forms import AmountField, AmountsForm, PercentField
from core.admin.pages import Editable, ModelAdmin, RecordAdmin, Section, TabularInline
from core.api.views import site_url
from core.money import Money
from merchants.access import keys, people, second_factor
from merchants.models import ApiKey, FeePlan, Membership, Merchant, Organisation, Terminal, User

STAFF_RIGHTS = ("is_staff", "is_superuser", "groups", "user_permissions")


@asks_first("Issue a new key", permission="change")
def issue_key(request: HttpRequest, owner: Any, answers: Any) -> str:
    """It is shown once, and the store's owners are told. Earlier keys work until revoked."""
    return keys.issue_key(owner, by=request.user.get_username())


@asks_first("Revoke", permission="revoke")
def revoke(request: HttpRequest, record: Terminal | ApiKey, answers: Any) -> None:
    """Requests with its keys get 401 from now on."""
    if isinstance(record, Terminal):
        keys.revoke_terminal(record, now=timezone.now())
    else:
        keys.revoke_key(record, now=timezone.now())


class InvitationForm(forms.Form):
    email = forms.EmailField(max_length=150)
    role = forms.TypedChoiceField(
        choices=Membership.Role, coerce=int, initial=Membership.Role.OWNER
    )


@asks_first("Invite someone to the portal", permission="change", form=InvitationForm)
def invite(request: HttpRequest, place: Any, answers: dict[str, Any]) -> str | None:
    """They get an email with a link for choosing a password, and the owners are told."""
    return people.invite(
        answers["email"],
        place,
        role=answers["role"],
        by=request.user.get_username(),
        site_url=site_url(request),
    )


class Revocable(ModelAdmin):
    def has_revoke_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("merchants.revoke_terminal")


@admin.register(Organisation)
class OrganisationAdmin(Editable):
    list_display = ("name", "id")
    search_fields = ("name",)
    ordering = ("name",)
    actions = (invite,)
    when_empty = "An organisation is the business that owns one store or a chain of them."


class StoreForm(AmountsForm):
    def currency(self) -> str:
        chosen = self.data.get("currency") if "currency" in self.fields else self.instance.currency
        return str(chosen or "USD")


class FeePlanForm(AmountsForm):
    basis_points = PercentField(label="Percentage", help_text="Of each sale, such as 2.5.")
    fixed = AmountField(label="Fixed fee", help_text="For each sale, such as 0.30.")
    chargeback_fee = AmountField(
        required=False, if_empty=0, initial=0, help_text="For each that is lost."
    )
    tax_basis_points = PercentField(
        label="Tax", required=False, if_empty=0, help_text="A percentage of the fee.", initial=0
    )

    def currency(self) -> str:
        return cast(Any, self.fields["merchant"]).parent_instance.currency or "USD"


class FeePlanInline(Section):
    """A plan is never edited. A new one takes over from its start date."""

    model = FeePlan
    form = FeePlanForm
    extra = 0
    verbose_name = "fee plan"
    verbose_name_plural = "new fee plan"

    def get_min_num(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> int:
        return 0 if obj else 1

    def get_queryset(self, request: HttpRequest) -> Any:
        """The store's page lists its plans in words."""
        return FeePlan.objects.none()

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def fees_in_words(store: Merchant) -> str:
    def percent(basis_points: int) -> str:
        return f"{basis_points / 100:g}%"

    def describe(plan: FeePlan) -> str:
        fixed, lost = (Money(each, store.currency) for each in (plan.fixed, plan.chargeback_fee))
        tax = f", plus {percent(plan.tax_basis_points)} tax" if plan.tax_basis_points else ""
        each_sale = f"{percent(plan.basis_points)} + {fixed} a sale"
        return f"From {localize(plan.start_date)}: {each_sale}, {lost} a lost chargeback{tax}"

    return "\n".join(map(describe, store.fee_plans.order_by("-start_date"))) or "None"


class TerminalAdmin(Editable, Revocable):
    when_empty = "Add one for each counter. Its key is shown as you save it."
    autocomplete_fields = ("merchant",)
    search_fields = ("name", "id", "merchant__name")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return ("store", "working_keys") if obj else ()

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ("name", "store", "working_keys") if obj else ("merchant", "name")

    def store(self, terminal: Terminal) -> Any:
        return link(Merchant, terminal.merchant_id, terminal.merchant)

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("keys")

    def working_keys(self, terminal: Terminal) -> str:
        live = [f"Ending {key.last4}" for key in terminal.keys.all() if not key.revoked_at]
        return ", ".join(live) or "None, so it takes no cards"

    def headline(self, record: Terminal) -> str:
        return f"{record} at {record.merchant}"

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> Any:
        shown = [(self.headline(obj), keys.issue_key(obj, by=request.user.get_username()))]
        return form_page(
            request, title="The terminal's key", shown=shown, back=page_of(obj, obj.pk)
        )


@admin.register(ApiKey)
class ApiKeyAdmin(RecordAdmin, Revocable):
    list_display = ("last4", "merchant", "terminal", "created_at", "issued_by", "revoked_at")
    list_select_related = ("terminal",)
    exclude = ("digest",)
    search_fields = ("last4", "merchant__name", "terminal__name")
    actions = (revoke,)

    def applies(self, record: ApiKey) -> dict[str, Any]:
        return {"revoke": not record.revoked_at}


class MembershipInline(TabularInline):
    """A role is given or changed only by an invitation, of which the store's owners are told."""

    model = Membership
    extra = 0
    fields = readonly_fields = ("store", "organisation", "role", "invited_by")

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def _is_superuser(request: HttpRequest) -> bool:
    return bool(staff_user(request).is_superuser)


def _may_set_login(request: HttpRequest, user: User | None) -> bool:
    """Whoever sets a password, or the address to which its reset goes, can act as that user. So
    where mail works, only a superuser does, and never for someone with a role at a store."""
    if not people.is_mail_delivered():
        return True
    return _is_superuser(request) and not (user and user.memberships.exists())


@asks_first("Reset the second factor", permission="reset")
def reset_second_factor(request: HttpRequest, user: User, answers: Any) -> None:
    """They are logged out, and their password alone lets them set up a new one."""
    second_factor.reset(user)


@admin.register(User)
class UserAdmin(DjangoUserAdmin[User], Editable):
    """Whoever could make or take over a member of staff could be both people of an approval."""

    form, add_form, change_password_form = UserChangeForm, UserCreationForm, AdminPasswordChangeForm
    inlines = (MembershipInline,)
    list_display = ("username", "email", "access", "is_active")
    actions = (reset_second_factor,)
    compressed_fields = False

    def has_reset_permission(self, request: HttpRequest) -> bool:
        return _is_superuser(request)

    def applies(self, record: User) -> dict[str, Any]:
        return {"reset_second_factor": second_factor.is_enrolled(record)}

    def get_queryset(self, request: HttpRequest) -> Any:
        related = ("groups", "memberships__store", "memberships__organisation")
        return super().get_queryset(request).prefetch_related(*related)

    def access(self, user: User) -> str:
        roles = ["Superuser"] if user.is_superuser else [each.name for each in user.groups.all()]
        places = [
            f"{each.get_role_display().partition(':')[0]} at {each.store or each.organisation}"
            for each in user.memberships.all()
        ]
        return "; ".join([*(roles if user.is_staff else ()), *places]) or "None"

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        return (
            *("last_login", "date_joined"),
            *(() if _is_superuser(request) else STAFF_RIGHTS),
            *(() if _may_set_login(request, obj) else ("username", "email")),
        )

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        fieldsets = super().get_fieldsets(request, obj)
        if _may_set_login(request, obj):
            return fieldsets
        return [(None, {"fields": ("username",)}), *fieldsets[1:]]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return _may_set_login(request, None) and super().has_add_permission(request)

    def user_change_password(self, request: HttpRequest, *args: Any, **path: Any) -> Any:
        if not _may_set_login(request, self.get_object(request, unquote(path["id"]))):
            raise PermissionDenied
        return super().user_change_password(request, *args, **path)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if change and "is_active" in form.changed_data:
            kind = witness.Kind.USER_DEACTIVATED
            witness.note(kind, obj.pk, is_lifted=obj.is_active, username=obj.username)
            if not obj.is_active:
                people.tell_of_deactivation(obj, by=request.user.get_username())
        super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if change and {*STAFF_RIGHTS} & {*form.changed_data}:
            people.witness_staff_rights(form.instance)

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        formset.save(commit=False)
        for membership in formset.deleted_objects:
            people.remove(membership, by=request.user.get_username())

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        is_guarded = obj and (obj.is_staff or obj.is_superuser or obj.groups.exists())
        may = _is_superuser(request) or not is_guarded
        return may and super().has_change_permission(request, obj)


admin.site.unregister(Group)


@admin.register(Group)
class GroupAdmin(DjangoGroupAdmin, Editable):
    compressed_fields = False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return _is_superuser(request)
