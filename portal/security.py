"""What guards both sites: which proxies to believe, the content policy and the second factor."""

from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any

from csp.middleware import CSPMiddleware, PolicyParts
from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from core.api.views import Handler
from merchants.access import second_factor

# Unfold's Alpine.js evaluates attributes, and its theme is an inline style.
FOR_UNFOLD = {"script-src": ["'unsafe-eval'"], "style-src": ["'unsafe-inline'"]}
BEFORE_THE_CODE = {"login", "logout", "reset", "choose_password", "second_factor"}


def address_of(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


@lru_cache(1024)
def _is_among(text: str, networks: tuple[Any, ...]) -> bool:
    address = address_of(text)
    return address is not None and any(address in each for each in networks)


def believe_only_proxies(get_response: Handler) -> Handler:
    """Anyone can send X-Forwarded headers. The client is the last hop that is no proxy of ours."""

    def middleware(request: HttpRequest) -> HttpResponse:
        meta, proxies = request.META, settings.TRUSTED_PROXIES
        if not _is_among(meta.get("REMOTE_ADDR", ""), proxies):
            meta.pop("HTTP_X_FORWARDED_PROTO", None)
        elif forwarded := meta.get("HTTP_X_FORWARDED_FOR"):
            hops = forwarded.split(",")
            others = (hop for hop in reversed(hops) if not _is_among(hop, proxies))
            meta["REMOTE_ADDR"] = next(others, hops[0]).strip()
        return get_response(request)

    return middleware


class ContentPolicy(CSPMiddleware):
    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        is_json = response.get("Content-Type") == "application/json"
        return response if is_json else super().process_response(request, response)

    def get_policy_parts(
        self, request: HttpRequest, response: HttpResponseBase, report_only: bool = False
    ) -> PolicyParts:
        parts = super().get_policy_parts(request, response, report_only)
        if request.path_info.startswith("/admin/") and not report_only:
            parts.update = FOR_UNFOLD
        return parts


class AskForSecondFactor(MiddlewareMixin):
    """On every page of both sites, so it does not matter at which one a user logged in."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        page = request.resolver_match
        if (
            not page
            or page.namespace not in ("admin", "portal")
            or page.url_name in BEFORE_THE_CODE
        ):
            return None
        user: Any = request.user
        if not user.is_authenticated or user.is_verified():
            return None
        if second_factor.is_compulsory(user) or second_factor.is_enrolled(user):
            return redirect_to_login(request.get_full_path(), "portal:second_factor")
        return None
