import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.conf import settings

from tests.support.processes import Till

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("whole stack")]


def source_files():
    """All that the packages and the templates hold, as paths from the top of the checkout."""
    top = settings.BASE_DIR
    folders = [top / "templates", *(each.parent for each in top.glob("*/__init__.py"))]
    files = (file.relative_to(top) for folder in folders for file in folder.rglob("*"))
    return {str(f) for f in files if (top / f).is_file() and "__pycache__" not in f.parts}


def test_the_installed_wheel_plays_the_demo_outside_any_checkout(tmp_path):
    venv, empty, till = tmp_path / "venv", tmp_path / "empty", Till(tmp_path / "demo")
    empty.mkdir()
    del till.environment["PYTHONPATH"]

    def run(*command, status=0):
        done = subprocess.run(
            command, cwd=empty, env=till.environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    run(sys.executable, "-m", "build", "--outdir", tmp_path, settings.BASE_DIR)
    (wheel,) = tmp_path.glob("till_payments-*.whl")
    with ZipFile(wheel) as archive:
        names = set(archive.namelist())
    metadata = {name for name in names if ".dist-info/" in name}
    clusters = (settings.BASE_DIR / "deploy" / "cluster").iterdir()
    for_the_drill = {f"sandbox/drill/cluster/files/{file.name}" for file in clusters}
    assert names - metadata == source_files() | for_the_drill
    assert "LICENSE" in {Path(name).name for name in metadata}

    run(sys.executable, "-m", "venv", venv)
    run(venv / "bin/pip", "install", "--no-compile", wheel)
    installed = venv / "bin/till"

    assert run(installed, "--version").stdout == f"till {wheel.name.split('-')[1]}\n"
    assert "reconcile_restore" in run(installed, "--help").stdout
    assert "Did you mean 'audit'?" in run(installed, "audti", status=2).stderr
    assert "--json" in run(installed, "audit", "--help").stdout
    assert not till.home.exists()

    assert ": settled" in run(installed, "demo", "--exit").stdout
    assert till.survivors() == []
    page = "Client().get('/portal/login/', SERVER_NAME='localhost')"
    style = "Client().get('/static/portal/portal.css', SERVER_NAME='localhost')"
    script = f"from django.test import Client; print({page}.status_code, {style}.status_code)"
    assert run(installed, "shell", "-v0", "-c", script).stdout == "200 200\n"
    for name in ("test", "lint"):
        assert run(installed, name, status=1).stderr == (
            f"till: This needs Till's source; run `./till {name}` in a checkout.\n"
        )
    assert list(empty.iterdir()) == []
