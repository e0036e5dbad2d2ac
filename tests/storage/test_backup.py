import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from regdesk.domain.errors import Cancelled, UserError
from regdesk.services.review import decisions
from regdesk.storage.keys import Credentials
from regdesk.storage.sqlite import database
from regdesk.storage.workspace import Workspace
from tests.intake.files import write_csv, write_zip
from tests.support.session import BREAST, HEADERS, ScriptedSession, cancel_at, row


@pytest.fixture
def backup(regdesk, open_workspace_session, folder, tmp_path):
    with open_workspace_session() as session:
        session.take(row("A", "BR unsure"), row("B", "LU"))
        session.decide("A", "GI")
    assert regdesk("backup", "-w", folder, "-o", tmp_path).code == 0
    (path,) = tmp_path.glob("*.regdesk-backup")
    return path


def test_another_user_restores_with_only_the_recovery_key(
    regdesk, refusal, backup, export, folder, tmp_path, own_account, monkeypatch
):
    before, key = export(), regdesk("recovery-key", "-w", folder).out
    own_account.kept.clear()
    monkeypatch.setenv("LOGNAME", "successor")
    restoring = ("restore", backup, "-w", tmp_path / "restored")
    assert "REGDESK_RECOVERY_KEY" in refusal(*restoring)
    monkeypatch.setenv("REGDESK_RECOVERY_KEY", "A" * 32)
    assert "not this workspace's recovery key" in refusal(*restoring)
    monkeypatch.setenv("REGDESK_RECOVERY_KEY", key)
    assert regdesk(*restoring).code == 0
    monkeypatch.delenv("REGDESK_RECOVERY_KEY")
    latest = export("--log", workspace=tmp_path / "restored")[0]
    assert (latest["event"], latest["user"]) == ("restored", "successor")
    assert export(workspace=tmp_path / "restored") == before


@pytest.mark.parametrize("step", ["Copying", "Checking", "Saving"])
def test_a_cancelled_backup_leaves_nothing(session, folder, tmp_path, step):
    session.take(*(row(f"A-{number}", "BR") for number in range(300)))
    before = set(tmp_path.rglob("*"))
    with pytest.raises(Cancelled):
        session.workspace.back_up(tmp_path / "backup", cancel_at(step))
    assert set(tmp_path.rglob("*")) == before


def test_writing_meanwhile_does_not_start_a_backup_again(session, tmp_path, monkeypatch):
    session.take(row("A", "BR unsure"))
    monkeypatch.setattr(database, "_PAGES_PER_STEP", 10)
    copied = []

    def progress(doing, fraction):
        if doing.startswith("Copying"):
            assert fraction > max(copied, default=0)
            copied.append(fraction)
            session.decide("A", "GI")

    session.workspace.back_up(tmp_path / "backup", progress)
    with Workspace.restore(tmp_path / "backup", tmp_path / "restored", Credentials()) as restored:
        assert (len(copied) > 2, ScriptedSession(restored, tmp_path).group("A").decision) == (True, None)


def test_a_backup_of_an_open_workspace_has_the_latest_decision(session, export, tmp_path):
    session.take(row("A", "BR unsure"))
    session.decide("A", "GI")
    session.workspace.back_up(tmp_path / "backup")
    Workspace.restore(tmp_path / "backup", tmp_path / "restored", Credentials()).close()
    assert export(workspace=tmp_path / "restored")[0]["tumor_group"] == "GI"


def test_neither_backup_nor_restore_replaces_anything(refusal, backup, folder, tmp_path):
    before = backup.read_bytes()
    assert "never replaces" in refusal("backup", "-w", folder, "-o", backup)
    assert "already in use" in refusal("restore", backup, "-w", folder)
    assert "does not exist" in refusal("backup", "-w", folder, "-o", tmp_path / "nowhere" / "backup")
    assert "Cannot read" in refusal("restore", tmp_path / "missing", "-w", tmp_path / "new")
    assert backup.read_bytes() == before
    assert {each.name for each in folder.iterdir()} <= {"keys.json", "workspace.db", "lock"}


