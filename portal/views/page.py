from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.mixins import LoginRequiredMixin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.decorators import method_decorator
from django.views import View
from django.views.decorators.cache import never_cache

from core import form_tokens, tenancy
from core.api.problems import OutcomeUnknown, Problem
from core.refusals import Refusal
from merchants.access import people
from merchants.models import Membership, Merchant, User

Role = Membership.Role
PAGE_SIZE = 50


@method_decorator(never_cache, name="dispatch")
class Page(LoginRequiredMixin, View):
    """Whatever a page reads of a store's, it reads with only the user's stores in scope.

    A POST names one of the page's `do_` methods, which acts once however often it is sent.
    """

    section = ""
    needs = Role.READ_ONLY

    @cached_property
    def roles(self) -> dict[Merchant, int]:
        assert isinstance(self.request.user, User)
        return people.roles_of(self.request.user)

    @cached_property
    def allowed(self) -> list[Merchant]:
        return [store for store, role in self.roles.items() if role >= self.needs]

    @cached_property
    def stores(self) -> list[Merchant]:
        """The one that the user has chosen to look at, or else all."""
        chosen = self.request.session.get("store")
        return [store for store in self.allowed if store.id == chosen] or self.allowed

    @property
    def by(self) -> str:
        return self.request.user.get_username()

    @contextmanager
    def scoped(self) -> Iterator[None]:
        self.stores  # noqa: B018 (users and sessions cannot be read inside the scope)
        with tenancy.scope(*(store.id for store in self.allowed)):
            yield

    def find(self, records: QuerySet[Any], pk: Any, *, role: int = Role.READ_ONLY) -> Any:
        with self.scoped():
            record = records.select_related("merchant").filter(pk=pk).first()
        if record is None:
            raise Http404
        if self.roles[record.merchant] < role:
            raise PermissionDenied
        return record

    def store_named(self, store_id: str) -> Merchant:
        if store := next((each for each in self.allowed if each.id == store_id), None):
            return store
        raise Http404

    def newest(self, records: QuerySet[Any]) -> dict[str, Any]:
        """One page of the chosen stores' records. Requires the scope."""
        after = self.request.GET.get("after", "")
        rows = records.filter(merchant__in=self.stores).select_related("merchant").order_by("-pk")
        found = list((rows.filter(pk__lt=after) if after.isidentifier() else rows)[: PAGE_SIZE + 1])
        return {"rows": found[:PAGE_SIZE], "after": found[PAGE_SIZE:] and found[PAGE_SIZE - 1].pk}

    def show(self, template: str, **context: Any) -> HttpResponse:
        common = {
            "section": self.section,
            "stores": self.stores,
            "all_stores": list(self.roles),
            "is_owner": Role.OWNER in self.roles.values(),
        }
        return render(self.request, f"portal/{template}.html", common | context)

    def post(self, request: HttpRequest, **path: Any) -> HttpResponse:
        if not (act := getattr(self, f"do_{request.POST.get('do', 'add')}", None)):
            raise Http404
        if not form_tokens.is_first(request):
            messages.info(request, form_tokens.REPEATED)
            return redirect(request.path)
        try:
            outcome: HttpResponse | str = act(**path)
        except (Refusal, Problem) as refusal:
            tell = messages.warning if isinstance(refusal, OutcomeUnknown) else messages.error
            tell(request, str(refusal))
            return redirect(request.path)
        if isinstance(outcome, str):
            messages.success(request, outcome)
            return redirect(request.path)
        return outcome

    def answers(self, form: type[forms.Form]) -> dict[str, Any]:
        """Raises Refusal with whatever is wrong."""
        filled = form(self.request.POST, self.request.FILES)
        if not filled.is_valid():
            faults = (
                f"{filled[name].label}: {text[0]}" if name in filled.fields else str(text[0])
                for name, text in filled.errors.items()
            )
            raise Refusal(" ".join(faults))
        return filled.cleaned_data


class OwnersPage(Page):
    needs = Role.OWNER

    @property
    def chosen(self) -> str:
        """The id that the pressed button's form names."""
        sent = self.request.POST.get("id", "")
        if not (sent.isascii() and sent.replace("_", "").isalnum() and len(sent) <= 64):
            raise Http404
        return sent

    @property
    def chosen_number(self) -> int:
        if not self.chosen.isdecimal():
            raise Http404
        return int(self.chosen)


class ChooseStore(Page):
    def post(self, request: HttpRequest, **path: Any) -> HttpResponse:
        chosen = request.POST.get("store")
        request.session["store"] = next((each.id for each in self.allowed if each.id == chosen), "")
        return redirect("portal:home")
