"""Nobody changes where a live acquirer's calls and files go without the staff hearing of it."""

import pytest

from acquirers import settings_changes
from acquirers.models import Acquirer
from merchants.models import User
from settlement.models import Channel
from tests.backoffice.test_forms import filled
from tests.backoffice.test_work import staff
from tests.support.factories import StoreFactory
from worklist.exceptions import Decision, resolve_exceptions
from worklist.models import Alert, WorkException

PAGE = "/admin/acquirers/acquirer/summit/change/"
MOVED = {"url": "https://new.example/"}
MOVED_SFTP = {"channel-0-sftp_url": "sftp://till@new.example/in"}
SECRETS = {"secret": "new-api-key", "channel-0-sftp_secret": "new-password"}


@pytest.fixture
def save(banks, clock):
    Acquirer.objects.filter(pk="summit").update(url="https://old.example/", secret="old-api-key")
    administrator = staff("Administrator")
    User.objects.update(email="staff@example.com")
    return lambda typed, page=PAGE: administrator.post(page, filled(administrator, page) | typed)


def test_a_change_is_kept_with_its_old_values_and_emailed_once(pos, save, clock, mailoutbox):
    pos.sold()
    old_sftp = Channel.objects.get(pk="summit").sftp_url
    assert save({}).status_code == 302
    assert not [each.detail for each in WorkException.objects.all()]

    assert save(MOVED | MOVED_SFTP | SECRETS).status_code == 302

    detail = WorkException.objects.get(kind="acquirer_changed", subject_id="summit").detail
    assert detail.startswith(f"{User.objects.get(is_staff=True).username} changed")
    assert 'URL was "https://old.example/", and is now "https://new.example/"' in detail
    assert f'SFTP URL was "{old_sftp}"' in detail
    assert "secret was replaced" in detail
    assert not [each for each in ("old-api-key", *SECRETS.values()) if each in detail]

    resolve_exceptions(Decision(by="someone quick", reason="r", now=clock.now()))
    for _ in range(3):
        settings_changes.alert_staff(now=clock.now())
    assert [each.body for each in mailoutbox] == [detail]
    assert Alert.objects.get().cleared_at


def test_a_new_acquirer_is_reported_once_till_has_taken_a_payment(pos, save):
    def add(name):
        typed = {"id": name, "name": name, "secret": "new-api-key"} | MOVED
        assert save(typed, "/admin/acquirers/acquirer/add/").status_code == 302

    add("early")
    pos.sold()
    add("late")

    detail = WorkException.objects.get().detail
    assert "added the acquirer late" in detail
    assert "new-api-key" not in detail


def test_a_stored_secret_goes_to_no_new_address(save):
    before = list(Acquirer.objects.values()), list(Channel.objects.values())

    for typed in (MOVED, MOVED_SFTP):
        assert "Enter it again" in save(typed).text

    assert (list(Acquirer.objects.values()), list(Channel.objects.values())) == before


def test_an_account_with_both_kinds_of_funding_cannot_be_changed_to_stripe(save):
    for funding in ("platform", "direct"):
        StoreFactory(funding=funding, with_route__primary_id="summit")

    assert "an acquirer for each kind" in save({"connector": "stripe"}).text