def test_a_damaged_backup_is_refused_and_a_good_one_then_restores(regdesk, refusal, backup, tmp_path):
    good, bad, restored = backup.read_bytes(), tmp_path / "bad", tmp_path / "restored"
    with zipfile.ZipFile(backup) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    database = members["workspace.db"]

    def repacked(changed):
        with zipfile.ZipFile(bad, "w") as archive:
            for name, content in (members | {"workspace.db": changed}).items():
                archive.writestr(name, content)
        return bad.read_bytes()

    for content in (
        b"",
        good[:-1],
        good[: len(good) // 2],
        good[:9000] + good[9100:],
        good[:9000] + bytes(9) + good[9009:],
        *map(repacked, (b"", database[:-4096], database[:-99] + bytes(99))),
        write_zip(bad, members).read_bytes(),
        write_zip(bad, {"other": ""}).read_bytes(),
    ):
        bad.write_bytes(content)
        assert "bad is damaged" in refusal("restore", bad, "-w", restored)
    assert regdesk("restore", backup, "-w", restored).code == 0


def test_no_flipped_byte_in_a_backups_headers_restores_other_content(backup, tmp_path):
    good, restored = backup.read_bytes(), 0
    for at in [*range(0, 160, 3), *range(len(good) - 140, len(good))]:
        backup.write_bytes(good[:at] + bytes([good[at] ^ 0xFF]) + good[at + 1 :])
        try:
            with Workspace.restore(backup, tmp_path / f"restored{at}", Credentials()) as workspace:
                assert len(ScriptedSession(workspace, tmp_path).ids()) == 2
            restored += 1
        except UserError as error:
            assert "damaged" in str(error)
    assert restored  # ZIP headers have bytes that mean nothing.


def test_no_text_or_id_is_in_the_clear(open_workspace_session, folder, tmp_path):
    secrets = ["Zyxwv77", "QQ-4242", "invasive ductal", "Kowalczyk"]
    rows = [row("QQ-4242", BREAST, "Zyxwv77"), [*row("QQ-4242", BREAST, "Zyxwv77"), "too", "many"]]
    week = write_csv(tmp_path / "Kowalczyk.csv", [HEADERS, row("A", "none"), *rows])
    watched = [folder, tmp_path / "temp", tmp_path / "backups", Path(os.environ["REGDESK_HOME"])]

    def assert_nothing_readable(*printed):
        files = [file for each in watched for file in each.rglob("*") if file.is_file() and file.name != "lock"]
        content = b"".join([*printed, *(file.read_bytes() + file.name.encode() for file in files)])
        for secret in secrets:
            assert not any(secret.lower().encode(form) in content.lower() for form in ("utf-8", "utf-16-le"))

    for each in watched:
        each.mkdir(exist_ok=True)
    with open_workspace_session() as session:
        key = session.workspace.secret.recovery_key
        session.take(row("QQ-4242", "invasive ductal", "Zyxwv77"))
        decisions.add_note(session.workspace, session.result("QQ-4242").key, "Kowalczyk")
        assert (folder / "workspace.db-wal").stat().st_size
        assert_nothing_readable()
    environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(watched[1])) | {"REGDESK_RECOVERY_KEY": key}
    secrets.append(key)
    for arguments in (["import", week], ["export", "-o", tmp_path / "out.xlsx"], ["backup", "-o", watched[2]]):
        command = [sys.executable, "-m", "regdesk", *arguments, "-w", folder]
        ran = subprocess.run(command, env=environment, capture_output=True, check=True)
        assert_nothing_readable(ran.stdout, ran.stderr)
    assert any(watched[2].iterdir())


def test_a_backup_to_a_folder_that_was_never_made_says_that_it_became_a_file(
    regdesk, open_workspace_session, folder, tmp_path
):
    assert "That is a file" in regdesk("backup", "-w", folder, "-o", tmp_path / "backups").out
    assert "That is a file" not in regdesk("backup", "-w", folder, "-o", tmp_path).out
