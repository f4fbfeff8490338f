import re

import pytest
from django.core import mail
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from disputes.models import Dispute
from funding.models import Deposit
from merchants.access.keys import issue_key
from merchants.models import ApiKey, Membership
from portal.views import payments
from settlement.exceptions.resolutions import accept_amount
from tests.support.decisions import decided, raised
from tests.support.factories import PASSWORD, StoreFactory, UserFactory, member
from tests.support.funding import on
from tests.support.point_of_sale import Caller, PointOfSale
from tests.support.results import bring, file_and_send, line, result
from webhooks.models import Endpoint

Role = Membership.Role


def logged_in(user):
    client = Client()
    response = client.post("/portal/login/", {"username": user.username, "password": PASSWORD})
    assert response.url == "/portal/"
    return client


@pytest.fixture
def owner(store):
    return logged_in(member(store))


def linked_payments(response):
    return re.findall(r"/portal/payments/(pay_\w+)/", response.text)


def secret_in(response):
    return re.search(r"<code>((?:whsec|tk|sk)_.*?)</code>", response.text)[1]


@pytest.mark.parametrize("path", ["", "payments/pay_1/", "webhooks/", "reports/"])
def test_a_stranger_is_sent_to_log_in(client, path):
    assert client.get(f"/portal/{path}").url.startswith("/portal/login/")


def test_every_page_helps_when_it_is_empty_and_an_owner_is_not_staff(owner):
    nobody = logged_in(UserFactory())
    for page in ("", "payments/", "deposits/", "disputes/", "terminals/", "webhooks/"):
        assert re.search(r"No \w+", owner.get(f"/portal/{page}").text)
        assert "You have no store" in nobody.get(f"/portal/{page}").text
    assert owner.get("/admin/").url.startswith("/admin/login/")


def test_an_owner_pages_through_only_their_own_payments(owner, pos, monkeypatch):
    monkeypatch.setattr(payments, "PAGE_SIZE", 2)
    own = [pos.held()["payment_id"] for _ in range(3)]
    PointOfSale(StoreFactory()).held()

    first = owner.get("/portal/payments/")
    second = owner.get("/portal/payments/" + re.search(r'href="(\?after=\w+)"', first.text)[1])

    assert linked_payments(first) + linked_payments(second) == own[::-1]
    assert linked_payments(owner.get("/portal/")) == own[::-1]


def test_nothing_of_another_store_can_be_seen_or_done(owner, night):
    rival = PointOfSale(StoreFactory())
    sold = rival.sold(1000, "tok_chargeback")
    Caller(issue_key(rival.store)).post("/v1/webhook_endpoints", url="https://rival.example/")
    on(night, 4)
    records = {"payments": sold["payment_id"], "deposits": Deposit.objects.get().pk}
    records |= {"disputes": Dispute.objects.get().pk, "webhooks": Endpoint.objects.get().pk}
    key = rival.terminal.keys.get()

    responses = [
        *(owner.get(f"/portal/{page}/{pk}/") for page, pk in records.items()),
        owner.post(f"/portal/payments/{records['payments']}/", {"do": "refund", "amount": "1"}),
        owner.post(f"/portal/disputes/{records['disputes']}/", {"do": "accept"}),
        owner.post(f"/portal/webhooks/{records['webhooks']}/", {"do": "rotate"}),
        owner.post("/portal/terminals/", {"do": "terminal_key", "id": rival.terminal.id}),
        owner.post("/portal/terminals/", {"do": "api_key", "store": rival.store.id}),
        owner.post("/portal/people/", {"store": rival.store.id, "email": "a@b.example", "role": 3}),
    ]
    owner.post("/portal/terminals/", {"do": "revoke", "id": key.id})

    assert {response.status_code for response in responses} == {404}
    assert not owner.get(f"/portal/reports/?name=fdr&store={rival.store.id}").streaming
    assert ApiKey.objects.get(pk=key.pk).revoked_at is None


def test_a_chains_manager_sees_all_its_stores_and_may_choose_one(pos, store):
    sibling = PointOfSale(StoreFactory(organisation=store.organisation))
    sales = [each.sold()["payment_id"] for each in (pos, sibling, PointOfSale(StoreFactory()))]
    user = UserFactory()
    Membership.objects.create(user=user, organisation=store.organisation, role=Role.MANAGER)
    manager = logged_in(user)

    assert linked_payments(manager.get("/portal/")) == sales[1::-1]
    assert (
        linked_payments(manager.post("/portal/store/", {"store": store.id}, follow=True))
        == sales[:1]
    )


@pytest.mark.parametrize(
    ("role", "statuses"),
    [(Role.READ_ONLY, [403, 404]), (Role.MANAGER, [302, 404]), (Role.OWNER, [302, 200])],
)
def test_each_role_may_do_only_its_share(pos, store, role, statuses):
    user, path = (
        logged_in(member(store, role=role)),
        f"/portal/payments/{pos.sold()['payment_id']}/",
    )

    refund = user.post(path, {"do": "refund", "amount": "1"})
    key = user.post("/portal/terminals/", {"do": "api_key", "store": store.id})

    assert [refund.status_code, key.status_code] == statuses


