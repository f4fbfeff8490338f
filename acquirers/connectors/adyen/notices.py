"""Adyen's dispute webhooks as notices. Adyen cannot be asked, so these are all that Till learns."""

from contextlib import suppress
from datetime import datetime

from acquirers.capabilities.disputes import Notice, NoticeKind, NoticeStatus
from acquirers.connectors.adyen.amounts import from_adyen
from acquirers.connectors.adyen.client import Document
from core.dates import YEARS

REQUEST, WARNING = "REQUEST_FOR_INFORMATION", "NOTIFICATION_OF_CHARGEBACK"
SUPPLIED = "INFORMATION_SUPPLIED"
# The status that each event gives a case, in the order in which a case passes through them. Events
# that change neither the money nor the store's part, such as PREARBITRATION_OPEN, are left out.
STAGES = {
    REQUEST: NoticeStatus.OPEN,
    WARNING: NoticeStatus.OPEN,
    "CHARGEBACK": NoticeStatus.OPEN,
    SUPPLIED: NoticeStatus.UNDER_REVIEW,
    "DISPUTE_DEFENSE_PERIOD_ENDED": NoticeStatus.LOST,
    # The money is back, although the issuer may still go on.
    "CHARGEBACK_REVERSED": NoticeStatus.WON,
    "ISSUER_RESPONSE_TIMEFRAME_EXPIRED": NoticeStatus.WON,
    "PREARBITRATION_ISSUER_WITHDRAWN": NoticeStatus.WON,
    "PREARBITRATION_WON": NoticeStatus.WON,
    "PREARBITRATION_ACCEPTED": NoticeStatus.LOST,
    "PREARBITRATION_LOST": NoticeStatus.LOST,
    "SCHEME_ARBITRATION_WON": NoticeStatus.WON,
    "SCHEME_ARBITRATION_LOST": NoticeStatus.LOST,
    "SECOND_CHARGEBACK": NoticeStatus.LOST,
}
# An event that would open a case may say, by its disputeStatus, that the case is further on.
FURTHER_ON = {
    **dict.fromkeys(("Pending", "Responded"), NoticeStatus.UNDER_REVIEW),
    **dict.fromkeys(("Lost", "Accepted", "Expired"), NoticeStatus.LOST),
    "Won": NoticeStatus.WON,
}
# These come for a request for information as well as for a chargeback.
OF_EITHER_KIND = (SUPPLIED, "DISPUTE_DEFENSE_PERIOD_ENDED", "ISSUER_RESPONSE_TIMEFRAME_EXPIRED")
ADDITIONAL_DATA = ("chargebackReasonCode", "rfiReasonCode", "disputeStatus", "defensePeriodEndsAt")


def notice_of(item: Document) -> Notice | None:
    code, extras = item["eventCode"], item["additionalData"]
    money, happened_at = from_adyen(item["amount"]), _moment(item["eventDate"])
    if not (money and money.amount and happened_at):
        return None
    status, adyens_status = STAGES[code], extras.get("disputeStatus")
    if status == NoticeStatus.OPEN:
        status = FURTHER_ON.get(adyens_status, status)
    is_request = code == REQUEST or (code in OF_EITHER_KIND and _is_about_a_request(extras))
    if code == SUPPLIED and not (is_request or adyens_status == "Pending"):
        return None  # It may be about a request, for which a chargeback's notice would take money.
    return Notice(
        case=item["pspReference"],
        # Events are delivered in any order, and several may share one second.
        sequence=int(happened_at.timestamp()) * 100 + list(STAGES).index(code),
        # An account that leaves out the original reference also gives the payment's reference in
        # place of the case's. To guess would open a second case, so a person is asked.
        payment_id=item["originalReference"] or "",
        kind=NoticeKind.RETRIEVAL if is_request else NoticeKind.CHARGEBACK,
        status=status,
        amount=money.amount,
        currency=money.currency,
        reason_code=extras.get("chargebackReasonCode") or extras.get("rfiReasonCode") or "none",
        respond_by=_moment(extras.get("defensePeriodEndsAt")),
    )


def _is_about_a_request(extras: Document) -> bool:
    has_its_reason = "rfiReasonCode" in extras and "chargebackReasonCode" not in extras
    return has_its_reason or extras.get("disputeStatus") == "Expired"


def _moment(text: str | None) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text or "")
        return moment if moment.tzinfo and moment.year in YEARS else None
    return None
