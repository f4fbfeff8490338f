"""Three database nodes under Patroni, run from the files in deploy/cluster."""

import json
import runpy
import subprocess
import sys
from collections import Counter

import pytest

from sandbox.client import wait_for
from sandbox.demo import schema
from sandbox.drill.cluster import nodes
from sandbox.drill.cluster.script import Failure, for_a_cluster
from sandbox.drill.day import write_script
from stack.home import Home
from tests.support.processes import Till

pytestmark = pytest.mark.xdist_group("whole stack")

HOOK = runpy.run_path(str(nodes.FILES / "pre_promote.py"))
Sync = HOOK["Sync"]
ASK_TILL = """
import django; django.setup()
from core.db import restores
print(restores.is_paused())
"""


@pytest.mark.parametrize(
    ("revisions", "expected"),
    [
        pytest.param([Sync("b"), Sync("a", ("b", "c"))], True, id="a synchronous standby"),
        pytest.param([Sync("b"), Sync("b", ("a",))], True, id="the primary, restarted"),
        pytest.param([Sync("b"), Sync("b"), Sync("a", ("b",))], True, id="a second try"),
        pytest.param([Sync("b"), Sync("a", ("c",))], False, id="another standby"),
        pytest.param([Sync("b"), Sync("b"), Sync("a", ("c",))], False, id="its second try"),
        pytest.param([Sync("b"), Sync("a"), Sync("a", ("b",))], False, id="synchronous earlier"),
        pytest.param([Sync("b")], False, id="no older revision"),
        pytest.param([Sync("a", ("b", "c"))], False, id="quorum mode"),
        pytest.param([], False, id="no synchronous mode"),
    ],
)
def test_only_a_node_for_which_commits_waited_claims_to_have_them_all(revisions, expected):
    assert HOOK["has_every_commit"]("b", revisions) is expected


def failures_in(*, seed, taps):
    plan = for_a_cluster(write_script(seed=seed, taps=taps), seed=seed)
    by_day = (kind for _, kind in plan.faults)
    return [[each for each in kinds if each in [*Failure]] for kinds in (by_day, plan.night_faults)]


def test_a_long_drill_has_every_failure_by_day_and_by_night_and_a_short_one_has_each_once():
    assert [set(each) for each in failures_in(seed=7, taps=1000)] == [set(Failure)] * 2

    by_day, by_night = failures_in(seed=7, taps=100)
    assert Counter(by_day + by_night) == Counter(Failure)


@pytest.mark.slow
def test_till_pauses_after_a_failover_only_if_the_new_primary_was_not_synchronous(tmp_path):
    with nodes.running() as cluster:
        till = Till(tmp_path / "data", DATABASE_URL=cluster.url)
        schema.load(cluster.url)
        till.succeed("migrate")
        environment = Home(till.home).environment() | till.environment
        environment["DJANGO_SETTINGS_MODULE"] = "config.settings"

        def is_paused():
            answers = []

            def has_answered():
                command = [sys.executable, "-c", ASK_TILL]
                asked = subprocess.run(command, env=environment, capture_output=True, text=True)
                answers.append(asked.stdout)
                return asked.returncode == 0

            wait_for(has_answered, "Till to reach the primary")
            return {"True\n": True, "False\n": False}[answers[-1]]

        def patronictl(*arguments):
            return cluster.nodes[0].run("patronictl", *arguments)

        def standbys(role):
            members = json.loads(patronictl("list", "--format=json"))
            return [each["Member"] for each in members if each["Role"] == role]

        for _ in range(2):
            wait_for(lambda: standbys("Sync Standby"), "a standby")
            (old := cluster.primary()).kill_postgres()
            wait_for(lambda old=old: cluster.primary() not in (None, old), "a failover")
            assert not is_paused()
        patronictl("restart", "till", cluster.primary().address, "--force")
        assert not is_paused()

        cluster.wait_until_whole()
        patronictl("edit-config", "--set=synchronous_node_count=1", "--force")
        wait_for(lambda: standbys("Replica"), "a standby that is not synchronous")
        [candidate] = standbys("Replica")
        patronictl("failover", f"--candidate={candidate}", "--force")
        wait_for(lambda: cluster.primary() and cluster.primary().address == candidate, "it")
        assert is_paused()

    assert [each for node in cluster.nodes for each in node.postgres()] == []


@pytest.mark.slow
def test_a_short_drill_fails_over_and_finds_nothing_wrong(tmp_path):
    result = Till(tmp_path / "unused").run("drill", "--cluster", "--taps=60", "--json")

    assert result.returncode == 0, result.stdout + result.stderr
    report = json.loads(result.stdout)
    assert (report["ok"], report["failovers"]) == (True, 3)
    assert 15 < report["longest_outage_seconds"] <= 30
