"""Money and rates are stored in minor units and basis points, and typed as people write them."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator
from unfold.widgets import UnfoldAdminTextInputWidget

from core.money import BASIS_POINTS, MAX_AMOUNT, decimals, typed_amount


class AmountField(forms.Field):
    """It belongs in an AmountsForm, which tells it the currency."""

    widget = UnfoldAdminTextInputWidget
    currency: Callable[[], str]
    fault = "Give an amount in {currency}."
    most = MAX_AMOUNT

    def __init__(self, *, if_empty: int | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.if_empty = if_empty

    def prepare_value(self, value: Any) -> Any:
        is_stored = isinstance(value, int)
        return str(Decimal(value).scaleb(-decimals(self.currency()))) if is_stored else value

    def to_python(self, value: Any) -> int | None:
        if not (text := (value or "").strip()):
            return self.if_empty
        number = typed_amount(text, self.currency())
        if number is None or number > self.most:
            raise forms.ValidationError(self.fault.format(currency=self.currency()))
        return number


class PercentField(AmountField):
    """A basis point is to a percent as a cent is to a dollar."""

    def __init__(self, *, most: int = BASIS_POINTS, **options: Any) -> None:
        super().__init__(**options)
        self.currency, self.most = lambda: "USD", most
        self.fault = f"Give a percentage such as 2.5, of at most {most // 100}."

    def to_python(self, value: Any) -> int | None:
        return super().to_python((value or "").strip().removesuffix("%"))


class AmountsForm(forms.ModelForm[Any]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            if type(field) is AmountField:
                field.currency = self.currency

    def currency(self) -> str:
        raise NotImplementedError


def typed_field(db_field: Any) -> forms.Field:
    """For a column of basis points or of minor units. Its help no longer speaks of those."""
    meaning = re.sub(r"\d+ is [\d.]+%\.", "", db_field.help_text)
    options = {
        "required": not db_field.blank,
        "initial": db_field.get_default(),
        "help_text": meaning.replace("In minor units; empty", "In the store's currency; empty"),
    }
    if not db_field.name.endswith("basis_points"):
        return AmountField(**options)
    limits = (each for each in db_field.validators if isinstance(each, MaxValueValidator))
    return PercentField(
        most=min(100 * BASIS_POINTS, *(each.limit_value for each in limits)),
        label=db_field.verbose_name.replace("basis points", "(%)").capitalize(),
        **options,
    )
