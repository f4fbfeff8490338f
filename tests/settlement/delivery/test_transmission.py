from datetime import date, datetime, time
from io import BytesIO
from pathlib import Path
from unittest.mock import patch
from zoneinfo import ZoneInfo

import asyncssh
import pytest
from django.core.files.storage import default_storage

from core.refusals import Refusal
from payments.models import Payment
from sandbox.bank import clearing
from sandbox.bank.sftp import Door
from settlement.delivery import interventions, transmission
from settlement.models import Channel, Manifest, Part
from settlement.transports.http import HttpTransport
from settlement.transports.protocol import Receipt, TransportError, parse_receipt
from settlement.transports.sftp import SftpTransport
from tests.support.books import failed_checks, open_exceptions
from tests.support.factories import StoreFactory, UserFactory
from tests.support.faults import at
from tests.support.point_of_sale import PointOfSale
from tests.support.results import bring, file_and_send, line, result
from worklist.exceptions import Decision

PACIFIC = ZoneInfo("America/Los_Angeles")


def seller(acquirer="harbor", **store):
    return PointOfSale(StoreFactory(with_route__primary_id=acquirer, **store))


def stored(file):
    return default_storage.open(file.path).read().decode()


def decided(night):
    return Decision(by="ops", reason="Rang the bank.", now=night.clock.now())


def test_a_fixed_width_part_and_its_manifest_have_the_documented_columns(night):
    pos = seller("summit", id="store_1")
    sold = pos.sold(475, tip=50)
    night.passes()

    part, manifest, reference = (
        Part.objects.get(),
        Manifest.objects.get(),
        Payment.objects.get().provider_ref,
    )
    totals = "000000001" + "525".zfill(18) + "0" * 27
    assert stored(part).splitlines() == [
        f"H{part.id:32}{part.batch_id:32}20260602USD00000000001",
        f"S{sold['payment_id']:32}{'store_1':64}{reference:64}00000000052500000000005020260602",
        f"T{totals}",
    ]
    assert stored(manifest) == f"M{manifest.id:32}{part.batch_id:32}20260602USD000001{totals}\n"
    assert pos.read(sold)["state"] == "settled"


def test_the_manifest_counts_the_parts_of_all_shards(night):
    for shard in range(3):
        pos = seller(shard=shard)
        pos.refund(pos.sold(500), 100)
    night.passes()

    manifest = Manifest.objects.get()
    assert manifest.path == "harbor/2026-06-02/manifest_USD_1.csv"
    assert stored(manifest).endswith(",2026-06-02,USD,3,3,1500,3,300\n")
    assert manifest.state == "ack_receipt"


def test_a_batch_closes_before_the_acquirers_cut_off_without_the_stores_still_open(night, clock):
    Channel.objects.create(acquirer_id="harbor", cutoff=time(21), time_zone=PACIFIC)
    for zone in ("America/New_York", "America/Los_Angeles"):
        seller(time_zone=zone).sold()

    manifests = []
    for moment in (time(19, 1), time(20, 31), time(22, 1)):
        clock.set(datetime.combine(date(2026, 6, 2), moment, PACIFIC))
        night.work()
        manifests.append(Manifest.objects.count())

    assert manifests == [0, 1, 2]
    assert set(Payment.objects.values_list("business_date__day", "state")) == {(2, "settled")}


def test_sftp_sends_nothing_to_a_server_with_another_host_key(night, banks):
    other = asyncssh.generate_private_key("ssh-ed25519").export_public_key().decode()
    Channel.objects.update(sftp_host_key=other)
    seller("summit").sold()

    with patch.object(Door, "validate_password") as asked:
        night.passes()

    assert "Bad host key" in Part.objects.get().last_error
    assert not asked.called


def test_sftp_logs_in_with_a_private_key(night):
    key = asyncssh.generate_private_key("ssh-ed25519")
    Channel.objects.update(sftp_secret=key.export_private_key().decode().strip())
    seller("summit").sold()

    with (
        patch.object(Door, "public_key_auth_supported", lambda _: True),
        patch.object(
            Door,
            "validate_public_key",
            lambda _, name, offered: offered.public_data == key.public_data,
        ),
    ):
        night.passes()

    assert Part.objects.get().state == "result_applied"


def test_an_upload_that_vanishes_from_sftp_waits_for_a_person(night, banks):
    seller("summit").sold(100)

    def purge():
        [upload] = (banks.banks_folder / "summit/incoming").iterdir()
        assert upload.name.startswith(".")
        upload.unlink()

    with at(SftpTransport, "stage", after=purge):
        night.passes()
    night.passes()
    assert (Part.objects.get().state, banks.books()) == ("submitted", {"captured": 100})

    interventions.send_again(Part.objects.get(), decided(night))
    night.work()

    assert (Part.objects.get().state, banks.books()["filed_sales"]) == ("result_applied", 100)


