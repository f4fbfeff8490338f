"""Whatever the API, the portal or a store's report reads of a store's, it reads as the tenant."""

import re

from django.apps import apps
from django.db import connection
from django.test import Client

from core.tenancy import TenantAccess
from merchants.access.keys import issue_key
from portal.urls import urlpatterns
from tests.support.factories import member
from tests.support.point_of_sale import Caller, ok

# Keys and users are looked up before there is a scope, and bring their stores with them.
GUARDED = [
    model._meta.db_table
    for model in apps.get_models()
    if any(isinstance(each, TenantAccess) and each.column for each in model._meta.constraints)
    and model._meta.app_label != "merchants"
]


def test_no_query_on_a_stores_records_runs_outside_its_scope(pos, night):
    sold, api, browser = (
        pos.sold(token="tok_chargeback"),
        Caller(issue_key(pos.store)),
        Client(),
    )
    hook = ok(api.post("/v1/webhook_endpoints", url="https://shop.example/"), 201)
    for _ in range(4):
        night.passes(), night.funds()
    browser.force_login(member(pos.store))
    ids = sold | hook | {"name": "fdr", "terminal_id": pos.terminal.id}
    for kind in ("deposit", "dispute"):
        ids |= ok(api.get(f"/v1/merchants/{pos.store.id}/{kind}s"))["results"][0]
    schema = ok(api.get("/v1/openapi.json"))["paths"]
    paths = [path for path in schema if "get" in schema[path] and path.startswith("/v1/")]
    pages = [re.sub(r"<\w+:(\w+)>", r"{\1}", str(each.pattern)) for each in urlpatterns]
    roles = []

    def note_role(run, sql, *rest):
        if any(table in str(sql) for table in GUARDED):
            roles.extend(connection.connection.execute("SELECT current_user").fetchone())
        return run(sql, *rest)

    with connection.execute_wrapper(note_role):
        statuses = [api.get(path.format(**ids)).status_code for path in paths]
        statuses += [
            browser.get(f"/portal/{page.format(**ids)}").status_code
            for page in pages
            if "<" not in page
        ]

    assert statuses.count(200) >= 20
    assert (len(roles) > 30, set(roles)) == (True, {"till_tenant"})
