"""Makes a double click act once. Each form that acts carries a token, which is spent first."""

from uuid import uuid4

from django.http import HttpRequest

from core.encryption import digest
from core.models import SentForm

FIELD = "once"
REPEATED = "That form has been sent already."


def token_of(request: HttpRequest) -> str:
    sent = request.POST.get(FIELD)
    return digest(ascii(f"{request.user.pk} {request.path} {sent or uuid4()}"))


def is_first(request: HttpRequest) -> bool:
    return SentForm.objects.get_or_create(token=token_of(request))[1]
