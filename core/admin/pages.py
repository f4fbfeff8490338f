"""What every app's admin pages share."""

from typing import TYPE_CHECKING, Any, ClassVar, cast

from django.contrib import admin, messages
from django.contrib.admin.models import LogEntry
from django.contrib.admin.utils import label_for_field, lookup_field, unquote
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.text import capfirst

from core import form_tokens
from core.admin.columns import column, is_id, money, page_of, whether
from core.admin.forms import typed_field
from core.encryption import EncryptedField

if TYPE_CHECKING:  # Unfold has no type hints of its own.
    UnfoldAdmin = admin.ModelAdmin[Any]
    StackedInline = admin.StackedInline[Any, Any]
    TabularInline = admin.TabularInline[Any, Any]
else:
    from unfold.admin import ModelAdmin as UnfoldAdmin
    from unfold.admin import StackedInline, TabularInline

__all__ = ["ModelAdmin", "TabularInline", "money", "whether"]

MOST_INLINE_ROWS = 200


class ModelAdmin(UnfoldAdmin):
    change_form_before_template = "admin/once.html"

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """A form saves once. One that comes back with errors has not spent its token."""
        if request.method != "POST":
            return super().changeform_view(request, *args, **kwargs)
        with transaction.atomic():
            if not form_tokens.is_first(request):
                messages.info(request, form_tokens.REPEATED)
                return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")
            response = super().changeform_view(request, *args, **kwargs)
            if "adminform" in getattr(response, "context_data", ()):
                transaction.set_rollback(True)
            return response


class NeverDeleted:
    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ReadOnly(NeverDeleted):
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class BoundedPaginator(Paginator[Any]):
    """Never counts a whole table. Past this many rows, filter or search."""

    MOST_ROWS = 2000

    @cached_property
    def count(self) -> int:
        return cast(QuerySet[Any], self.object_list).order_by()[: self.MOST_ROWS].count()


class RecordList(ChangeList):
    def url_for_result(self, result: Any) -> str:
        return page_of(self.model, result.pk)

    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        # Otherwise every list would offer to "show all", as if it were filtered.
        self.full_result_count = self.result_count


