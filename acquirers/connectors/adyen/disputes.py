"""A store's answer to a dispute. What Adyen says of disputes is in `notices`."""

import re
from base64 import b64encode
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import Any

from acquirers.capabilities.disputes import AnswerRefused, EvidenceLimits
from acquirers.connectors.adyen.account import Account
from acquirers.connectors.adyen.client import Document, ErrorReply, NoAnswer, asking, member
from acquirers.connectors.adyen.pdf import pdf_of
from pci.card_numbers import without_card_numbers

DEADLINE = timedelta(minutes=1)
CONTENT_TYPES = {
    "pdf": "application/pdf",
    **dict.fromkeys(("jpg", "jpeg"), "image/jpeg"),
    **dict.fromkeys(("tif", "tiff"), "image/tiff"),
}
# Each other defense makes a claim, such as that goods were not returned, which only the store can.
GENERAL_DEFENSES = ("SupplyDefenseMaterial", "AdditionalInformation")
# The order in which a defense's places for documents are filled.
LEVELS = ("Required", "OneOrMore", "AlternativeRequired")
# Adyen has no code for a dispute that wants no more answers, and does not document the words.
ANSWERED = re.compile(
    r"already (been )?(accepted|answered|defended|responded)|not defendable", re.IGNORECASE
)


class _AlreadyAnswered(Exception):
    pass


class AdyenDisputes:
    # A defense has at most two documents, and the store's text is the second. A PDF may have 2 MB.
    evidence_limits = EvidenceLimits(
        total_bytes=2_000_000, most_files=1, extensions=tuple(CONTENT_TYPES)
    )

    def __init__(self, account: Account) -> None:
        self.account = account

    def cases(self, *, since: datetime) -> list[str]:
        return []

    def notice(self, case: str, *, sequence: int) -> None:
        return None

    def answer(self, case: str, *, accepts: bool, text: str, files: dict[str, bytes]) -> None:
        """It is safe to repeat: Adyen takes one answer, and says which documents it has."""
        about = {"disputePspReference": case, "merchantAccountCode": self.account.merchant_account}
        with asking(self.account, deadline=DEADLINE) as client:
            try:
                if accepts:
                    _post(client.disputes.accept_dispute, about)
                else:
                    _defend(client.disputes, about, _documents(text, files))
            except _AlreadyAnswered:
                return


def _defend(api: Any, about: Document, documents: list[Document]) -> None:
    defense = _choose(_post(api.retrieve_applicable_defense_reasons, about))
    places = sorted(defense.get("defenseDocumentTypes") or [], key=_rank)
    missing = [
        document | {"defenseDocumentTypeCode": place["defenseDocumentTypeCode"]}
        for place, document in zip(places, documents, strict=False)
        if not place["available"]
    ]
    if missing:
        _post(api.supply_defense_document, about | {"defenseDocuments": missing})
    _post(api.defend_dispute, about | {"defenseReasonCode": defense["defenseReasonCode"]})


def _choose(reply: Document) -> Document:
    defenses: list[Document] = reply.get("defenseReasons") or []
    general = [each for each in defenses if each["defenseReasonCode"] in GENERAL_DEFENSES]
    if general or len(defenses) == 1:
        return (general or defenses)[0]
    raise AnswerRefused(
        "Adyen offers no general defense for this dispute. Answer it in Adyen's Customer Area."
    )


def _rank(place: Document) -> int:
    level = place["requirementLevel"]
    return LEVELS.index(level) if level in LEVELS else len(LEVELS)


def _documents(text: str, files: dict[str, bytes]) -> list[Document]:
    """Adyen takes no text, so the text becomes a document. An earlier round's files come first."""
    latest = list(files.items())[-AdyenDisputes.evidence_limits.most_files :]
    documents = []
    for name, content in latest + ([("text.pdf", pdf_of(text))] if text.strip() else []):
        extension = PurePosixPath(name).suffix.lower().removeprefix(".")
        if extension not in CONTENT_TYPES:
            raise AnswerRefused("Adyen takes only PDF, JPEG and TIFF files.")
        encoded = b64encode(content).decode()
        documents.append({"content": encoded, "contentType": CONTENT_TYPES[extension]})
    return documents


def _post(operation: Any, request: Document) -> Document:
    """Adyen refuses most requests with a 200, whose result says that they did not succeed."""
    try:
        reply: Document = operation(request).message
    except ErrorReply as error:
        if error.is_refusal:
            raise AnswerRefused(str(error)) from None
        raise
    match member(reply, "disputeServiceResult"):
        case {"success": True}:
            return reply
        case {"success": False} as result:
            words = without_card_numbers(str(result.get("errorMessage") or "no reason"))
            if ANSWERED.search(words):
                raise _AlreadyAnswered
            raise AnswerRefused(f"Adyen says: {words:.300}")
    raise NoAnswer
