"""A mistyped TILL_HOME is never taken for empty books."""

import pytest
from cryptography.fernet import Fernet

from stack import books, cli
from stack.home import SHARED_KEYS, Home
from tests.support.processes import Till

pytestmark = pytest.mark.slow

NEED_BOOKS = [
    "audit",
    "report",
    "pause x",
    "shell",
    "internal_token metrics",
    "backup copy",
    "status",
]


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    """Runs a command that must refuse, in this process, with TILL_HOME at `data`."""

    def run(command, **variables):
        monkeypatch.setattr("os.environ", {"TILL_HOME": str(tmp_path / "data"), **variables})
        monkeypatch.setattr("sys.argv", ["till", *command.split()])
        monkeypatch.setattr("signal.signal", lambda *_: None)
        monkeypatch.chdir(tmp_path)
        before = set(tmp_path.rglob("*"))
        with pytest.raises(SystemExit) as stop:
            cli.main()
        assert set(tmp_path.rglob("*")) == before
        return stop.value.code

    return run


@pytest.mark.parametrize("command", NEED_BOOKS)
def test_a_command_that_needs_books_makes_no_folder(refusal, command):
    assert "data holds no books; check TILL_HOME" in refusal(command)


@pytest.mark.parametrize("command", ["audit", "backup copy"])
def test_nor_does_it_fill_some_other_folder_or_make_a_database(refusal, tmp_path, command):
    (tmp_path / "data").mkdir()
    assert "holds no books" in refusal(command)

    Home(tmp_path / "data")
    assert "holds no books" in refusal(command)


def test_the_operators_database_is_not_backed_up_without_its_keys_and_files(refusal):
    assert "check TILL_HOME" in refusal("backup copy", DATABASE_URL="postgresql:///unused")


def test_another_machine_needs_no_folder_if_it_is_given_everything(tmp_path, monkeypatch):
    for name in ("DATABASE_URL", "TILL_FILES_URL", *SHARED_KEYS):
        monkeypatch.setenv(name, "given")
    monkeypatch.setenv("TILL_HOME", str(tmp_path / "data"))

    assert books.home_with_books().environment()["TILL_ENCRYPTION_KEYS"] == "given"


def test_only_the_steps_of_going_live_start_new_books(tmp_path):
    till = Till(tmp_path / "data", DJANGO_SUPERUSER_PASSWORD="a long enough password")
    assert "audit" in till.succeed("help")
    assert not till.home.exists()

    till.succeed("createsuperuser", "--no-input", "--username=ana", "--email=ana@example.com")

    till.succeed("audit")


@pytest.mark.slow
def test_a_backup_that_is_not_given_the_key_in_use_is_written_but_fails(tmp_path):
    till = Till(tmp_path / "data").with_a_head_start()
    add = "Acquirer.objects.create(id='harbor', name='Harbor', url='https://a.test', secret='s')"
    till.environment["TILL_ENCRYPTION_KEYS"] = Fernet.generate_key().decode()
    till.run("migrate")
    with till.database():
        assert till.run("shell", "-c", add).returncode == 0
        assert till.run("backup", tmp_path / "with").returncode == 0
        key_in_use = till.environment.pop("TILL_ENCRYPTION_KEYS")
        without = till.run("backup", tmp_path / "without")

    assert (without.returncode, without.stdout) == (1, "")
    assert "in acquirers" in without.stderr
    assert "a restore needs a key that it lacks" in without.stderr
    assert (tmp_path / "without" / "database.dump").is_file()
    till.environment["TILL_ENCRYPTION_KEYS"] = key_in_use
    assert "fails `till check_keys`" in till.run("backup", "--verify", tmp_path / "without").stderr
    assert "pass the audit" in till.succeed("backup", "--verify", tmp_path / "with")
