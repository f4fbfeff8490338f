"""A card number goes into every input, and must come out nowhere.

Each input gets numbers of its own, so a failure names the input that leaked.
"""

import json
import logging
import re
from io import BytesIO
from urllib.parse import parse_qsl, quote, urlsplit

import pytest
import urllib3
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from stdnum import luhn

from acquirers.connectors import http
from acquirers.models import Acquirer
from funding.models import BankAccount, StatementAccount
from funding.models.bank import account_digest
from merchants.models import Merchant
from tests.support import pages, results, statements
from tests.support.factories import UserFactory, member
from tests.support.trading import Trading

PREFIX = "41119876"
SENT = re.compile(r"\W?".join([*PREFIX, *[r"\d"] * 8]))
HEADERS = [
    *("Accept", "Accept-Language", "Authorization", "Content-Type", "Cookie", "Host", "Origin"),
    *("Idempotency-Key", "Referer", "User-Agent", "X-Forwarded-For", "X-Request-Id"),
]
# A form with a mistake shows these again to whoever typed them, since they may be all digits.
SHOWN_AGAIN = re.compile(r"number|identifier|.*secret|webhook_password|tls_identity")
STORE_LIST = (
    "id,name,organisation,currency,time_zone,acquirer,fee_percent,fee_fixed,backup,shard\n"
    "new_1,New,Chain,USD,UTC,harbor,2.5,0.30,summit,0\n"
)


class Watch:
    def __init__(self, caplog):
        self.caplog, self.inputs, self.seen = caplog, {}, set()

    def numbers(self, *label):
        for separator in ("", " ", "-"):
            digits = f"{PREFIX}{len(self.inputs):07}"
            digits += luhn.calc_check_digit(digits)
            self.inputs[digits] = " ".join(map(str, label))
            yield separator.join(re.findall("....", digits))

    def look(self, place, text):
        for found in SENT.findall(text.replace("%20", " ")):
            self.seen.add(f"{self.inputs[re.sub(r'[^0-9]', '', found)]} -> {place}")

    def reply(self, response):
        redirects = getattr(response, "redirect_chain", "")
        body = response.getvalue().decode(errors="replace")
        self.look("reply", f"{response.headers} {response.cookies} {redirects} {body}")

    def leaks(self):
        [ours] = [h for h in logging.getLogger().handlers if "pytest" not in h.__module__]
        self.look("log", "\n".join(map(ours.format, self.caplog.records)))
        self.look("session", str([each.get_decoded() for each in Session.objects.all()]))
        with connection.cursor() as cursor:
            for table in connection.introspection.table_names():
                cursor.execute(f"SELECT row::text FROM {table} row")
                self.look(table, str(cursor.fetchall()))
        return "\n".join(sorted(self.seen))


@pytest.fixture
def watch(caplog):
    caplog.set_level(logging.INFO)
    return Watch(caplog)


@pytest.fixture
def trading(pos, night, banks):
    return Trading(pos, night, banks)


@pytest.fixture
def staff(client, store):
    client.user = member(store, is_staff=True, is_superuser=True)
    client.force_login(client.user)
    return client


def test_the_watch_sees_a_number_that_does_leak(watch):
    _, spaced, dashed = watch.numbers("control")
    UserFactory(first_name=spaced)
    watch.look("text", f"?a={quote(spaced)}&b={dashed}")

    assert watch.leaks() == "control -> merchants_user\ncontrol -> text"


@pytest.mark.slow
def test_no_input_of_the_api_leaks(watch, trading, client, clock):
    schema = client.get("/v1/openapi.json").json()
    sound = {
        "amount": 475,
        "currency": "USD",
        "payment_method": "tok_visa",
        "text": "Served.",
        "url": "https://shop.invalid/",
        "hold_key": "k",
        "reader_id": "rdr_1",
        "code": "sepia-otter",
        "taken_at": clock.now().isoformat(),
        "business_date": "2026-06-01",
    }
    for route, methods in schema["paths"].items():
        for method, operation in methods.items():
            try_operation(watch, client, trading, schema, sound, method, route, operation)

    assert {"post /v1/holds body reference", "get /v1/events query after"} <= {
        *watch.inputs.values()
    }
    assert not (leaks := watch.leaks()), leaks


