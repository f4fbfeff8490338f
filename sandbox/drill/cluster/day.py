"""Plays the drill's day on a cluster."""

from typing import Any

from sandbox.drill import day
from sandbox.drill.cluster.failures import ClusterHavoc
from sandbox.drill.cluster.machines import Site
from sandbox.drill.cluster.script import for_a_cluster


def play(site: Site, *, seed: int, taps: int) -> dict[str, Any]:
    havoc = ClusterHavoc(site, seed)
    plan = for_a_cluster(day.write_script(seed=seed, taps=taps), seed=seed)
    return day.play_script(plan, havoc) | {
        "failovers": havoc.failovers,
        "longest_outage_seconds": round(max(havoc.outages), 1),
    }
