import pytest
from django.db.models import Prefetch

from core.api.problems import to_json
from payments.documents import PaymentInFullSerializer
from payments.lookup.lists import payment_in_full
from payments.models import Attempt, Payment
from tests.support.reader import ok, problem


def listing(reader, query=""):
    return reader.get(f"/v1/merchants/{reader.store.id}/payments?{query}")


def ids(page):
    return [payment["payment_id"] for payment in page["results"]]


def test_pages_run_from_the_newest_and_skip_nothing(reader):
    made = [reader.held()["payment_id"] for _ in range(5)]

    page = ok(listing(reader, "limit=2"))
    seen = ids(page)
    reader.held()
    while page["next"]:
        page = ok(reader.get(page["next"]))
        seen += ids(page)

    assert seen == made[::-1]


def test_from_is_inclusive_and_to_is_exclusive(reader):
    first, second, third = (reader.held() for _ in range(3))

    page = ok(listing(reader, f"from={first['created_at']}&to={third['created_at']}"))

    assert ids(page) == [second["payment_id"], first["payment_id"]]


def test_the_list_filters_by_state(reader):
    reader.held()
    sold = reader.sold()

    assert ids(ok(listing(reader, "state=captured&from=&to=&limit="))) == [sold["payment_id"]]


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
def test_a_bad_query_names_its_parameter(reader, query):
    response = listing(reader, query.replace("+", "%2B"))

    assert problem(response) == (400, "invalid_request")
    assert response.json()["errors"][0]["pointer"] == "/" + query.partition("=")[0]


def test_the_fast_writer_gives_what_the_declared_serializer_does(reader):
    reader.refund(reader.sold(), 100)
    reader.hold(token="tok_declined")

    in_order = Prefetch("attempts", Attempt.objects.order_by("number"))
    for payment in Payment.objects.prefetch_related(in_order):
        declared = PaymentInFullSerializer(payment).data
        assert to_json(payment_in_full(payment.id)) == to_json(declared)