def test_a_part_that_is_uploaded_by_hand_advances_and_is_not_sent_again(client, night, banks):
    pos = seller("summit")
    sold = pos.sold(100)
    banks.set("summit", mode="down")
    night.passes()
    part = Part.objects.get()
    client.force_login(UserFactory(is_staff=True, is_superuser=True))

    def act(action, **answers):
        chosen = {"action": action, "_selected_action": part.id}
        return client.post("/admin/settlement/part/", chosen | answers)

    download = act("download")
    (banks.banks_folder / "by_hand").write_bytes(download.getvalue())
    (banks.banks_folder / "by_hand").rename(
        banks.banks_folder / "summit/incoming" / download.filename
    )
    act("mark_delivered", confirmed=1, reason="Uploaded in the bank's portal.")
    banks.set("summit", mode="up")
    night.passes()

    assert (pos.read(sold)["state"], banks.books()["filed_sales"]) == ("settled", 100)


@pytest.mark.slow
@pytest.mark.parametrize("acquirer", ["harbor", "summit"])
@pytest.mark.parametrize(
    ("cause", "kind"),
    [("out_of_balance",) * 2, ("count_mismatch",) * 2, ("merchant_unknown", "file_refused")],
)
def test_a_refused_part_waits_for_a_person_and_blocks_no_other(night, banks, acquirer, cause, kind):
    for shard in range(2):
        seller(acquirer, shard=shard).sold(100)

    def refuse():
        raise clearing.Refused(cause, "No.")

    with at(clearing, "_compare", before=refuse):
        night.passes()
    night.passes()
    part = Part.objects.get(answered_at=None)
    assert (open_exceptions(), banks.books()["filed_sales"]) == ([(kind, part.id)], 100)
    assert not Manifest.objects.exists()

    with pytest.raises(Refusal, match="only be withdrawn"):
        interventions.send_again(part, decided(night))
    interventions.withdraw(part, decided(night))
    night.work()

    assert (open_exceptions(), banks.books()["filed_sales"]) == ([], 200)
    assert list(Manifest.objects.values_list("parts_count", "state")) == [(1, "ack_receipt")] * 2
    assert not failed_checks()


@pytest.mark.parametrize(
    ("vouched", "state"),
    [
        ({"sha256": None, "totals": [1, 100, 0, 0]}, "ack_receipt"),
        ({"sha256": None, "totals": [1, 101, 0, 0]}, "submitted"),
        ({"sha256": "other", "totals": None}, "submitted"),
    ],
)
def test_a_receipt_counts_only_with_the_same_hash_or_totals(pos, clock, vouched, state):
    pos.sold(100)

    with patch.object(HttpTransport, "receipt", return_value=Receipt(reference="r", **vouched)):
        part = file_and_send(clock)

    assert (part.state, part.stopped_by) == (
        state,
        "receipt_mismatch" if state == "submitted" else None,
    )


@pytest.mark.parametrize("content", [b'{"receipt": "r', b"[" * 5000, b"\xff"], ids=len)
def test_a_receipt_that_cannot_be_read_is_asked_for_again(content):
    with pytest.raises(TransportError, match="cannot be read"):
        parse_receipt(content)


@pytest.mark.parametrize("days_later", [0, 1])
def test_a_stored_file_that_the_database_does_not_know_stops_its_part(
    pos, night, banks, days_later
):
    pos.sold(100)
    night.clock.advance(days=days_later)
    default_storage.save("harbor/2026-06-02/shard_0/part_1.csv", BytesIO(b"from before a restore"))

    night.passes()

    assert (Part.objects.get().stopped_by, banks.books()) == ("unknown_file", {"captured": 100})


def test_a_stored_file_that_has_been_changed_is_never_sent(pos, night, banks):
    pos.sold(100)

    def tamper():
        Path(default_storage.path(Part.objects.get().path)).write_text("other")

    with at(transmission, "store_once", after=tamper):
        night.passes()

    assert (Part.objects.get().stopped_by, banks.books()) == ("file_changed", {"captured": 100})


def test_a_part_that_the_bank_has_begun_to_answer_is_never_sent_or_withdrawn(night, banks):
    pos = seller("summit")
    sales = [pos.sold(100) for _ in range(2)]
    banks.set("summit", mode="down")
    night.passes()
    part = Part.objects.get()

    bring(result(part.id, line(sales[0], 100), status="partial"), "summit")
    banks.set("summit", mode="up")
    night.passes()

    assert (Part.objects.get().state, banks.books()) == ("ack_receipt", {"captured": 200})
    with pytest.raises(Refusal):
        interventions.withdraw(part, decided(night))


def test_a_file_that_was_begun_over_another_transport_waits_for_a_person(night, banks, monkeypatch):
    monkeypatch.setattr(
        HttpTransport, "received_files", lambda self: set()
    )  # It goes down after that.
    seller("summit").sold(100)
    Channel.objects.update(transport="http")
    banks.set("summit", mode="down")
    night.passes()
    Channel.objects.update(transport="sftp")
    banks.set("summit", mode="up")
    night.passes()
    assert Part.objects.get().stopped_by == "transport_changed"

    interventions.send_again(Part.objects.get(), decided(night))
    night.work()

    assert banks.books()["filed_sales"] == 100