class PlainFields:
    money_fields: tuple[str, ...] = ()

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name in self.money_fields or db_field.name.endswith("basis_points"):
            return typed_field(db_field)
        return cast(Any, super()).formfield_for_dbfield(db_field, request, **kwargs)

    def formfield_for_choice_field(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        """Unfold would preselect the first choice, and a store's currency is for ever."""
        if not db_field.has_default():
            kwargs.setdefault("choices", db_field.get_choices(blank_choice=[("", "Choose one")]))
        return cast(Any, super()).formfield_for_choice_field(db_field, request, **kwargs)

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "merchant":
            kwargs.setdefault("label", "Store")
        return cast(Any, super()).formfield_for_foreignkey(db_field, request, **kwargs)


class Editable(NeverDeleted, PlainFields, ModelAdmin):
    """Its actions are also buttons on each record's own page."""

    change_form_outer_before_template = "admin/action_buttons.html"
    list_per_page = 50
    when_empty = ""
    """What an empty list says."""

    def render_change_form(self, request: HttpRequest, context: Any, *args: Any, **kw: Any) -> Any:
        if record := context.get("original"):
            context["buttons"] = self.buttons(request, record)
        response = super().render_change_form(request, context, *args, **kw)
        store = getattr(context.get("original"), "merchant", None)
        with timezone.override(store.time_zone if store else None):
            return cast(Any, response).render()

    def buttons(self, request: HttpRequest, record: Any) -> list[tuple[str, str]]:
        actions, applies = filter(None, self.get_actions(request).values()), self.applies(record)
        return [(name, text) for _, name, text in actions if applies.get(name, True)]

    def applies(self, record: Any) -> dict[str, Any]:
        """By action, whether to offer it for this record. Its service still has the last word."""
        return {}

    def headline(self, record: Any) -> str:
        return str(record)


class Section(NeverDeleted, PlainFields, StackedInline):
    extra = 1
    hide_title = True


class RecordAdmin(ReadOnly, Editable):
    """A record that only its app's services write."""

    ordering: ClassVar[Any] = ("-pk",)
    paginator = BoundedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    technical: tuple[str, ...] = (
        *("id", "last_sequence", "failures", "path", "sha256", "key_digest", "fingerprint"),
        *("identity", "meaning", "page_closing", "bank_key", "posting_key", "body"),
    )
    """Fields that the record's page folds away."""
    record_template = "admin/record.html"
    list_after_template = "admin/list_is_cut.html"
    lookups: tuple[str, ...] = ()
    """Filters that links may use, besides those on the record's own fields."""

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        return lookup in self.lookups or super().lookup_allowed(lookup, value, request)

    def get_list_display(self, request: HttpRequest) -> Any:
        """The first column is itself the link to the record."""
        return [
            column(self.model, each, links=at > 0 and each != "merchant", brief=True)
            for at, each in enumerate(self.list_display)
        ]

    def get_list_select_related(self, request: HttpRequest) -> Any:
        related = list(cast(Any, self.list_select_related) or ())
        return related + ["merchant"] * ("merchant" in self.list_display)

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return RecordList

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        """What the list shows comes first."""
        listed = [
            getattr(each, "__name__", each).removesuffix("_as_money").removesuffix("_id")
            for each in cast(Any, self.list_display)
        ]
        names = [
            field.name
            for field in self.opts.fields
            if field.name not in (self.exclude or ()) and not isinstance(field, EncryptedField)
        ]
        names.sort(key=lambda name: name.removesuffix("_id") not in listed)
        return self.fields or names

    def headline(self, record: Any) -> str:
        name = str(record)
        return (
            str(capfirst(self.opts.verbose_name)) if name == str(record.pk) or is_id(name) else name
        )

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        if request.method == "POST" or not self.has_view_permission(request):
            raise PermissionDenied
        if (record := self.get_object(request, unquote(object_id))) is None:
            raise Http404
        store = getattr(record, "merchant", None)
        with timezone.override(store.time_zone if store else None):
            context = {
                **self.admin_site.each_context(request),
                "title": self.headline(record),
                "opts": self.opts,
                "original": record,
                "buttons": self.buttons(request, record),
                **self.page_context(request, record),
            }
            return TemplateResponse(request, self.record_template, context).render()

    def page_context(self, request: HttpRequest, record: Any) -> dict[str, Any]:
        facts: list[tuple[str, Any]] = []
        folded: list[tuple[str, Any]] = []
        for name in self.get_fields(request, record):
            shown = money(name) if name in self.money_fields else column(self.model, name)
            if (value := lookup_field(shown, record, self)[2]) is not None:
                title = str(label_for_field(shown, self.model, self))
                (folded if name in self.technical else facts).append((title, value))
        inlines = cast(list[RecordInline], self.get_inline_instances(request, record))
        return {
            "facts": facts,
            "folded": folded,
            "tables": [inline.table(record) for inline in inlines],
            "acts": acts_on(record),
        }


class RecordInline(ReadOnly, TabularInline):
    """A table of related records on a record's page."""

    columns: tuple[Any, ...]

    def table(self, parent: Any) -> dict[str, Any]:
        key = next(each for each in self.opts.fields if each.related_model is self.parent_model)
        related = [
            each.name
            for each in self.opts.fields
            if each.is_relation and each.name in (*self.columns, "merchant")
        ]
        found = self.model._default_manager.filter(**{key.name: parent}).select_related(*related)
        rows = list(found.order_by("pk")[: MOST_INLINE_ROWS + 1])
        columns = [column(self.model, each, brief=True) for each in self.columns]
        has_pages = self.admin_site.is_registered(self.model)
        return {
            "title": self.verbose_name_plural,
            "heads": [label_for_field(each, self.model) for each in columns],
            "rows": [
                (has_pages and page_of(self.model, row.pk), [each(row) for each in columns])
                for row in rows[:MOST_INLINE_ROWS]
            ],
            "is_cut": len(rows) > MOST_INLINE_ROWS,
        }


def acts_on(record: Model) -> QuerySet[LogEntry]:
    """What staff have done to it, and why."""
    return (
        LogEntry.objects.filter(
            content_type__app_label=record._meta.app_label,
            content_type__model=record._meta.model_name,
            object_id=str(record.pk),
        )
        .select_related("user")
        .order_by("pk")
    )