def test_a_refund_that_is_clicked_twice_happens_once(owner, pos, banks):
    path = f"/portal/payments/{pos.sold(475)['payment_id']}/"
    for _ in range(2):
        owner.post(path, {"do": "refund", "amount": "1,50", "once": "same"})

    assert banks.books()["refunded"] == 150
    assert "At most $3.25" in owner.post(path, {"do": "refund", "amount": "4"}, follow=True).text
    assert (
        "Type an amount" in owner.post(path, {"do": "refund", "amount": "1.234"}, follow=True).text
    )


def test_search_finds_a_payment_by_whatever_is_in_hand(owner, pos, clock):
    pos.sold(900, "tok_mastercard")
    clock.advance(days=1)
    sold = pos.sold(475, tip=100, reference="table 4")
    refund_id = pos.refund(sold, 1).json()["refund_id"]
    terms = [
        "$5.75",
        "5,75",
        "2026-06-03",
        "table 4",
        sold["card"]["last4"],
        sold["hold_id"],
        refund_id,
    ]

    for term in [*terms, sold["payment_id"], sold["receipt"]["approval_code"]]:
        assert linked_payments(owner.get("/portal/payments/", {"q": term})) == [
            sold["payment_id"]
        ], term
    assert "4111" not in owner.get("/portal/payments/", {"q": "4111111111111111"}).text


def test_a_payments_page_shows_text_as_text_and_time_in_the_stores_zone(owner, pos):
    sold = pos.sold(475, tip=100, reference="<script>")
    pos.refund(sold, 50)

    for page in ("", "receipt/"):
        text = owner.get(f"/portal/payments/{sold['payment_id']}/{page}").text
        assert all(each in text for each in ("$5.75", "$0.50", "&lt;script&gt;", "12:00 PDT"))


@pytest.mark.parametrize(
    ("currency", "amount", "shown"), [("JPY", 500, "¥500"), ("KWD", 1250, "KWD1.250")]
)
def test_money_is_shown_in_its_currency(store, currency, amount, shown):
    pos = PointOfSale(StoreFactory(currency=currency))
    pos.sold(amount)

    assert f">{shown}<" in logged_in(member(pos.store)).get("/portal/").text


def test_a_deposit_explains_itself_and_a_dispute_is_won_with_a_file(owner, pos, night):
    pos.sold(2000)
    pos.sold(500, "tok_chargeback")
    on(night, 4)
    deposit = owner.get(f"/portal/deposits/{Deposit.objects.get().pk}/").text
    assert re.findall(r'amount">(-?\$[\d.]+)', deposit) == ["$25.00", "-$1.10", "-$5.00", "$18.90"]

    def contest(content):
        answer = {
            "do": "contest",
            "text": "Signed.",
            "files": SimpleUploadedFile("slip.pdf", content),
        }
        return owner.post(f"/portal/disputes/{Dispute.objects.get().pk}/", answer, follow=True).text

    assert "must be PDF, PNG or JPEG" in contest(b"<html>")
    assert "evidence_1.pdf" in contest(b"%PDF-1.7")
    night.funds()
    assert Dispute.objects.get().state == "won"


def test_an_owner_adds_a_terminal_sees_its_key_once_and_revokes_it(owner, store):
    key = secret_in(owner.post("/portal/terminals/", {"store": store.id, "name": "Patio"}))
    assert Caller(key).get("/v1/me").json()["terminal_name"] == "Patio"
    assert key not in owner.get("/portal/terminals/").text

    owner.post("/portal/terminals/", {"do": "revoke", "id": ApiKey.objects.get().id})

    assert Caller(key).get("/v1/me").status_code == 401


def test_an_invited_person_chooses_a_password_and_can_reset_it(owner, store):
    owner.post("/portal/people/", {"store": store.id, "email": "New@Shop.example", "role": 1})
    newcomer = Client()

    for password in ("first long password", "second long password"):
        form = newcomer.get(re.search(r"http://\S+", mail.outbox[-1].body)[0]).url
        newcomer.post(form, {"new_password1": password, "new_password2": password})
        login = {"username": "new@shop.example", "password": password}
        assert newcomer.post("/portal/login/", login).url == "/portal/"
        newcomer.post("/portal/reset/", {"email": "new@shop.example"})

    assert store.name in newcomer.get("/portal/").text


def test_an_endpoints_secret_is_shown_once_and_a_private_address_is_refused(owner, store):
    def add(url):
        return owner.post("/portal/webhooks/", {"store": store.id, "url": url}, follow=True)

    assert "is private" in add("http://10.0.0.1/").text
    secret, endpoint = secret_in(add("https://shop.example/")), Endpoint.objects.get()

    assert secret == endpoint.secret
    assert secret not in owner.get(f"/portal/webhooks/{endpoint.id}/").text
    removed = owner.post(f"/portal/webhooks/{endpoint.id}/", {"do": "remove"}, follow=True)
    assert "shop.example" not in removed.text


def test_an_owner_sees_that_a_sale_or_a_refund_was_posted_short(owner, pos, clock):
    sold = pos.sold(1000)
    refund = pos.refund(sold, 500).json()
    bring(result(file_and_send(clock).id, line(sold, 900), line(refund, 480)))
    accept_amount(raised("amount_mismatch", subject_id=refund["refund_id"]), decided())

    page = owner.get(f"/portal/payments/{sold['payment_id']}/").text

    assert re.search(r"has paid \D*1\.00\D* less", page)
    assert re.search(r"Posted \D*0\.20\D* short", page)
    assert re.search(r"posted \D*1\.00\D* short", owner.get("/portal/payments/").text)
