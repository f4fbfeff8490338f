"""What Finance does in the back office, with the back office's own database rights."""

from django.contrib.auth.models import Permission
from django.utils import timezone

from corrections import approvals
from settlement.exceptions import resolutions
from tests.support.factories import UserFactory
from tests.support.roles import as_role
from worklist.exceptions import Decision
from worklist.models import WorkException


def clerk(*rights):
    user = UserFactory(is_staff=True)
    user.user_permissions.set(Permission.objects.filter(codename__in=rights))
    return user


def decided():
    return Decision(by=clerk().username, reason="The bank said so.", now=timezone.now())


def raised(kind, **where):
    return WorkException.objects.get(kind=kind, resolved_at=None, **where)


def resolved(kind, **where):
    return WorkException.objects.filter(kind=kind, **where).exclude(resolved_at=None).latest("pk")


@as_role("till_staff")
def write_off(kind, account="settlement_loss", **where):
    proposal = resolutions.propose_write_off(
        raised(kind, **where), account=account, reason="Lost.", by=clerk(), now=timezone.now()
    )
    resolutions.approve_write_off(proposal, by=clerk("approve_writeoff"), now=timezone.now())


@as_role("till_staff")
def approve(correction):
    approvals.approve(correction, by=clerk("approve_correction"), now=timezone.now())
    return correction


def reverse(subject):
    return approve(
        approvals.propose_reversal(subject, reason="A slip.", by=clerk(), now=timezone.now())
    )


def post_by_hand(journal):
    return approve(
        approvals.propose_manual_journal(journal, reason="Agreed.", by=clerk(), now=timezone.now())
    )
