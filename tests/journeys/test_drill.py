import json
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from django.conf import settings

from sandbox.drill import script
from sandbox.drill.checkouts import DECK
from tests.support.processes import Till

pytestmark = pytest.mark.xdist_group("whole stack")  # One at a time.

# Each takes one guard out of a copy of the source: the file, the text, and what replaces it.
SABOTAGE = {
    "a timeout is taken for proof that nothing was sent": (
        "acquirers/http.py",
        'return Unknown("no_answer")',
        'return NotSent("no_answer")',
        "orphan_holds",
    ),
    "a resend has a new bank key": (
        "payments/attempts.py",
        "key=attempt.bank_key,",
        'key=attempt.bank_key + (str(attempt.sends) if attempt.type == "refund" else ""),',
        "double_charges",
    ),
    "a capture is not filed if it has a refund": (
        "payments/filing.py",
        "business_date__isnull=False, batch_part_id=None",
        "business_date__isnull=False, batch_part_id=None, amount_refunded=0",
        "lost_sales",
    ),
}
# These harm only checkouts. To save time, each shares the drill of one of the above.
CHECKOUT_SABOTAGE = {
    # A cancel that has lost to the tap is called a success, and the approval is not reversed.
    "a capture is not filed if it has a refund": (
        "payments/releases.py",
        "    return proceed(step)\n\n\ndef close",
        "    return close(step) if hold.reader else proceed(step)\n\n\ndef close",
        "orphan_holds",
    ),
    # An automatic checkout is captured without its tip.
    "a timeout is taken for proof that nothing was sent": (
        "payments/checkouts.py",
        "total=approved.amount, tip=tip)",
        "total=approved.amount - tip, tip=0)",
        "other_faults",
    ),
}


def write(*, seed, taps):
    return script.write(seed=seed, taps=taps, stores=5, lanes=4)


def test_a_short_drill_deals_every_kind_of_checkout_to_both_acquirers():
    def kind(checkout):
        card = checkout.token.partition("__")[0]
        return checkout.clerk, checkout.customer, card, checkout.late_failure

    dealt = [checkout for _, checkout in write(seed=7, taps=300).checkouts]

    for acquirer in (0, 1):
        kinds = Counter(kind(each) for each in dealt if each.lane % 2 == acquirer)
        assert kinds == Counter(map(kind, DECK))
    assert len({(each.lane, each.amount) for each in dealt}) == len(dealt)


def test_the_seed_fixes_the_script():
    first, again, other = (write(seed=seed, taps=2000) for seed in (1, 1, 2))

    assert first == again != other
    assert sum(kind in script.KILLS for _, kind in first.faults) >= 20


@pytest.mark.slow
def test_a_short_drill_finds_nothing_wrong(tmp_path):
    result = Till(tmp_path / "unused").run("drill", "--seed=1", "--taps=300", "--json")

    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"], report["taps"]) == (0, True, 300), result.stderr
    assert report["kills"] >= 8
    assert report["checkouts"] == 2 * len(DECK)
    assert min(report[each] for each in ("kills_while_paying", "taps_undone", "late_failures")) > 0
    assert not (tmp_path / "unused").exists()


@pytest.mark.slow
@pytest.mark.parametrize("sabotage", SABOTAGE)
def test_the_drill_fails_when_a_guard_is_removed(tmp_path, sabotage):
    planted = {r"\d+": SABOTAGE[sabotage]}  # By how the names of the harmed cards end.
    if sabotage in CHECKOUT_SABOTAGE:
        planted[r"checkout_\d+"] = CHECKOUT_SABOTAGE[sabotage]
    source = shutil.copytree(
        settings.BASE_DIR, tmp_path / "till", ignore=shutil.ignore_patterns(".*")
    )
    for name, guard, replacement, _ in planted.values():
        text = (source / name).read_text()
        assert text.count(guard) == 1
        (source / name).write_text(text.replace(guard, replacement))

    result = subprocess.run(
        [sys.executable, "-P", "-m", "stack", "drill", "--seed=10", "--taps=200", "--json"],
        env=Till(tmp_path / "unused", PYTHONPATH=str(source)).environment,
        capture_output=True,
        text=True,
    )

    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"]) == (1, False)
    for card, (*_, symptom) in planted.items():
        assert report[symptom] > 0
        assert re.search(rf"^{symptom}: \w+__{card} ", result.stderr, re.MULTILINE), result.stderr
