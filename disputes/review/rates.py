"""Each store's monthly chargeback rate, and what a person should hear about disputes."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta

from django.db.models import Count
from django.db.models.functions import TruncMonth

from core.money import BASIS_POINTS
from disputes.models import ChargebackRate, Dispute, NoticeBoard
from merchants.models import Merchant
from payments.models import Payment
from worklist.alerts import AlertCause, failing, set_alerts
from worklist.kinds import AlertKind, Watcher

# A sale is captured within this long of its tap, which is what the index knows.
LONGEST_HOLD = timedelta(days=35)


def watch(*, now: datetime) -> None:
    """Opens a transaction. A month is watched until the next one has ended."""
    last_month = (now.date().replace(day=1) - timedelta(days=1)).replace(day=1)
    alert_causes = [*_high_rates(since=last_month), *failing(NoticeBoard, Dispute)]
    set_alerts(alert_causes, watcher=Watcher.DISPUTES, now=now)


def _high_rates(*, since: date) -> Iterator[AlertCause]:
    recent = Dispute.objects.filter(charged_back_on__gte=since).annotate(
        month=TruncMonth("charged_back_on")
    )
    for merchant_id, month, count in recent.values_list("merchant", "month").annotate(Count("pk")):
        store = Merchant.objects.get(pk=merchant_id)
        sales = Payment.objects.filter(
            merchant=store,
            created_at__gte=datetime.combine(month, time(), UTC) - LONGEST_HOLD,
            business_date__year=month.year,
            business_date__month=month.month,
        ).count()
        rate, _ = ChargebackRate.objects.update_or_create(
            merchant=store, month=month, defaults={"sales": sales, "chargebacks": count}
        )
        if count * BASIS_POINTS >= sales * store.chargeback_alert_basis_points:
            yield AlertCause(
                AlertKind.CHARGEBACK_RATE,
                f"{store.id} {month:%Y-%m}",
                f"Chargebacks at {store}: {rate}.",
            )
