"""The second step of a login, for both sites, and the way back in for a forgotten password."""

from typing import Any

import django_otp  # type: ignore[import-untyped]
import segno
from axes.handlers.proxy import AxesProxyHandler as Throttle
from django.contrib import messages
from django.contrib.auth import user_login_failed
from django.contrib.auth import views as auth
from django.contrib.auth.mixins import LoginRequiredMixin
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.decorators import method_decorator
from django.views import View
from django.views.decorators.cache import never_cache

from core.api.views import site_url
from merchants.access import second_factor
from merchants.access.second_factor import SecondFactor
from merchants.models import User
from portal import throttling

ENROLLING = "enrolling"


class AskForReset(auth.PasswordResetView):
    template_name = "portal/reset.html"
    subject_template_name = "email/reset_subject.txt"
    email_template_name = "email/reset.txt"
    success_url = "/portal/reset/?sent=1"

    def form_valid(self, form: Any) -> HttpResponse:
        self.extra_email_context = {"site_url": site_url(self.request)}
        return super().form_valid(form)


@method_decorator([never_cache, transaction.atomic], name="dispatch")
class SecondStep(LoginRequiredMixin, auth.RedirectURLMixin, View):
    """Enrols, asks for a code, or changes what is enrolled. Each of them takes a code."""

    @property
    def user(self) -> Any:
        return self.request.user

    def get_default_redirect_url(self) -> str:
        return "/admin/" if self.user.is_staff else "/portal/"

    def get(self, request: HttpRequest) -> HttpResponse:
        return self._show(self._factor())

    def post(self, request: HttpRequest) -> HttpResponse:
        factor, wish = self._factor(), request.POST.get("do")
        if not self._accepts(factor, request.POST.get("code", "")[:40]):
            return self._show(factor, is_wrong=True)
        if wish == "remove" and not second_factor.is_compulsory(self.user):
            factor.delete()
            messages.success(request, "You now log in with only your password.")
            return redirect(self.get_success_url())
        codes = factor.issue_recovery_codes() if wish == "renew" or not factor.confirmed else None
        request.session.cycle_key()
        django_otp.login(request, factor)
        return self._show(factor, codes=codes) if codes else redirect(self.get_success_url())

    def _factor(self) -> SecondFactor:
        """Locked. A secret is shown to one session only, so nobody reads it ahead of its user."""
        User.objects.select_for_update(no_key=True).get(pk=self.user.pk)
        factor: SecondFactor | None = SecondFactor.objects.filter(user=self.user).first()
        if factor and (factor.confirmed or factor.pk == self.request.session.get(ENROLLING)):
            return factor
        if factor:
            factor.delete()
        fresh: SecondFactor = SecondFactor.objects.create(user=self.user, confirmed=False)
        self.request.session[ENROLLING] = fresh.pk
        return fresh

    def _accepts(self, factor: SecondFactor, code: str) -> bool:
        credentials = throttling.for_code(self.user.username)
        if not Throttle.is_allowed(self.request, credentials):
            vars(self.request)["axes_locked_out"] = True
        elif factor.verify_token(code):
            Throttle.reset_attempts(username=throttling.name(self.request, credentials))
            return True
        user_login_failed.send(__name__, credentials=credentials, request=self.request)
        return False

    def _show(self, factor: SecondFactor, **context: Any) -> HttpResponse:
        if not factor.confirmed:
            context["picture"] = segno.make(factor.config_url).svg_data_uri(scale=4, light="white")
        context |= {"factor": factor, "next": self.get_success_url()}
        context["is_compulsory"] = second_factor.is_compulsory(self.user)
        return render(self.request, "portal/second_factor.html", context)
