from django.db import transaction
from django.utils import timezone

from benchmarks.seed import SALES
from core.db.sql import execute
from payments.models import KeyedRequest
from tests.support.books import failed_checks
from tests.support.factories import StoreFactory


def test_a_seeded_sale_has_the_two_keys_that_a_tap_leaves_and_passes_the_audit(banks):
    for number in range(2):
        StoreFactory(id=f"store_{number}")
    with transaction.atomic():
        execute("SET LOCAL session_replication_role = replica")
        execute(SALES, {"first": 1, "count": 3, "stores": 2, "day": timezone.now().date()})

    assert KeyedRequest.objects.values("key_digest").distinct().count() == 6
    assert not failed_checks()
