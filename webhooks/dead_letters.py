import logging

from django.core.mail import send_mail
from django.template.loader import render_to_string

from merchants.access.people import addresses_of
from webhooks.models import Delivery, Endpoint

logger = logging.getLogger(__name__)

SUBJECT = "Webhooks could not be delivered"


def report() -> None:
    """Send a store one email for each endpoint whose deliveries have died since the last."""
    unreported = Delivery.objects.filter(state=Delivery.State.DEAD, is_reported=False)
    for endpoint in Endpoint.objects.filter(pk__in=unreported.values("endpoint")):
        ids = list(unreported.filter(endpoint=endpoint).values_list("pk", flat=True)[:10_000])
        body = render_to_string("email/dead_letters.txt", {"endpoint": endpoint, "count": len(ids)})
        try:
            send_mail(SUBJECT, body, None, addresses_of(endpoint.merchant))
        except OSError as error:
            logger.warning("%s could not be emailed: %r", endpoint.merchant_id, error)
        else:
            unreported.filter(pk__in=ids).update(is_reported=True)
