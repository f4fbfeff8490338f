"""A store's time zone, which an update of the machine's zone data may cease to know."""

from datetime import datetime, tzinfo
from typing import Any, NoReturn
from zoneinfo import ZoneInfoNotFoundError

from django.core.exceptions import ValidationError
from timezone_field import TimeZoneField


class UnknownZone(tzinfo):
    """Stands for a stored name, and fails only when a time is worked out in it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __str__(self) -> str:
        return self.name

    def _refuse(self, moment: datetime | None) -> NoReturn:
        raise ZoneInfoNotFoundError(f"The time zone {self.name} is not known.")

    utcoffset = dst = tzname = fromutc = _refuse


class StoreZoneField(TimeZoneField):  # type: ignore[misc]
    """A row with an unknown zone still loads, so that staff can open it and choose another."""

    def from_db_value(self, value: str | None, *context: Any) -> Any:
        try:
            return super().from_db_value(value, *context)
        except ValidationError:
            return UnknownZone(str(value))

    def to_python(self, value: Any) -> Any:
        return value if isinstance(value, UnknownZone) else super().to_python(value)

    def get_prep_value(self, value: Any) -> Any:
        return str(value) if isinstance(value, UnknownZone) else super().get_prep_value(value)
