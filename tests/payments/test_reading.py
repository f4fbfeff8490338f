import pytest
from django.db.models import Prefetch

from core.api.problems import to_json
from payments.documents import PaymentInFullSerializer
from payments.lookup.lists import payment_in_full
from payments.models import Attempt, Payment
from tests.support.point_of_sale import ok, problem


def listing(pos, query=""):
    return pos.get(f"/v1/merchants/{pos.store.id}/payments?{query}")


def ids(page):
    return [payment["payment_id"] for payment in page["results"]]


def test_pages_run_from_the_newest_and_skip_nothing(pos):
    made = [pos.held()["payment_id"] for _ in range(5)]

    page = ok(listing(pos, "limit=2"))
    seen = ids(page)
    pos.held()
    while page["next"]:
        page = ok(pos.get(page["next"]))
        seen += ids(page)

    assert seen == made[::-1]


def test_from_is_inclusive_and_to_is_exclusive(pos):
    first, second, third = (pos.held() for _ in range(3))

    page = ok(listing(pos, f"from={first['created_at']}&to={third['created_at']}"))

    assert ids(page) == [second["payment_id"], first["payment_id"]]


def test_the_list_filters_by_state(pos):
    pos.held()
    sold = pos.sold()

    assert ids(ok(listing(pos, "state=captured&from=&to=&limit="))) == [sold["payment_id"]]


@pytest.mark.parametrize(
    "query",
    [
        "state=odd",
        "limit=0",
        "limit=1001",
        "limit=x",
        "from=soon",
        "to=0001-01-01T00:00+14:00",
        "after=%00",
        "colour=red",
    ],
)
def test_a_bad_query_names_its_parameter(pos, query):
    response = listing(pos, query.replace("+", "%2B"))

    assert problem(response) == (400, "invalid_request")
    assert response.json()["errors"][0]["pointer"] == "/" + query.partition("=")[0]


def test_the_fast_writer_gives_what_the_declared_serializer_does(pos):
    pos.refund(pos.sold(), 100)
    pos.hold(token="tok_declined")

    in_order = Prefetch("attempts", Attempt.objects.order_by("number"))
    for payment in Payment.objects.prefetch_related(in_order):
        declared = PaymentInFullSerializer(payment).data
        assert to_json(payment_in_full(payment.id)) == to_json(declared)