def try_operation(watch, client, trading, schema, sound, method, route, operation):
    name = re.search(r"schemas/(\w+)", str(operation.get("requestBody")))
    shape = schema["components"]["schemas"][name[1]] if name else {}
    usual = {each: sound[each] for each in shape.get("required", ())}

    def call(path=(), query="", header=(), body=()):
        headers = {
            "Authorization": f"Bearer {trading.key_for(operation)}",
            "Idempotency-Key": f"key {len(watch.inputs)}",
        } | dict(header)
        url = route.format(**trading.ids | dict(path)) + query
        document = json.dumps(usual | dict(body)) if name else ""
        watch.reply(client.generic(method, url, document, "application/json", headers=headers))

    declared = [(each["in"], each["name"]) for each in operation.get("parameters", ())]
    in_body = [("body", each) for each in shape.get("properties", ())]
    others = [("query", "other"), ("body", "other"), *(("header", each) for each in HEADERS)]
    for place, field in dict.fromkeys([*declared, *in_body, *others]):
        for number in watch.numbers(method, route, place, field):
            if place == "query":
                call(query=f"?{field}={quote(number)}")
                call(query=f"?{field}={quote(number)}&{field}=1&limit=1")
                call(query=f"?{quote(number)}=&limit=1")
            elif place == "body":
                as_number = int(re.sub(r"\D", "", number))
                for value in (number, f"https://shop.invalid/{number}", [number], as_number):
                    call(body={field: value})
                call(body={number: 1})
            else:
                call(**{place: {field: number}})


@pytest.mark.slow
def test_no_address_or_header_leaks(watch, staff):
    stranger, forger = Client(), Client(enforce_csrf_checks=True)
    for route in pages.routes():
        for number in watch.numbers("path", route):
            url = pages.SEGMENT.sub(number, route) if "<" in route else route + number
            watch.reply(staff.get(url, follow=True))
            watch.reply(stranger.get(url, follow=True))
    for url in ("/admin/login/", "/portal/login/", "/v1/openapi.json", "/docs/"):
        for header in HEADERS:
            for number in watch.numbers("header", url, header):
                value = f"localhost:{number}" if header == "Host" else number
                login = {"username": f"user_{len(watch.inputs)}", "password": "wrong"}
                for visitor in (stranger, forger):
                    watch.reply(visitor.post(url, login, headers={header: value}))
        for parameter in ("next", "version", "lang"):
            for number in watch.numbers("query", url, parameter):
                watch.reply(stranger.get(url, {parameter: number}))

    assert not (leaks := watch.leaks()), leaks


@pytest.mark.slow
def test_no_form_or_search_box_leaks(watch, trading, staff):
    urls, forms = pages.crawl(staff)
    for url in urls:
        parts = urlsplit(url)
        for name, _ in parse_qsl(parts.query):
            for number in watch.numbers(parts.path, name):
                watch.reply(staff.get(parts.path, {name: number}, follow=True))
    for form in [*pages.crawl(Client())[1], *forms]:
        try_form(watch, staff, form)

    fields = {name for form in forms for name in [*form.values, *form.files]}
    assert {"q", "username", "reason", "file", "files", "url", "holder", "confirmed"} <= fields
    assert not (leaks := watch.leaks()), leaks


def try_form(watch, staff, form):
    staff.user.refresh_from_db()
    staff.force_login(staff.user)  # An earlier form may have changed the password.
    for name in form.values:
        for number in watch.numbers(form.url, name):
            response = form.send(staff, **{name: number})
            if not SHOWN_AGAIN.fullmatch(name):
                watch.reply(response)
    for name in form.files:
        for number in watch.numbers(form.url, name):
            file = SimpleUploadedFile(f"{number}.csv", b"%PDF-")
            watch.reply(form.send(staff, **{name: file, "dry_run": "", "text": "Served."}))


def with_each_part_replaced(watch, label, text, part):
    for index, found in enumerate(re.finditer(part, text)):
        for number in watch.numbers(label, f"part {index}", repr(found[0])):
            yield text[: found.start()] + number + text[found.end() :]


