"""Adyen's dispute webhooks as notices. Adyen cannot be asked, so these are all that Till learns."""

from contextlib import suppress
from datetime import datetime

from acquirers.adyen.amounts import from_adyen
from acquirers.adyen.client import Document
from acquirers.cases import Notice

REQUEST = "REQUEST_FOR_INFORMATION"
# The status that each event gives a case, in the order in which a case passes through them. Events
# that change neither the money nor the store's part, such as PREARBITRATION_OPEN, are left out.
STAGES = {
    REQUEST: "open",
    "NOTIFICATION_OF_CHARGEBACK": "open",
    "CHARGEBACK": "open",
    "DISPUTE_DEFENSE_PERIOD_ENDED": "lost",
    "CHARGEBACK_REVERSED": "won",  # The money is back, although the issuer may still go on.
    "ISSUER_RESPONSE_TIMEFRAME_EXPIRED": "won",
    "PREARBITRATION_ISSUER_WITHDRAWN": "won",
    "PREARBITRATION_WON": "won",
    "PREARBITRATION_ACCEPTED": "lost",
    "PREARBITRATION_LOST": "lost",
    "SCHEME_ARBITRATION_WON": "won",
    "SCHEME_ARBITRATION_LOST": "lost",
    "SECOND_CHARGEBACK": "lost",
}
# An event that would open a case may say that the case is over already.
ENDINGS = {"Won": "won", "Lost": "lost", "Accepted": "lost", "Expired": "lost"}
ADDITIONAL_DATA = ("chargebackReasonCode", "rfiReasonCode", "disputeStatus", "defensePeriodEndsAt")


def notice_of(item: Document) -> Notice | None:
    code, extras = item["eventCode"], item["additionalData"]
    money, happened_at = from_adyen(item["amount"]), _moment(item["eventDate"])
    if not (money and money.amount and happened_at):
        return None
    status = STAGES[code]
    if status == "open":
        status = ENDINGS.get(extras.get("disputeStatus"), status)
    # The end of a period to answer may be that of a request, which takes no money.
    is_request = code == REQUEST or (
        code in ("DISPUTE_DEFENSE_PERIOD_ENDED", "ISSUER_RESPONSE_TIMEFRAME_EXPIRED")
        and (extras.get("disputeStatus") == "Expired" or _has_only_a_requests_reason(extras))
    )
    return Notice(
        case=item["pspReference"],
        # Events are delivered in any order, and several may share one second.
        sequence=int(happened_at.timestamp()) * 100 + list(STAGES).index(code),
        # An account that leaves out the original reference also gives the payment's reference in
        # place of the case's. To guess would open a second case, so a person is asked.
        payment_id=item["originalReference"] or "",
        kind="retrieval" if is_request else "chargeback",
        status=status,
        amount=money.amount,
        currency=money.currency,
        reason_code=extras.get("chargebackReasonCode") or extras.get("rfiReasonCode") or "none",
        respond_by=_moment(extras.get("defensePeriodEndsAt")),
    )


def _has_only_a_requests_reason(extras: Document) -> bool:
    return "rfiReasonCode" in extras and "chargebackReasonCode" not in extras


def _moment(text: str | None) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text or "")
        return moment if moment.tzinfo else None
    return None
