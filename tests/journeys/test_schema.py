"""Schemathesis calls every operation in process. Nothing sends webhooks, so no URL is dialled."""

from collections import defaultdict
from urllib.parse import quote
from uuid import uuid4

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.point_of_sale import Caller
from tests.support.trading import Trading

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]
REPORTS = "fdr ddr tedr crdr day tips statement trial_balance journal"
TOKENS = ["tok_visa", "tok_visa", "tok_declined", "tok_partial", "tok_no_increment"]


def make_plausible(case, trading, random):
    """Invented ids and tokens stop at the door, so most cases get real ones."""
    ids = dict(trading.ids)
    if "hold_id" in case.path_parameters and random.random() < 0.5:
        ids["hold_id"] = trading.pos.held(token=f"tok_visa__{uuid4().hex}")["hold_id"]
    case.path_parameters = {name: ids[name] for name in case.path_parameters}
    if isinstance(case.body, dict):
        real = {
            "currency": "USD",
            "merchant_id": ids["merchant_id"],
            "payment_method": f"{random.choice(TOKENS)}__{uuid4().hex}",
            "url": "https://shop.invalid/hook",
            "amount": random.choice([1, 475, 575]),
        }
        case.body |= {k: v for k, v in real.items() if k in case.body and random.random() < 0.9}
        case.body.pop("idempotency_key", None)
        case.headers["Idempotency-Key"] = str(uuid4())


def fuzz(operation, mode, trading, statuses):
    right_key = trading.key_for(operation.definition.raw)
    keys = [*[right_key] * 16, *trading.keys.values(), "wrong"]

    @seed(1)
    @settings(
        max_examples=100,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # Calls change the books, so a case cannot be shrunk.
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode), st.randoms(use_true_random=True))
    def call(case, random):
        if random.random() < 0.75:
            make_plausible(case, trading, random)
        case.headers["Authorization"] = f"Bearer {random.choice(keys)}"
        response = case.call()
        statuses[operation.label].add(response.status_code)
        case.validate_response(response, checks=CHECKS)

    call()


@pytest.mark.slow
def test_no_call_gets_a_500_or_an_undocumented_reply(pos, night, banks):
    trading, statuses = Trading(pos, night, banks), defaultdict(set)
    schema = schemathesis.openapi.from_wsgi("/v1/openapi.json", get_wsgi_application())
    schema.config.generation.update(with_security_parameters=False)
    operations = [each.ok() for each in schema.get_all_operations()]

    for operation in operations:
        fuzz(operation, GenerationMode.POSITIVE, trading, statuses)
        if operation.body or operation.query:
            fuzz(operation, GenerationMode.NEGATIVE, trading, statuses)

    succeeded = [label for label, seen in statuses.items() if min(seen) < 300]
    assert len(statuses) == len(operations)
    assert len(succeeded) > len(operations) * 2 / 3, statuses


def test_the_ends_of_the_calendar_cause_no_500(pos, night, banks):
    trading = Trading(pos, night, banks)
    store, operator = Caller(trading.keys["StoreKey"]), Caller(trading.keys["InternalToken"])
    here, replies = f"/v1/merchants/{pos.store.id}", {}

    for day in ("0001-01-01", "9999-12-31"):
        replies[day] = operator.post("/internal/settlement/run", business_date=day)
        for query in (f"from={day}", f"to={day}", f"from={day}&to={day}"):
            for name in REPORTS.split():
                replies[name, query] = operator.get(f"/internal/reports/{name}?{query}")
        for moment in (f"{day}T00:00:00Z", f"{day}T00:00:00+23:59", f"{day}T23:59:59-23:59"):
            replies[moment] = pos.sale(path="/v1/offline_sales", taken_at=moment)
            for name in ("from", "to"):
                replies[name, moment] = store.get(f"{here}/payments?{name}={quote(moment)}")

    assert [call for call, reply in replies.items() if reply.status_code >= 500] == []
