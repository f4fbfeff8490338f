"""Entering and approving the account into which a store is paid."""

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from core.db.sql import execute
from funding.models import BankAccount, Payout
from funding.payouts import bank_accounts
from tests.support.factories import StoreFactory, UserFactory
from tests.support.funding import on


@pytest.mark.parametrize(
    ("currency", "bank_code", "number"),
    [
        ("USD", "110000001", "123456"),
        ("USD", "110000000", "12"),
        ("EUR", "", "DE00512108001245126199"),
        ("EUR", "DEUT\N{EN DASH}DEFF", "DE75512108001245126199"),
    ],
)
def test_bank_details_are_validated(store, currency, bank_code, number):
    details = {"holder": "Shop", "bank_code": bank_code, "number": number}
    account = BankAccount(merchant=StoreFactory(currency=currency), **details)

    with pytest.raises(ValidationError):
        bank_accounts.propose(account, by=UserFactory(), now=timezone.now())


def test_new_bank_details_are_encrypted_and_count_only_once_a_second_person_approves(
    client, owed, night
):
    store = owed().merchant
    first, second = (UserFactory(is_staff=True, is_superuser=True) for _ in range(2))
    details = {"bank_code": "110000000", "number": "5555 0001"}
    client.force_login(first)
    client.post(
        "/admin/funding/bankaccount/add/", {"merchant": store.id, "holder": "New", **details}
    )
    new = BankAccount.objects.get(holder="New")
    on(night, 4)
    assert Payout.objects.get().account != new

    def approve(user, **typed):
        client.force_login(user)
        action = {"action": "approve", "_selected_action": new.id, "confirmed": 1}
        return client.post(
            "/admin/funding/bankaccount/", action | details | typed, follow=True
        ).text

    assert "second person" in approve(first)
    assert "not the details" in approve(second, number="55550002")
    approve(second)

    assert bank_accounts.in_use().get() == new
    stored = execute(
        "SELECT a::text FROM funding_bankaccount a UNION SELECT l::text FROM django_admin_log l"
    )
    assert not any(number in str(stored) for number in ("5555 0001", "55550001"))
