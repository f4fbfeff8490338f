import json
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from django.conf import settings

from sandbox.drill.day import TRACES
from sandbox.drill.script import sales
from sandbox.drill.script.checkouts import DECK
from sandbox.drill.script.troubles import Trouble
from tests.support.processes import Till
from tests.support.sabotages import DRILLS, plant

pytestmark = pytest.mark.xdist_group("whole stack")  # One at a time.


def write(*, seed, taps):
    return sales.write(seed=seed, taps=taps, stores=5, lanes=4)


def test_a_short_drill_deals_every_kind_of_checkout_to_both_acquirers():
    def kind(checkout):
        card = checkout.token.partition("__")[0]
        return checkout.clerk, checkout.customer, card, checkout.late_failure

    dealt = [checkout for _, checkout in write(seed=7, taps=300).checkouts]

    for acquirer in (0, 1):
        kinds = Counter(kind(each) for each in dealt if each.lane % 2 == acquirer)
        assert kinds == Counter(map(kind, DECK))
    assert len({(each.lane, each.amount) for each in dealt}) == len(dealt)


def test_a_short_drill_has_every_hardship_trouble_and_payday():
    short = write(seed=7, taps=150)

    assert {kind for _, kind in short.hardships} == set(sales.Hardship)
    assert {sale.trouble for _, sale in short.troubled_sales} == set(Trouble)
    assert set(short.paydays) == set(sales.Payday)


def test_each_guard_that_a_sabotage_removes_is_in_the_source_once():
    sabotages = {name: each for drill in DRILLS.values() for name, each in drill.items()}

    found = {
        name: (settings.BASE_DIR / each.file).read_text().count(each.guard)
        for name, each in sabotages.items()
    }

    assert found == dict.fromkeys(sabotages, 1)


def test_the_seed_fixes_the_script():
    first, again, other = (write(seed=seed, taps=2000) for seed in (1, 1, 2))

    assert first == again != other
    assert sum(kind in sales.KILLS for _, kind in first.faults) >= 20


@pytest.mark.slow
def test_a_short_drill_finds_nothing_wrong(tmp_path):
    result = Till(tmp_path / "unused").run("drill", "--seed=1", "--taps=300", "--json")

    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"], report["taps"]) == (0, True, 300), result.stderr
    assert report["kills"] >= 8
    assert report["checkouts"] == 2 * len(DECK)
    traces = ("kills_while_paying", "taps_undone", "late_failures", *TRACES)
    assert [each for each in traces if not report[each]] == []
    assert not (tmp_path / "unused").exists()


@pytest.mark.slow
@pytest.mark.parametrize("drill", DRILLS)
def test_the_drill_names_the_harm_of_each_guard_that_is_removed(tmp_path, drill):
    source = shutil.copytree(
        settings.BASE_DIR, tmp_path / "till", ignore=shutil.ignore_patterns(".*")
    )
    for sabotage in DRILLS[drill].values():
        plant(sabotage, source)
    till = Till(tmp_path / "unused", PYTHONPATH=str(source))

    unnoticed, output = find_unnoticed(DRILLS[drill], till)
    # Where a fault lands is up to the machine, so an outage may have kept a sale from its harm.
    if unnoticed:
        unnoticed, output = find_unnoticed(unnoticed, till)

    assert list(unnoticed) == [], output


def find_unnoticed(sabotages, till):
    result = subprocess.run(
        [sys.executable, "-P", "-m", "stack", "drill", "--seed=118", "--taps=150", "--json"],
        env=till.environment,
        capture_output=True,
        text=True,
    )
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"]) == (1, False)
    unnoticed = {
        name: sabotage
        for name, sabotage in sabotages.items()
        if not re.search(f"^{sabotage.symptom}", result.stderr, re.MULTILINE)
        or not report[sabotage.symptom.partition(":")[0]]
    }
    return unnoticed, result.stderr
