import os
import subprocess
import sys
from types import SimpleNamespace

import keyring
import keyring.backends.fail
import keyring.backends.null
import psutil
import pytest

from regdesk.storage import migrations
from regdesk.storage.sqlite import database
from tests.intake.files import write_csv, write_text
from tests.support.session import BREAST, HEADERS, row


@pytest.fixture
def week(tmp_path):
    return write_csv(tmp_path / "week.csv", [HEADERS, row("A-1", BREAST)])


@pytest.fixture
def locked_out(refusal, folder):
    return lambda: refusal("recovery-key", "-w", folder)


def test_a_second_copy_is_turned_away(session, locked_out, folder):
    assert "Another regdesk" in locked_out()
    environment = os.environ | {"REGDESK_RECOVERY_KEY": session.workspace.secret.recovery_key}
    command = [sys.executable, "-m", "regdesk", "recovery-key", "-w", folder]
    assert "Another regdesk" in subprocess.run(command, env=environment, capture_output=True, text=True).stderr
    assert session.take(row("A", "BR")).new == 1


def test_a_newer_format_is_refused_untouched(open_workspace_session, locked_out, folder):
    with open_workspace_session() as session, session.workspace.engine.begin() as db:
        database.store_format(db, migrations.CURRENT_FORMAT + 1)
    before = (folder / "workspace.db").read_bytes()
    assert "newer regdesk" in locked_out()
    assert (folder / "workspace.db").read_bytes() == before


@pytest.mark.parametrize("system", ["nfs4", "cifs", "smbfs"])
def test_a_network_drive_is_refused(open_workspace_session, locked_out, refusal, week, tmp_path, monkeypatch, system):
    mounts = [(tmp_path.anchor, "ext4"), (str(tmp_path), "autofs"), (str(tmp_path), system)]
    drives = [SimpleNamespace(mountpoint=point, fstype=kind) for point, kind in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: drives)
    assert "network drive" in locked_out()
    assert "network drive" in refusal("import", week, "-w", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_folder_that_it_prepared_is_used_and_one_with_files_is_not(regdesk, refusal, week, folder, tmp_path):
    assert "no workspace" in refusal("recovery-key", "-w", folder)
    assert "already in use" in refusal("import", week, "-w", tmp_path)
    assert "already in use" in refusal("import", week, "-w", week)
    folder.mkdir()
    prepared = folder.stat().st_ino
    assert regdesk("import", week, "-w", folder).code == 0
    assert folder.stat().st_ino == prepared


class NoLogon(keyring.backends.null.Keyring):
    def set_password(self, *arguments):
        raise OSError(1312, "A specified logon session does not exist")

    get_password = set_password


@pytest.mark.parametrize("backend", [keyring.backends.fail.Keyring, keyring.backends.null.Keyring, NoLogon])
def test_no_workspace_is_made_whose_key_is_kept_nowhere(refusal, week, folder, backend):
    keyring.set_keyring(backend())
    assert "REGDESK_PASSPHRASE" in refusal("import", week, "-w", folder)
    assert not (folder / "workspace.db").exists()


def test_a_passphrase_locks_and_the_recovery_key_replaces_a_forgotten_one(
    regdesk, refusal, locked_out, export, week, folder, monkeypatch
):
    keyring.set_keyring(keyring.backends.fail.Keyring())
    monkeypatch.setenv("REGDESK_PASSPHRASE", "short")
    assert "at least 8" in refusal("import", week, "-w", folder)
    monkeypatch.setenv("REGDESK_PASSPHRASE", "café au lait")
    assert regdesk("import", week, "-w", folder).code == 0
    monkeypatch.setenv("REGDESK_PASSPHRASE", "cafe\u0301 au lait")
    key = regdesk("recovery-key", "-w", folder).out
    monkeypatch.delenv("REGDESK_PASSPHRASE")
    assert "REGDESK_PASSPHRASE" in locked_out()
    monkeypatch.setenv("REGDESK_PASSPHRASE", "short")
    assert "not this workspace's passphrase" in locked_out()
    monkeypatch.setenv("REGDESK_RECOVERY_KEY", key)
    assert "at least 8" in locked_out()
    monkeypatch.setenv("REGDESK_PASSPHRASE", "a new passphrase")
    assert export("--log")[0]["event"] == "opened with the recovery key"
    monkeypatch.delenv("REGDESK_RECOVERY_KEY")
    assert len(export()) == 1


@pytest.mark.parametrize("key_file", [None, "", "[]", '{"name": 7}', '{"name": "x", "salt": "zz", "masked": "z"}'])
def test_the_recovery_key_opens_a_workspace_whose_key_file_is_gone(
    regdesk, open_workspace_session, locked_out, export, folder, monkeypatch, key_file
):
    key = regdesk("recovery-key", "-w", folder).out
    (folder / "keys.json").unlink()
    if key_file is not None:
        write_text(folder / "keys.json", key_file)
    assert "REGDESK_RECOVERY_KEY" in locked_out()
    for wrong, complaint in (("A" * 32, "does not open"), ("ABCD", "32 letters")):
        monkeypatch.setenv("REGDESK_RECOVERY_KEY", wrong)
        assert complaint in locked_out()
    monkeypatch.setenv("REGDESK_RECOVERY_KEY", key.lower().replace("-", " ").replace("o", "0"))
    assert export() == []
    monkeypatch.delenv("REGDESK_RECOVERY_KEY")
    assert regdesk("recovery-key", "-w", folder).out == key


@pytest.mark.parametrize("kept", [0, 100, 4096, 0.5, None])
def test_a_damaged_workspace_says_so(open_workspace_session, refusal, folder, tmp_path, kept):
    with open_workspace_session() as session:
        session.take(*(row(f"A-{number}", "BR") for number in range(50)))
    content = bytearray((folder / "workspace.db").read_bytes())
    if kept is None:
        content[8200::4096] = bytes(byte ^ 1 for byte in content[8200::4096])
    else:
        del content[int(kept * len(content)) if kept < 1 else kept :]
    (folder / "workspace.db").write_bytes(content)
    assert "damaged" in refusal("export", "-w", folder, "-o", tmp_path / "out.csv")
    assert "damaged" in refusal("backup", "-w", folder, "-o", tmp_path / "backup")
    assert not (tmp_path / "backup").exists()
