"""A token may be a hold that the reader has placed by itself. Only one payment may own it."""

from django.db import IntegrityError

from acquirers import registry
from acquirers.models import Route
from core.api import problems
from payments.engine.steps import Step
from payments.models.payment import ADOPTED_ONCE


def claim(step: Step, route: Route) -> None:
    """Before any call, so that a second payment never exists to capture or cancel that hold."""
    payment = step.payment
    names = (each.connector for each in (route.primary, route.backup) if each)
    if any(registry.connector_class(name).is_hold(payment.token) for name in names):
        payment.adopts_token = True
        try:
            step.flush()
        except IntegrityError as error:
            if ADOPTED_ONCE not in str(error):
                raise
            raise problems.InvalidState("Another payment has adopted this hold.") from None
