"""Earlier releases. Each is exported from git and run with today's packages."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from django.conf import settings

from tests.support.processes import Till

# Each stored format, and the commit that released it. A release that changes what Till stores adds
# itself here, with a package beside this file that makes data of every kind.
STORED_FORMATS = {1: "060734a"}


class Version(Till):
    """Today's code, or an exported release's. It does what `till` does once that has installed its
    packages, since a release must install none. `-c` runs a script instead."""

    def __init__(self, home, source=settings.BASE_DIR):
        super().__init__(home, PYTHONPATH=str(source))

    def command(self, *arguments):
        way = () if arguments[0] == "-c" else ("-m", "stack")
        return [sys.executable, "-P", *way, *arguments]

    def shell(self, script):
        """Gives the JSON that the script prints, if any."""
        return json.loads(self.succeed("shell", "--no-imports", "-c", script) or "null")


def export(commit, folder):
    """Its source, and the packages that make its data."""
    git = ["git", "-C", settings.BASE_DIR]
    if not shutil.which("git") or subprocess.run([*git, "cat-file", "-e", commit]).returncode:
        pytest.skip(f"needs git and commit {commit}; in a shallow clone, `git fetch --unshallow`")
    archive = subprocess.check_output([*git, "archive", commit])
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    for package in Path(__file__).parent.glob("format_*"):
        shutil.copytree(package, folder / package.name)
    if (folder / "stack/priority.py").exists():
        # That release lowers its workers' priority, so beside other tests its night would starve.
        with (folder / "stack/processes.py").open("a") as source:
            source.write("NICENESS = dict.fromkeys(NICENESS, 0)\n")
    return folder
