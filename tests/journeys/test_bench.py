import json

import pytest

from tests.support.processes import Till

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("whole stack")]


def test_the_benchmark_runs_to_its_audit_and_reports_what_it_promises(tmp_path):
    small = ["--payments=600", "--registers=20", "--rounds=1", "--seconds=2"]
    result = Till(tmp_path / "unused").run("bench", "--json", *small)

    report = json.loads(result.stdout)
    assert (result.returncode, report["errors"]) == (0, 0), result.stderr
    for name in ("taps_per_second", "night_payments_per_second"):
        assert 0 < report[name] < report["floor"][name]
    assert report["most_ms_to_hear_an_outcome"] >= report["median_ms_to_hear_an_outcome"] > 0
    assert report["hordak_journals_per_second"] > 0
