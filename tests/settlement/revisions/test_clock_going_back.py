"""What came after what is never read from the clock, which may go back."""

from importlib import import_module
from io import BytesIO

import pytest
import ulid
from django.core.files.storage import default_storage

from core.db.sql import execute
from core.files.storage import fetched, store_once
from core.refusals import Refusal
from payments.models import Payment
from settlement.batches import claims, planner
from settlement.delivery import restores
from settlement.exceptions import resolutions
from settlement.models import Part
from tests.support.books import guards_off
from tests.support.decisions import decided, raised, resolved, reverse, write_off
from tests.support.one_sale import funded, kinds
from tests.support.point_of_sale import ok
from tests.support.results import bring, file_and_send, line, result


def states(pos, sold):
    return {each["amount"]: each["state"] for each in pos.read(sold)["refunds"]}


@pytest.mark.sweep
@pytest.mark.parametrize("posted", [[200], []], ids=["short", "written off"])
@pytest.mark.parametrize(("hours_back", "is_upgraded"), [(1, False), (0, True)])
def test_only_a_refund_that_was_given_after_a_loss_is_taken_for_its_replacement(
    pos, sold, clock, posted, hours_back, is_upgraded
):
    refund, part = ok(pos.refund(sold, 500), 201), file_and_send(clock)
    bring(result(part.id, line(sold, 1000), *(line(refund, each) for each in posted)))
    ok(pos.refund(sold, 100), 201)
    clock.advance(hours=-hours_back)
    write_off("amount_mismatch" if posted else "missing_theirs", "merchant_payable")
    clock.advance(hours=-hours_back)
    ok(pos.refund(sold, 300), 201)
    if is_upgraded:
        execute("UPDATE payments_refund SET replaceable_after = NULL")
        migration = import_module("settlement.migrations.0013_failed_and_replaceable_refunds")
        execute(migration.REPLACEABLE_REFUNDS)

    bring(result(part.id, line(refund, 500), sequence=2))

    assert states(pos, sold) == {500: "settled", 100: "succeeded", 300: "failed"}


def test_only_the_last_decision_on_a_line_can_be_reversed(pos, sold, clock):
    bring(result(file_and_send(clock).id))
    resolutions.send_line_again(first := raised("missing_theirs"), decided())
    part = file_and_send(clock)
    clock.advance(days=-2)
    bring(result(part.id, line(sold, 1000, "rejected")))
    last = raised("rejected")
    write_off("rejected")
    for each in (first, last):
        each.refresh_from_db()

    with pytest.raises(Refusal, match="no longer stands"):
        reverse(first)
    reverse(last)

    assert (pos.read(sold)["state"], funded()) == ("settling", 0)


def test_a_reversal_puts_back_the_copy_that_was_last_to_retire(sold, clock):
    bring(result(file_and_send(clock).id))
    resolutions.send_line_again(raised("missing_theirs"), decided())
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 1000, "rejected")))
    clock.advance(days=-2)
    resolutions.send_line_again(raised("rejected"), decided())

    reverse(resolved("rejected"))

    assert Payment.objects.get().batch_part_id == part.id


def forget_the_night():
    """As a restore to before it does."""
    with guards_off():
        for table in ("line", "part", "manifest", "filing", "batch"):
            execute(f"DELETE FROM settlement_{table}")
        execute("UPDATE payments_payment SET batch_part_id = NULL, state = 'captured'")


def test_a_sale_in_two_forgotten_files_belongs_to_the_one_that_was_made_last(
    sold, clock, monkeypatch
):
    monkeypatch.setattr(
        ulid.default_generator, "clock", lambda: int(clock.now().timestamp() * 1000)
    )
    clock.advance(days=1)
    first = file_and_send(clock)
    acquirer = first.batch.acquirer
    with guards_off():  # The bank has refused it, and staff have withdrawn it.
        execute("UPDATE settlement_line SET status = 'retired', retired_at = now()")
        execute("UPDATE payments_payment SET batch_part_id = NULL, state = 'captured'")
    clock.advance(days=-2)
    file_and_send(clock)
    last = Part.objects.exclude(pk=first.pk).get()
    forget_the_night()

    restores.rebuild_parts(acquirer, now=clock.now())

    assert Payment.objects.get().batch_part_id == last.id


@pytest.mark.parametrize("has_a_new_id", [False, True])
def test_a_part_that_repeats_a_forgotten_file_is_withdrawn_even_if_its_id_is_older(
    sold, clock, monkeypatch, has_a_new_id
):
    forgotten = file_and_send(clock)
    acquirer = forgotten.batch.acquirer
    forget_the_night()
    if has_a_new_id:  # The sale was lost too, and its reader has repeated it.
        with fetched(forgotten.path) as file:
            text = file.read().decode().replace(sold["payment_id"], f"pay_{0:026}")
        default_storage.delete(forgotten.path)
        store_once(forgotten.path, BytesIO(text.encode()))
    monkeypatch.setattr(claims, "new_id_after", lambda prefix, last: f"{prefix}_{0:026}")
    planner.plan(now=clock.now())
    claims.claim_next_part(now=clock.now())

    restores.rebuild_parts(acquirer, now=clock.now())

    assert list(Part.objects.order_by("pk").values_list("state", flat=True)) == [
        "withdrawn",
        "submitted",
    ]
    assert (Payment.objects.get().batch_part_id, kinds()) == (forgotten.id, [])