@pytest.mark.slow
def test_no_cell_of_an_uploaded_file_leaks(watch, staff, pos, clock):
    sold = pos.sold()
    part = results.file_and_send(clock)
    StatementAccount.objects.create(digest=account_digest(statements.OPERATOR), currency="USD")
    cell, tagged = r"(?m)(?<![^,\n])[^,\n]*(?=[,\n])", r"(?m)(?<=\w:)[^:\n]+$|NONREF"
    samples = {
        "merchants/merchant": (STORE_LIST, cell),
        "settlement/resultfile": (results.result(part.id, results.line(sold, 475)), cell),
        "funding/statementfile": (statements.mt940(2, (100, "Rent")), tagged),
    }
    for page, (sample, pattern) in samples.items():
        for index, text in enumerate(with_each_part_replaced(watch, page, sample, pattern)):
            text = text.replace("new_1", f"new_{index}").replace(
                ",1,final", f",{index + 1},partial"
            )
            file = SimpleUploadedFile("upload.csv", text.encode())
            response = staff.post(f"/admin/{page}/upload/", {"file": file, "acquirer": "harbor"})
            assert response.status_code == 200
            watch.reply(response)

    assert not (leaks := watch.leaks()), leaks


def test_no_reply_of_a_bank_leaks(watch, pos, monkeypatch):
    real = http.http_request
    # A bank's `reference` is left out: Till must send it back as it came, whatever its digits.
    fields = ["result", "key", "code", "amount", "approval_code", "retrieval_reference"]
    for field in [*fields, "brand", "last4", "message"]:
        for token in ("tok_visa", "tok_declined"):
            for number in watch.numbers(token, field):

                def request(*arguments, changes={field: number}, **options):  # noqa: B006
                    document = real(*arguments, **options).json() | changes
                    return urllib3.HTTPResponse(json.dumps(document).encode(), status=200)

                monkeypatch.setattr(http, "http_request", request)
                Acquirer.objects.update(skipped_until=None)
                watch.reply(pos.sale(token=f"{token}__{len(watch.inputs)}"))

    assert not (leaks := watch.leaks()), leaks


def test_no_notice_or_receipt_of_a_bank_leaks(watch, pos, night, monkeypatch):
    payment_id, real = pos.sold()["payment_id"], urllib3.HTTPConnectionPool.request
    notice = {"sequence": 1, "payment_id": payment_id, "kind": "chargeback", "status": "open"}
    notice |= {"amount": 1, "currency": "USD", "reason_code": "4837"}
    notice |= {"respond_by": "2026-07-01T00:00:00Z"}
    notices = {
        name: notice | {"case": f"case_{field}_{len(watch.inputs)}", field: number}
        for field in notice
        for number, name in zip(watch.numbers("notice", field), watch.numbers("name"), strict=True)
    }
    number = next(watch.numbers("refusal of a file"))
    answered = set()

    def request(pool, method, url, **options):
        if url.endswith("/notices"):
            document = {"notices": notices}
        elif "/files/" in url:
            document = {"refused": number, "detail": f"Bad card {number}"}
        else:
            return real(pool, method, url, **options)
        answered.update(document)
        body = BytesIO(json.dumps(document).encode())
        return urllib3.HTTPResponse(body, status=200, preload_content=False)

    monkeypatch.setattr(urllib3.HTTPConnectionPool, "request", request)
    night.passes()
    night.funds()

    assert {"notices", "refused"} <= answered
    assert not (leaks := watch.leaks()), leaks


def test_what_only_looks_like_a_card_number_still_works(staff, store):
    digits = "4111111111111111"
    UserFactory(username="ada", password=digits, is_staff=True)
    account = {"merchant": store.id, "holder": "Ada", "bank_code": "021000021", "number": digits}
    statement = {"name": "Main", "currency": "USD", "identifier": digits}

    login = Client().post("/portal/login/", {"username": "ada", "password": digits})
    staff.post("/admin/funding/bankaccount/add/", account)
    staff.post("/admin/funding/statementaccount/add/", statement)
    pem = f"# Serial: {digits}\n-----BEGIN CERTIFICATE-----"
    secrets = {"tls_trusted": pem, "secret": digits, "channel-0-sftp_secret": digits}

    assert login.status_code == 302
    assert BankAccount.objects.get().number == digits
    assert StatementAccount.objects.get().digest == account_digest(digits)
    assert staff.post("/admin/acquirers/acquirer/add/", secrets).status_code == 200


def test_a_form_with_a_card_number_is_refused_in_words(staff, store):
    response = staff.post(f"/admin/merchants/merchant/{store.id}/change/", {"name": "4" + "1" * 15})

    assert response.status_code == 400
    assert "Leave out the card number" in response.text
    assert Merchant.objects.get().name == store.name
