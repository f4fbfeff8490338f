"""Guards to take out of a copy of the source, and how the drill must then name the harm."""

from typing import NamedTuple


class Sabotage(NamedTuple):
    file: str
    guard: str
    replacement: str
    symptom: str
    """The start of a line of standard error, which no other sabotage of its drill causes."""
    second_guard: str | None = None
    """A condition in the same file that would prevent the harm by itself, and is made false."""


AT_THE_COUNTER = {
    "a timeout is taken for proof that nothing was sent": Sabotage(
        "acquirers/connectors/http.py",
        'return Unknown("no_answer")',
        'return NotSent("no_answer")',
        r"orphan_holds: \w+__\d+ ",
    ),
    "an automatic checkout is captured without its tip": Sabotage(
        "payments/checkouts.py",
        "take(step, total=approved.amount, tip=tip)",
        "take(step, total=approved.amount - tip, tip=0)",
        r"other_faults: \w+__checkout_\d+ .* 'tip': 0",
    ),
    "a body that was cut off is acted on": Sabotage(
        "core/api/bodies.py",
        "if _copy(stream, body, length) < length:",
        "if _copy(stream, body, length) < 0:",
        r"double_charges: \w+__\d+ .*idempotency_key_reused",
    ),
    "a request outwaits a stalled database": Sabotage(
        "core/db/timeouts.py",
        "return _for_request(settings.CALL_DEADLINE, allows_long_statements=False)",
        "return Timeouts(silence=timedelta(hours=1), allows_long_statements=False)",
        r"double_charges: tok_visa__stall_\d+ ",
    ),
}
# Parts keep the guards that they share with payout files, as a stuck night would have no paydays.
ON_PAYDAYS = {
    "a file has its name before it is whole": Sabotage(
        "core/files/storage.py",
        'NamedTemporaryFile(dir=path.parent, prefix=".") as scratch:\n',
        'NamedTemporaryFile(dir=path.parent, prefix=".") as scratch:\n'
        '            if name.startswith("payouts"):\n'
        '                with path.open("xb") as file:\n'
        "                    return file.writelines(content.chunks()) or name\n",
        r"other_faults: unknown_file: payouts",
    ),
    "an upload that has vanished is made again": Sabotage(
        "settlement/delivery/transmission.py",
        'departures.await_receipt(file, "Its upload is gone',
        'departures.take_as_unsent(file) if file.pk.startswith("pof") else '
        'departures.await_receipt(file, "Its upload is gone',
        r"wrong_payouts: \S+ was paid \d+ times",
        second_guard="_has_arrived_before(file, transport, now)",
    ),
    "a payout's return is ignored": Sabotage(
        "funding/payouts/returns.py",
        "if not withdrawals.take_back(payout, code, now=now):",
        "if payout:",
        r"wrong_payouts: \S+ came back",
    ),
    "a brake does not hold a file that is made": Sabotage(
        "funding/models/payout.py",
        "for reason, applies in brakes().items():",
        "for reason, applies in ():",
        r"wrong_payouts: \S+ was paid although a brake held it",
    ),
    "a file that may have left can be withdrawn": Sabotage(
        "settlement/delivery/interventions.py",
        "if file.may_have_left and not (is_refused or bank_agrees):",
        'if file.may_have_left and not (is_refused or bank_agrees or file.pk.startswith("pof")):',
        r"wrong_payouts: \S+ was paid, but Till has taken it back",
    ),
}
IN_THE_NIGHT = {
    "a resend has a new bank key": Sabotage(
        "payments/engine/attempts.py",
        "key=attempt.bank_key,",
        'key=attempt.bank_key + (str(attempt.sends) if attempt.type == "refund" else ""),',
        r"double_charges: tok_troubled__refunded_then_disputed_\d+ ",
    ),
    "a cancel that has lost to the tap is called a success": Sabotage(
        "payments/releases.py",
        "    return proceed(step)\n\n\ndef close",
        "    return close(step) if hold.reader else proceed(step)\n\n\ndef close",
        r"orphan_holds: \w+__checkout_\d+ ",
    ),
    "a capture is not filed if it has a refund": Sabotage(
        "payments/clearing/filing.py",
        "business_date__isnull=False, batch_part_id=None",
        "business_date__isnull=False, batch_part_id=None, amount_refunded=0",
        r"lost_sales: \w+__\d+ ",
    ),
    "a rejection of a settled sale is ignored": Sabotage(
        "settlement/revisions/later_answers.py",
        "if _is_a_second_posting(answer, line, result):",
        "if line.amount_posted:",
        r"double_charges: tok_troubled__rejected_for_good_\d+ ",
    ),
    "a write-off outlasts a late posting": Sabotage(
        "settlement/revisions/later_answers.py",
        "if line.status == Line.Status.WRITTEN_OFF:",
        "if False:",
        r"lost_sales: tok_settle_missing__posted_late_\d+ ",
    ),
    "a refund may exceed what the bank posted": Sabotage(
        "payments/clearing/filing.py",
        ".update(amount_unposted=amount)",
        ".update(amount_unposted=0)",
        r"double_charges: tok_settle_short__short_and_misjudged_\d+ ",
    ),
    "a refund and a chargeback of the same money pass unnoticed": Sabotage(
        "disputes/review/double_credits.py",
        "if not (is_excessive and sale.amount_refunded):",
        "if True:",
        r"other_faults: tok_troubled__\w+ waited in vain for an exception for the double credit",
    ),
    "funding finds its journals by a window of time": Sabotage(
        "funding/deposits/deposit_items.py",
        "        queued = list(waiting.",
        "        newest = Journal.objects.exclude(deposit_item=None).order_by('posted_at').last()\n"
        "        if newest:\n"
        "            since = newest.posted_at - __import__('datetime').timedelta(hours=1)\n"
        "            waiting = waiting.filter(journal__posted_at__gte=since)\n"
        "        queued = list(waiting.",
        r"wrong_balances: store_(amsterdam_7|portland_2) got ",
    ),
}
# A drill is dear, so sabotages that do not hide each other share one.
DRILLS = {
    "at the counter and on paydays": AT_THE_COUNTER | ON_PAYDAYS,
    "in the night": IN_THE_NIGHT,
}


def plant(sabotage, source):
    file = source / sabotage.file
    text = file.read_text().replace(sabotage.guard, sabotage.replacement)
    if sabotage.second_guard:
        assert text.count(sabotage.second_guard) == 1
        text = text.replace(sabotage.second_guard, "False")
    file.write_text(text)
