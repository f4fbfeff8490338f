"""Who may do what in the portal, and how they get in."""

from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import Q, QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.crypto import get_random_string
from django.utils.http import urlsafe_base64_encode

from core import witness
from core.refusals import Refusal
from merchants.access import emails
from merchants.models import Membership, Merchant, Organisation, User

# These write mail to Till's own machine, or drop it.
UNDELIVERED = {
    f"django.core.mail.backends.{name}.EmailBackend" for name in ("console", "dummy", "filebased")
}


def is_mail_delivered() -> bool:
    """If so, only a user's own mailbox ever leads to their password."""
    return settings.EMAIL_BACKEND not in UNDELIVERED


def roles_of(user: User) -> dict[Merchant, int]:
    """Each of the user's stores, by name, with their highest role there."""
    memberships = list(user.memberships.all())
    stores = Merchant.objects.filter(
        Q(pk__in=[each.store_id for each in memberships if each.store_id])
        | Q(organisation__in=[each.organisation_id for each in memberships if each.organisation_id])
    )
    return {
        store: max(
            each.role
            for each in memberships
            if each.store_id == store.id or each.organisation_id == store.organisation_id
        )
        for store in stores.order_by("name")
    }


def members_of(store: Merchant) -> QuerySet[Membership]:
    return Membership.objects.filter(Q(store=store) | Q(organisation=store.organisation_id))


def addresses_of(store: Merchant) -> list[str]:
    """Of those who can act on what they are told."""
    able = members_of(store).filter(role__gte=Membership.Role.MANAGER, user__is_active=True)
    return sorted({*able.values_list("user__email", flat=True)} - {""})


def inviter_of(username: str, store: Merchant) -> str | None:
    """Who gave the user their highest role at this store."""
    return members_of(store).filter(user__username=username).latest("role").invited_by


def remove(membership: Membership, *, by: str) -> None:
    """Opens a transaction. An owner is told of their own removal too."""
    place = membership.place
    with transaction.atomic():
        emails.tell_owners(place, f"{by} has taken away {membership.user}'s access to {place}.")
        _witness_role(membership, None)
        membership.delete()


def _witness_role(membership: Membership, role: int | None) -> None:
    names = {"user__username": membership.user.username}
    of = names | {name: getattr(membership, name) for name in ("store_id", "organisation_id")}
    witness.note(
        witness.Kind.ROLE_LIMITED, f"{membership.user_id} {membership.place.pk}", of=of, role=role
    )


def witness_staff_rights(user: User) -> None:
    """Requires the transaction that has changed them."""
    witness.note(
        witness.Kind.STAFF_RIGHTS_LIMITED,
        user.pk,
        username=user.username,
        is_staff=user.is_staff,
        is_superuser=user.is_superuser,
        groups=[each.name for each in user.groups.all()],
        permissions=[each.codename for each in user.user_permissions.all()],
    )


def tell_of_deactivation(user: User, *, by: str) -> None:
    """Before it is saved, while the user still counts as an owner."""
    for membership in user.memberships.all():
        place = membership.place
        emails.tell_owners(place, f"{by} has switched off {user}'s login to {place}.")


def tell_of_move(store: Merchant, *, by: str) -> None:
    """Before it is saved. The people of its new organisation gain their roles at the store."""
    text = f"{by} has moved {store} to {store.organisation}, whose people now have access to it."
    emails.tell_owners(Merchant.objects.get(pk=store.pk), text)


def invite(
    email: str, place: Merchant | Organisation, *, role: int, by: str, site_url: str
) -> str | None:
    """A new user is emailed a link for choosing a password. Only where mail is not delivered does
    this give that link, for the inviter to pass on."""
    email = email.lower()
    where: dict[str, Any] = {"store" if isinstance(place, Merchant) else "organisation": place}
    with transaction.atomic(durable=True):
        user = User.objects.filter(username=email, email=email).first()
        is_new = user is None
        if is_new and User.objects.filter(username=email).exists():
            raise Refusal("That name belongs to a login with another address.")
        # A password that nobody knows, rather than none, so that "Forgot it?" works for them too.
        user = user or User.objects.create_user(email, email, get_random_string(40))
        title = Membership.Role(role).label.partition(":")[0]
        emails.tell_owners(place, f"{by} has given {email} access to {place}, as {title}.")
        granted = {"role": role, "invited_by": by}
        membership, _ = Membership.objects.update_or_create(user=user, **where, defaults=granted)
        _witness_role(membership, role)
    link = None
    if is_new:
        code = [
            urlsafe_base64_encode(str(user.pk).encode()),
            default_token_generator.make_token(user),
        ]
        link = site_url + reverse("portal:choose_password", args=code)
    context = {
        "place": place,
        "email": email,
        "link": link,
        "portal": site_url + reverse("portal:home"),
    }
    try:
        send_mail(
            "You have been invited to Till",
            render_to_string("email/invitation.txt", context),
            None,
            [email],
        )
    except OSError:
        raise Refusal(
            "They have access, but the email could not be sent. They can reset their password."
        ) from None
    return None if is_mail_delivered() else link
