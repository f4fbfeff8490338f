"""Puts a cluster's faults into the ordinary script, in place of those of a lone PostgreSQL."""

from dataclasses import replace
from enum import StrEnum
from random import Random

from sandbox.drill.script.sales import Hardship, Script, scatter


class Failure(StrEnum):
    PRIMARY_DIES = "the primary dies with its Patroni"
    PRIMARY_FREEZES = "the primary freezes, and comes back after it has been replaced"
    PRIMARY_CRASHES = "the primary crashes under a live Patroni"
    STANDBY_DIES = "a standby dies"
    ETCD_DIES = "the leader of etcd dies"
    WEB_SERVER_DIES = "a whole web server dies"


TAPS_PER_FAILURE = 160
LONG_DRILL_TAPS = 500
"""From this size on, every failure comes by day and again by night. Below it, each comes once."""
LONE_DATABASES_HARDSHIPS = (Hardship.STALLED_DATABASE, Hardship.FULL_DATABASE_DISK)


def for_a_cluster(plan: Script, *, seed: int) -> Script:
    random, taps = Random(seed), len(plan.taps)
    by_day = by_night = random.sample(list(Failure), len(Failure))
    if taps < LONG_DRILL_TAPS:
        by_day, by_night = by_day[::2], by_night[1::2]
    failures = scatter(random, by_day, taps=taps, taps_for_each=TAPS_PER_FAILURE)
    return replace(
        plan,
        faults=[*(each for each in plan.faults if each[1] != "postgres"), *failures],
        hardships=[each for each in plan.hardships if each[1] not in LONE_DATABASES_HARDSHIPS],
        night_faults=[*(each for each in plan.night_faults if each != "postgres"), *by_night],
        lost_taps=[],
    )
