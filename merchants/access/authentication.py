"""Who may call what: a terminal's key, a store's key, or the internal token."""

from typing import Any, ClassVar

from django.conf import settings
from django.utils.crypto import constant_time_compare, salted_hmac
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from core.api.problems import Forbidden, NotFound, Unauthenticated
from core.api.views import View
from merchants.access import rate_limits
from merchants.access.keys import find_key
from merchants.models import ApiKey

# The first segment of a path under /internal/.
INTERNAL_SCOPES = ("metrics", "reports", "settlement")


def scoped_token(scope: str) -> str:
    signature = salted_hmac("scope", scope, settings.INTERNAL_TOKEN, algorithm="sha256")
    return f"internal.{scope}.{signature.hexdigest()}"


def _internal_kind(secret: str, path: str) -> str | None:
    if secret and constant_time_compare(secret, settings.INTERNAL_TOKEN):
        return "the internal token"
    scope = secret.removeprefix("internal.").partition(".")[0]
    if scope in INTERNAL_SCOPES and constant_time_compare(secret, scoped_token(scope)):
        is_within = f"{path}/".startswith(f"/internal/{scope}/")
        return "the internal token" if is_within else f"a token for {scope}"
    return None


class Bearer(BaseAuthentication):
    accepts: ClassVar[tuple[str, ...]]

    def authenticate(self, request: Request) -> tuple[None, ApiKey | None]:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        if kind := _internal_kind(secret, request.path):
            key = None
        elif secret and (key := find_key(secret)):
            rate_limits.count_request(key.id)
            kind = "a terminal key" if key.terminal_id else "a store's API key"
        else:
            raise Unauthenticated("Send a valid key as `Authorization: Bearer KEY`.")
        if kind not in self.accepts:
            raise Forbidden(f"This needs {' or '.join(self.accepts)}, not {kind}.")
        return None, key


class TillKey(Bearer):
    accepts = ("a terminal key", "a store's API key")


class StoreKey(Bearer):
    accepts = ("a store's API key",)


class InternalToken(Bearer):
    accepts = ("the internal token",)


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = Bearer
    match_subclasses = True

    def __init__(self, target: Any) -> None:
        self.target = target
        self.name = type(target).__name__

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        description = f"Takes {' or '.join(self.target.accepts)}."
        return {"type": "http", "scheme": "bearer", "description": description}


class StoreView(View):
    """A view that acts for the store whose key was sent."""

    authentication_classes: Any = [TillKey]

    @property
    def key(self) -> ApiKey:
        assert isinstance(self.request.auth, ApiKey)
        return self.request.auth

    def require_own_store(self, merchant_id: str | None) -> None:
        if merchant_id not in (None, self.key.merchant_id):
            raise NotFound("There is no such store.")
