"""Tells a store's owners of each change in who can act for it."""

import logging
from datetime import datetime, timedelta

from django.core.mail import send_mail
from django.db import transaction
from django.db.models import F, Q
from django.template.loader import render_to_string

from core.db.sql import require_transaction
from merchants.models import AccessNotice, Membership, Merchant, Organisation

logger = logging.getLogger(__name__)

SUBJECT = "Access to your store in Till has changed"
RETRY_AFTER = timedelta(minutes=10)


def tell_owners(place: Merchant | Organisation, text: str) -> None:
    """Requires the transaction of the change. Call it first, so that it tells the owners as they
    were, and nobody can hide a change by removing or demoting them with it."""
    require_transaction()
    if isinstance(place, Merchant):
        is_concerned = Q(store=place) | Q(organisation=place.organisation_id)
    else:
        is_concerned = Q(store__organisation=place) | Q(organisation=place)
    owners = Membership.objects.filter(
        is_concerned, role=Membership.Role.OWNER, user__is_active=True
    )
    addresses = {*owners.values_list("user__email", flat=True)} - {""}
    AccessNotice.objects.bulk_create(
        AccessNotice(recipient=address, text=text) for address in sorted(addresses)
    )


def send_next(*, now: datetime) -> bool:
    """Opens a transaction. Says whether a notice was due. One that fails is tried again later."""
    due = AccessNotice.objects.filter(sent_at=None).exclude(tried_at__gt=now - RETRY_AFTER)
    with transaction.atomic(durable=True):
        in_turn = due.order_by(F("tried_at").asc(nulls_first=True), "pk")
        if (notice := in_turn.select_for_update(skip_locked=True).first()) is None:
            return False
        notice.tried_at = now
        notice.save(update_fields=["tried_at"])
    body = render_to_string("email/access_notice.txt", {"notice": notice})
    try:
        send_mail(SUBJECT, body, None, [notice.recipient])
    except OSError:
        logger.exception("Access notice %s could not be sent.", notice.pk)
    else:
        notice.sent_at = now
        notice.save(update_fields=["sent_at"])
    return True
