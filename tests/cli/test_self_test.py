import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from regdesk import __version__
from regdesk.domain.errors import UserError
from regdesk.inference import model
from regdesk.paths import STARTER_MODEL
from regdesk.services.self_test import checks, runner
from regdesk.storage.sqlite import database


def states(record):
    return dict(re.findall(r"^(\w+) +(ok|FAILED|absent) ", record, re.MULTILINE))


def test_it_passes_with_no_screen_or_keyring_and_leaves_nothing_behind(tmp_path, starter):
    home, temp = tmp_path / "Hélène Roy", tmp_path / "temp"
    home.mkdir()
    temp.mkdir()
    dropped = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    environment |= {"HOME": str(home), "REGDESK_HOME": str(home / "regdesk"), "TMPDIR": str(temp)}
    ran = subprocess.run([sys.executable, "-m", "regdesk", "self-test"], env=environment, capture_output=True)
    record = ran.stdout.decode("ascii")
    passed = dict.fromkeys(("Libraries", "Model", "Workspace", "Export", "Window", "Teaching"), "ok")
    assert (ran.returncode, states(record)) == (0, passed | {"Keyring": "absent"})
    assert all(fact in record for fact in (__version__, starter.version, "onnxruntime=", "SQLCipher=", "Qt=", "PASSED"))
    assert not [*home.iterdir(), *temp.iterdir()]


@pytest.mark.skipif(sys.platform == "win32", reason="With no console, Qt waits at a message box.")
def test_a_qt_platform_that_cannot_start_is_a_failed_check(regdesk, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "missing")
    monkeypatch.setattr(runner, "can_train", lambda: False)
    monkeypatch.setattr(runner, "_CHECKS", {name: runner._CHECKS[name] for name in ("Window", "Teaching")})
    ran = regdesk("self-test")
    assert (ran.code, states(ran.out)) == (1, {"Window": "FAILED", "Teaching": "absent"})
    assert '"missing"' in ran.out and "FAILED: Window." in ran.out


def test_a_damaged_model_fails(tmp_path, monkeypatch):
    copy = Path(shutil.copytree(STARTER_MODEL, tmp_path / "starter"))
    with next(copy.glob("*.onnx")).open("ab") as file:
        file.write(b"\0")
    monkeypatch.setattr(model, "starter_model", lambda: model.Model(copy))
    with pytest.raises(UserError, match="damaged"):
        checks.model(tmp_path, print)


def test_a_store_that_does_not_encrypt_fails(tmp_path, monkeypatch):
    plain = {"isolation_level": None, "check_same_thread": False}
    monkeypatch.setattr(database, "_connect", lambda path, *_: database.dbapi2.connect(str(path), **plain))
    with pytest.raises(runner.CheckFailedError, match="clear text"):
        checks.workspace(tmp_path, print)
