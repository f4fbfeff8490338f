"""How the API describes itself."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from rest_framework import serializers

from core.api.inputs import KEY_HEADER, MAX_KEY_LENGTH, Input, KeyedInput
from core.api.problems import Forbidden, Problem, RateLimited, ServiceUnavailable, Unauthenticated
from core.api.views import PROBLEM_JSON

# By a word in the path. The first that fits names the operation's section.
TAGS = {
    "internal": "Operator",
    "refunds": "Refunds",
    **dict.fromkeys(("checkouts", "holds", "sales", "offline_sales"), "Taking a payment"),
    **dict.fromkeys(("payments", "requests"), "Finding a payment"),
    **dict.fromkeys(("webhook_endpoints", "events"), "Webhooks"),
    "disputes": "Disputes",
    **dict.fromkeys(("deposits", "reports"), "Deposits and reports"),
    **dict.fromkeys(("readers", "reader"), "Readers"),
    "me": "Keys",
}


class FieldErrorSerializer(serializers.Serializer[Any]):
    pointer = serializers.CharField(allow_blank=True, help_text="A JSON pointer to the field.")
    detail = serializers.CharField()


class ProblemSerializer(serializers.Serializer[Any]):
    type = serializers.CharField()
    title = serializers.CharField()
    status = serializers.IntegerField()
    code = serializers.CharField(help_text="Stable; branch on this.")
    detail = serializers.CharField()
    payment_id = serializers.CharField(required=False)
    decline_code = serializers.CharField(required=False)
    retryable = serializers.BooleanField(required=False, help_text="Whether a new try can help.")
    advice = serializers.CharField(required=False, help_text="What to change in it.")

    def get_fields(self) -> dict[str, Any]:
        # Declared here because a serializer has an `errors` attribute of its own.
        return {**super().get_fields(), "errors": FieldErrorSerializer(many=True, required=False)}


def problems(*kinds: type[Problem]) -> dict[Any, OpenApiResponse]:
    """The documented replies for these problems, and for those that any request can meet."""
    codes: dict[int, list[str]] = {}
    kinds = (Unauthenticated, Forbidden, RateLimited, ServiceUnavailable, *kinds)
    for kind in dict.fromkeys(kinds):
        codes.setdefault(kind.status, []).append(f"`{kind.code}`")
    return {
        (status, PROBLEM_JSON): OpenApiResponse(ProblemSerializer, " or ".join(names))
        for status, names in sorted(codes.items())
    }


class Schema(AutoSchema):
    def get_tags(self) -> list[str]:
        return [tag for word, tag in TAGS.items() if word in self.path.split("/")][:1]

    def get_override_parameters(self) -> Any:
        fields = self.get_request_serializer() if self.method == "POST" else None
        if not (isinstance(fields, type) and issubclass(fields, KeyedInput)):
            return []
        key = {"type": "string", "minLength": 1, "maxLength": MAX_KEY_LENGTH}
        replayed = "`true` on a saved answer."
        return [
            OpenApiParameter(KEY_HEADER, key, OpenApiParameter.HEADER),
            OpenApiParameter(
                "Idempotent-Replayed", str, "header", description=replayed, response=True
            ),
        ]

    def map_parsers(self) -> list[Any]:
        return ["application/json"]

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Any:
        schema = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        return schema | {"additionalProperties": False} if isinstance(serializer, Input) else schema
