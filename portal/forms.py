from typing import Any

from django import forms

from core.api.inputs import MAX_TEXT_LENGTH
from merchants.models import Membership
from pci.card_numbers import holds_card_number
from webhooks.models import MAX_URL_LENGTH, EventType

MAX_FILES, MAX_EVIDENCE_BYTES = 5, 5 * 2**20
EVIDENCE_KINDS = {b"%PDF-": "pdf", b"\x89PNG": "png", b"\xff\xd8\xff": "jpg"}


class Form(forms.Form):
    def clean(self) -> None:
        texts = (value for value in self.cleaned_data.values() if isinstance(value, str))
        if any(map(holds_card_number, texts)):
            raise forms.ValidationError("Leave out the card number.")


class RefundForm(Form):
    amount = forms.CharField(max_length=20)
    reason = forms.CharField(max_length=255, required=False)


class EvidenceForm(Form):
    text = forms.CharField(label="Your account of the sale", max_length=MAX_TEXT_LENGTH)

    def clean(self) -> None:
        super().clean()
        uploads: list[Any] = self.files.getlist("files")
        if len(uploads) > MAX_FILES or sum(each.size for each in uploads) > MAX_EVIDENCE_BYTES:
            raise forms.ValidationError(f"Attach at most {MAX_FILES} files, of 5 MB in all.")
        self.cleaned_data["files"] = {}
        for number, upload in enumerate(uploads, start=1):
            start = upload.read(8)
            kind = next(
                (kind for sign, kind in EVIDENCE_KINDS.items() if start.startswith(sign)), None
            )
            if kind is None:
                raise forms.ValidationError("Evidence must be PDF, PNG or JPEG.")
            self.cleaned_data["files"][f"evidence_{number}.{kind}"] = upload.file


class AtStore(Form):
    store = forms.CharField()


class TerminalForm(AtStore):
    name = forms.CharField(max_length=255)


class PairingForm(Form):
    terminal = forms.SlugField(max_length=64)
    acquirer = forms.SlugField(max_length=64)


class ListedReaderForm(PairingForm):
    reader = forms.CharField(max_length=255)


class NewReaderForm(PairingForm):
    code = forms.CharField(max_length=255)


class InvitationForm(AtStore):
    email = forms.EmailField(max_length=150)
    role = forms.TypedChoiceField(choices=Membership.Role, coerce=int)


class EndpointForm(AtStore):
    url = forms.CharField(label="URL", max_length=MAX_URL_LENGTH)
    events = forms.MultipleChoiceField(
        choices=[(name, name) for name in EventType.values if name != EventType.TEST],
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none to get them all.",
    )
