"""What was revoked, replaced or paused in the gap stays so."""

import pytest
from django.contrib.auth.models import Group
from django.core.management import CommandError

from core import witness
from funding.payouts import bank_accounts
from merchants.access import keys, people
from merchants.models import ApiKey, Membership, Merchant
from tests.support.books import failed_checks, open_exceptions
from tests.support.factories import StoreFactory, UserFactory
from tests.support.funding import on, open_account
from tests.support.point_of_sale import PointOfSale
from tests.support.restores import close, look, resume, start

pytestmark = pytest.mark.slow


def invite(email, store, role):
    people.invite(email, store, role=role, by="ops", site_url="http://testserver")


def test_access_that_was_taken_away_in_the_gap_is_gone_before_the_first_request(pos, disk, clock):
    second, third = PointOfSale(pos.store), PointOfSale(pos.store)
    for name in ("left", "demoted", "stayed"):
        invite(f"{name}@shop.example", pos.store, Membership.Role.OWNER)
    with disk.forgetting():
        keys.revoke_key(ApiKey.objects.get(terminal=pos.terminal), now=clock.now())
        keys.revoke_terminal(second.terminal, now=clock.now())
        people.remove(Membership.objects.get(user__username="left@shop.example"), by="ops")
        invite("demoted@shop.example", pos.store, Membership.Role.READ_ONLY)

    start()

    assert [each.hold().status_code for each in (pos, second, third)] == [401, 401, 201]
    assert dict(Membership.objects.values_list("user__username", "role")) == {
        "demoted@shop.example": Membership.Role.READ_ONLY,
        "stayed@shop.example": Membership.Role.OWNER,
    }


def test_a_staff_role_that_was_taken_away_in_the_gap_stays_so(client, banks, clock, disk):
    clerk = UserFactory(is_staff=True, is_superuser=True)
    clerk.groups.set(Group.objects.filter(name__in=["Finance", "Support"]))
    client.force_login(UserFactory(is_staff=True, is_superuser=True))
    with disk.forgetting():
        kept = {"username": clerk.username, "is_active": "on", "is_staff": "on"}
        kept |= {"groups": Group.objects.get(name="Support").pk}
        kept |= {"memberships-TOTAL_FORMS": 0, "memberships-INITIAL_FORMS": 0}
        assert client.post(f"/admin/merchants/user/{clerk.pk}/change/", kept).status_code == 302

    start()

    clerk.refresh_from_db()
    assert (clerk.is_staff, clerk.is_superuser) == (True, False)
    assert [each.name for each in clerk.groups.all()] == ["Support"]


def test_of_a_suspension_the_last_word_counts_and_none_is_lifted_by_a_file(banks, clock, disk):
    suspended, pardoned, still = (StoreFactory() for _ in range(3))
    Merchant.objects.filter(pk=still.pk).update(status="suspended")
    with disk.forgetting():
        for store in (suspended, pardoned):
            witness.note(witness.Kind.STORE_SUSPENDED, store.pk)
        for store in (pardoned, still):
            witness.note(witness.Kind.STORE_SUSPENDED, store.pk, is_lifted=True)

    start()

    assert Merchant.objects.get(status="active") == pardoned


def test_a_key_is_revoked_even_while_the_files_cannot_be_stored(pos, disk, clock, monkeypatch):
    def refuse(name, file):
        raise OSError("The disk is full.")

    with disk.forgetting():
        with monkeypatch.context() as full:
            full.setattr(witness, "store_once", refuse)
            keys.revoke_key(ApiKey.objects.get(), now=clock.now())
        assert pos.hold().status_code == 401
        look()

    start()

    assert pos.hold().status_code == 401


@pytest.mark.parametrize("is_entered_again", [False, True])
def test_no_payout_goes_to_an_account_that_was_replaced_in_the_gap(
    pos, banks, night, disk, clock, is_entered_again
):
    on(night, 2)
    open_account(banks, pos.store)
    pos.sold(10_000)
    with disk.forgetting():
        open_account(banks, pos.store, number="55550000")

    with pytest.raises(CommandError, match="lost_in_restore"):
        resume()
    if is_entered_again:
        open_account(banks, pos.store, number="55550000")
    else:
        close("lost_in_restore")
    resume()
    on(night, 3), on(night, 4)

    assert banks.payouts() == [9770] * is_entered_again
    assert (open_exceptions(), failed_checks()) == ([], set())


def test_payouts_that_were_paused_in_the_gap_stay_paused(pos, banks, night, disk, clock):
    on(night, 2)
    account = open_account(banks, pos.store)
    pos.sold(10_000)
    with disk.forgetting():
        bank_accounts.pause(account, "Fraud.", now=clock.now())

    resume()
    on(night, 3), on(night, 4)

    assert banks.payouts() == []
