"""The files in deploy/ that no other test runs."""

import shutil
import subprocess
import sys

import pytest

from stack.home import SOURCE
from tests.support.command_line import faults_in

UNITS = SOURCE / "deploy" / "systemd"


def test_each_unit_runs_a_command_that_till_has():
    lines = (
        line for unit in UNITS.glob("till-*.service") for line in unit.read_text().splitlines()
    )
    commands = [line.split()[1:] for line in lines if line.startswith("ExecStart=")]

    assert sorted(commands) == [["run", "beat"], ["run", "web"], ["run", "worker-%i"], ["up"]]
    assert [each for each in commands if faults_in(each)] == []


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_has_no_complaint_about_the_units(tmp_path):
    folder = shutil.copytree(UNITS, tmp_path / "units")
    for unit in (units := sorted(folder.glob("*.service"))):
        text = unit.read_text().replace("/opt/till/bin/till", sys.executable)
        unit.write_text(text.replace("/opt/tilldb", str(SOURCE / "deploy")))

    command = ["systemd-analyze", "verify", "--recursive-errors=no", *units]
    verdict = subprocess.run(command, capture_output=True, text=True)

    assert (verdict.returncode, verdict.stderr) == (0, "")
