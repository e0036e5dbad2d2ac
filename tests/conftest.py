import csv
import os
from dataclasses import dataclass

import keyring
import keyring.backend
import pytest

from regdesk.cli import main
from regdesk.inference.model import starter_model

pytest_plugins = ["tests.support.workspace_fixtures"]

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if windows := os.environ.get("WINDIR"):  # Off the screen, Qt finds no fonts there by itself.
    os.environ.setdefault("QT_QPA_FONTDIR", f"{windows}/Fonts")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # Tests run side by side, and torch's threads would fight for the cores.


class MemoryKeyring(keyring.backend.KeyringBackend):
    priority = 1

    def __init__(self):
        super().__init__()
        self.kept = {}

    def get_password(self, service, username):
        return self.kept.get((service, username))

    def set_password(self, service, username, password):
        self.kept[service, username] = password


@pytest.fixture(autouse=True)
def own_account(tmp_path_factory, monkeypatch):
    """No test touches the real user's data folder or keyring. Gives the keyring."""
    monkeypatch.setenv("REGDESK_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")  # For child processes.
    for name in ("REGDESK_PASSPHRASE", "REGDESK_RECOVERY_KEY"):
        monkeypatch.delenv(name, raising=False)
    keyring.set_keyring(MemoryKeyring())
    return keyring.get_keyring()


@pytest.fixture(scope="session")
def starter():
    return starter_model()


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def regdesk(capsys):
    """Runs the command line."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ran(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def csv_rows():
    def read(path):
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return read
