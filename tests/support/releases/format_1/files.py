"""Files at every stage of their way to a bank, as a worker that dies there leaves them."""

from contextlib import nullcontext, suppress
from io import BytesIO
from unittest.mock import patch

from django.test import override_settings

from acquirers.models import Acquirer
from core.storage import fetched
from format_1.funding import reach_funding_day, store_with_account
from format_1.trading import (
    Register,
    by_staff,
    make_parts,
    part_of,
    result_for,
    send_parts,
    settle,
)
from funding import payouts
from funding.models import Payout, PayoutBank, PayoutFile
from settlement import applying, interventions, receiving, sending
from settlement.models import Channel
from settlement.transports import sftp


class Died(Exception):
    pass


def dying(owner, name, *, after=False):
    real = getattr(owner, name)

    def die(*arguments):
        if after:
            real(*arguments)
        raise Died

    return patch.object(owner, name, die)


DEATHS = {
    "unwritten": dying(sending, "_store"),
    "stored": dying(sending, "_submit"),
    "uploading": dying(sftp.SftpTransport, "stage", after=True),
    "staged": dying(sftp.SftpTransport, "deliver"),
    "renamed": dying(sftp.SftpTransport, "deliver", after=True),
    "submitted": dying(sftp.SftpTransport, "receipt"),
    "received": nullcontext(),
    "delivered_by_hand": dying(sending, "_submit"),
}
# A payout bank with no SFTP leaves each file for a person to download.
BY_DOWNLOAD = ("unwritten_for_download", "downloaded", "downloaded_and_delivered")


def leave_parts(clock):
    """Gives each stage's part, and the card of its one sale."""
    register = Register.of_new_store("parts", acquirer="summit")
    sales = {stage: register.sell() for stage in DEATHS}
    with override_settings(PART_MAX_LINES=1):
        make_parts(clock)
    channel = Channel.objects.get(pk="summit")
    for stage, sold in sales.items():
        send_until(stage, part_of(sold), sending._send_to_acquirer, channel, clock)
    return {
        stage: {"id": part_of(sold).id, "card": register.cards[sold]}
        for stage, sold in sales.items()
    }


def leave_payout_files(clock):
    """Gives each stage's file, and the reference of its one payout."""
    registers = {stage: store_with_account(stage) for stage in DEATHS}
    registers |= {stage: store_with_account(stage, currency="EUR") for stage in BY_DOWNLOAD}
    PayoutBank.objects.filter(pk="EUR").update(sftp_url="")
    for register in registers.values():
        register.sell()
    settle(clock)
    with patch.object(payouts, "PAYOUTS_PER_FILE", 1):
        reach_funding_day(clock)
        for _ in registers:
            payouts.make_files(now=clock.now)
    made = {stage: Payout.objects.get(merchant=each.store) for stage, each in registers.items()}

    for stage in DEATHS:
        send_until(stage, made[stage].file, payouts._send, made[stage].file.bank, clock)
    for stage in ("downloaded", "downloaded_and_delivered"):
        payouts._send(made[stage].file, clock.now)
    delivered = PayoutFile.objects.get(pk=made["downloaded_and_delivered"].file_id)
    interventions.mark_delivered(delivered, by_staff())
    return {
        stage: {"id": each.file_id, "reference": each.reference} for stage, each in made.items()
    }


def send_until(stage, file, send, access, clock):
    with DEATHS[stage], suppress(Died):
        send(file, clock.now)
    if stage == "received":  # The bank has its receipt ready by the next visit.
        send(file, clock.now)
    if stage == "delivered_by_hand":
        with fetched(file.path) as content, sftp.connect(access) as bank:
            bank.client.putfo(content, "incoming/.by_hand")
            bank.client.rename("incoming/.by_hand", f"incoming/{file.pk}.{file.format}")
        interventions.mark_delivered(file, by_staff())


def leave_a_result_half_applied(clock):
    """Gives the ids of its four sales, of which two have settled."""
    register = Register.of_new_store("half_applied")
    sales = [register.sell() for _ in range(4)]
    send_parts(clock)
    file = BytesIO(result_for(part_of(sales[0])).encode())
    harbor = Acquirer.objects.get(pk="harbor")
    result = receiving.receive_result(harbor, "half.csv", file, now=clock.now)
    chunks = applying._chunks

    def first_chunk(*arguments):
        yield next(chunks(*arguments))
        raise Died

    with (
        override_settings(RESULT_CHUNK_LINES=2),
        patch.object(applying, "_chunks", first_chunk),
        suppress(Died),
    ):
        applying.apply(result, clock.now)
    return sales
