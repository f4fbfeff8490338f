"""An acquirer's settings as an Adyen merchant account, and where that account's services are."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from django.core.exceptions import ValidationError

from acquirers.models import Acquirer

# Each data center's part of the name of its host for cloud devices.
REGIONS = {"eu": "live", "us": "live-us", "au": "live-au", "apse": "live-apse"}
OPTIONS = ("merchant_account", "live_prefix", "region")


class Service(StrEnum):
    """Each value is also the service's path under an acquirer's own `url`."""

    DEVICE = "device/v1"
    CHECKOUT = "checkout/v72"
    DISPUTES = "disputes/v30"
    REPORTS = "reports"


@dataclass(frozen=True, kw_only=True)
class Account:
    acquirer: Acquirer
    merchant_account: str
    live_prefix: str | None = None
    region: str | None = None

    @classmethod
    def of(cls, acquirer: Acquirer) -> Self:
        """Raises ValidationError, which names the setting to put right."""
        options = acquirer.options
        if not (acquirer.secret and _is_a_key(acquirer.secret)):
            raise ValidationError("The adyen connector needs an API key as its secret.")
        if acquirer.report_secret and not _is_a_key(acquirer.report_secret):
            raise ValidationError("The report secret must be an API key, with no spaces.")
        # Only a webhook says that a capture or a refund has failed, so they are not optional.
        if not _fits(acquirer.webhook_secret, "([0-9A-Fa-f]{2})+"):
            raise ValidationError(
                "The adyen connector needs the standard webhook's HMAC key, which is hexadecimal, "
                "as its webhook secret."
            )
        if options.keys() - OPTIONS:
            raise ValidationError(f"The adyen connector's options are {', '.join(OPTIONS)}.")
        if not _fits(options.get("merchant_account"), r"[A-Za-z0-9][A-Za-z0-9_.-]{0,79}"):
            raise ValidationError("The option merchant_account must name a merchant account.")
        if "live_prefix" in options or "region" in options:
            if not _fits(options.get("live_prefix"), "[A-Za-z0-9][A-Za-z0-9_-]*"):
                raise ValidationError(
                    "A live account needs the option live_prefix, such as 1797a841fbb37ca7-Shop. "
                    "A test account has neither it nor a region."
                )
            if options.get("region") not in list(REGIONS):
                raise ValidationError(f"The option region must be one of {', '.join(REGIONS)}.")
        return cls(acquirer=acquirer, **options)

    @property
    def is_live(self) -> bool:
        """Adyen's keys do not show it, but a live key works only at the live hosts."""
        return self.live_prefix is not None

    def url_of(self, service: Service) -> str:
        if self.acquirer.url:
            return f"{self.acquirer.url.rstrip('/')}/{service}"
        platform = "live" if self.is_live else "test"
        match service:
            case Service.DEVICE:
                center = REGIONS[self.region] if self.region else platform
                return f"https://device-api-{center}.adyen.com/v1"
            case Service.CHECKOUT if self.is_live:
                return f"https://{self.live_prefix}-checkout-live.adyenpayments.com/checkout/v72"
            case Service.CHECKOUT:
                return "https://checkout-test.adyen.com/v72"
            case Service.DISPUTES:
                return f"https://ca-{platform}.adyen.com/ca/services/DisputeService/v30"
            case Service.REPORTS:
                return f"https://ca-{platform}.adyen.com/reports"


def _is_a_key(secret: str) -> bool:
    """A line break would make the HTTP library quote the whole header in its error."""
    return _fits(secret, "[!-~]+")


def _fits(value: object, pattern: str) -> bool:
    return isinstance(value, str) and re.fullmatch(pattern, value) is not None
