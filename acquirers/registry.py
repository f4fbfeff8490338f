"""The connectors by name: Till's own, and those that other packages offer."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from django.core.exceptions import ValidationError

GROUP = "till.connectors"
OWN = {
    "adyen": "acquirers.connectors.adyen.connector:AdyenConnector",
    "http": "acquirers.connectors.http:HttpConnector",
    "iso8583": "acquirers.connectors.iso8583.connector:IsoConnector",
    "stripe": "acquirers.connectors.stripe.connector:StripeConnector",
}


@cache
def _all() -> dict[str, EntryPoint]:
    own = {name: EntryPoint(name, target, GROUP) for name, target in OWN.items()}
    return {each.name: each for each in entry_points(group=GROUP)} | own


def choices() -> list[tuple[str, str]]:
    return [(name, name) for name in sorted(_all())]


@cache
def connector_class(name: str) -> Any:
    """Loaded at its first use, since it may need a package that is not installed."""
    try:
        return _all()[name].load()
    except (KeyError, ImportError) as error:
        raise ValidationError(f"The {name} connector is not installed ({error}).") from error
