"""What an earlier release saved must open in this one. The files under frozen/ never change."""

import json
import shutil
from pathlib import Path

import pytest

from regdesk.domain.task import TUMOR_GROUP
from regdesk.evaluation.audit import Audit
from regdesk.services.audit import sampling, thresholds
from regdesk.services.pipeline import importing
from regdesk.services.review import browsing
from regdesk.storage import migrations
from regdesk.storage.keys import Credentials
from regdesk.storage.workspace import Workspace
from tests.support.session import ScriptedSession, reconciles, row
from tests.support.word_model import write_model

FORMAT_1 = Path(__file__).with_name("frozen") / "format-1"
SECRETS = json.loads((FORMAT_1 / "secrets.json").read_bytes())


@pytest.fixture(params=["workspace", "backup"])
def thawed(request, regdesk, folder, monkeypatch):
    if request.param == "workspace":
        monkeypatch.setenv("REGDESK_PASSPHRASE", SECRETS["REGDESK_PASSPHRASE"])
        shutil.copytree(FORMAT_1 / "workspace", folder)
    else:
        monkeypatch.setenv("REGDESK_RECOVERY_KEY", SECRETS["REGDESK_RECOVERY_KEY"])
        assert regdesk("restore", FORMAT_1 / "week.regdesk-backup", "-w", folder).code == 0
    return lambda: Workspace.open(folder, Credentials.from_environment())


def test_format_1_opens_whole_and_work_goes_on(thawed, export, tmp_path):
    columns = ("report_id", "patient_id", "collected", "tumor_group", "tumor_group_status", "metastasis", "decided_by")
    assert [(*(each[name] for name in columns), each["notes"], each["text"]) for each in export("--with-text")] == [
        ("A-1", "0042", "2024-01-31", "BR", "confirmed", "negative", "registrar", "", "BR café-colored"),
        ("A-2", "0043", "2024-02", "SK", "corrected", "", "registrar", "", "NONE"),
        ("A-3", "0042", "2025-01-31", "BR", "confirmed", "positive", "registrar", "", "BR positive unsure"),
        ("A-4", "0044", "2025-01-31", "", "review", "negative", "registrar", "Asked the lab", "ME addendum"),
        ("A-5", "0045", "2025-01-31", "GI", "auto", "negative", "", "", "GI"),
    ]
    (late,) = export("--late-metastasis", 120)
    assert (late["diagnosed"], late["days_after_diagnosis"]) == ("2023-12-01", "427")
    with thawed() as workspace:
        session = ScriptedSession(workspace, tmp_path)
        session.check_filters()
        amended = browsing.detail(workspace, session.result("A-4").key)
        assert ([text for _, text in amended.earlier], session.group("A-4").decision.code) == (["LU unsure"], "LU")
        assert [entry.event for entry in amended.history] == ["noted", "amended", "decided"]
        assert sum(entry.user == "registrar" for entry in browsing.recent_log(workspace)) == 18
        assert sampling.quality(workspace, TUMOR_GROUP).overall == Audit(2, 1)
        assert (session.result("A-2").blind, session.ids(search="cafe")) == (True, ["A-1"])
        assert thresholds.current_threshold(workspace, TUMOR_GROUP) == 0.95
        assert [each.rejected for each in importing.import_history(workspace)] == [0, 1, 0]
        again = session.take(row("A-5", "GI", "0045"), row("A-3", "BR positive signed", "0042"), row("A-7", "LU"))
        assert (again.duplicate, again.amended, again.new) == (1, 1, 1)
        session.decide("A-4", "ME")
        assert (session.group("A-4").code, reconciles(workspace)) == ("ME", True)


@pytest.mark.parametrize("number", [2, 3])
@pytest.mark.parametrize("kind", ["workspace", "backup"])
def test_a_later_format_opens_with_its_models_and_finishes_what_was_stopped(
    regdesk, folder, export, monkeypatch, kind, number
):
    frozen = FORMAT_1.with_name(f"format-{number}")
    for name, secret in json.loads((frozen / "secrets.json").read_bytes()).items():
        monkeypatch.setenv(name, secret)
    if kind == "workspace":
        shutil.copytree(frozen / "workspace", folder)
    else:
        assert regdesk("restore", frozen / "week.regdesk-backup", "-w", folder).code == 0
    monkeypatch.delenv("REGDESK_PASSPHRASE")
    with Workspace.open(folder, Credentials.from_environment()) as workspace:
        ScriptedSession(workspace, folder).check_filters()
    assert export()[4]["tumor_group_reason"] == "An earlier model coded it as GI"
    assert "was stopped with 0 reports left" in regdesk("models", "list", "-w", folder).out
    assert regdesk("models", "roll-back", "-w", folder).code == 0
    last = export()[4]
    assert (last["tumor_group"], last["side"], last["side_status"]) == ("GI", "left", "corrected")
    assert "Explained: 1." in regdesk("models", "provenance", "-w", folder, "-o", folder.with_name("p.csv")).out


def test_a_workspace_from_format_1_adopts_a_model_and_gets_its_old_answers_back(
    thawed, regdesk, folder, export, tmp_path
):
    before = export()
    assert regdesk("models", "add", write_model(tmp_path / "model", reads={"GI": "LU"}), "-w", folder).code == 0
    assert "Another model coded 5 reports" in regdesk("models", "list", "-w", folder).out
    assert regdesk("models", "activate", "words", "-w", folder).code == 0
    assert [each["tumor_group_status"] for each in export()] == [
        "confirmed",
        "corrected",
        "confirmed",
        "review",
        "review",
    ]
    assert regdesk("models", "roll-back", "-w", folder).code == 0
    assert export() == before
    with thawed() as workspace:
        assert sampling.quality(workspace, TUMOR_GROUP).overall == Audit(2, 1)


def layout(workspace):
    with workspace, workspace.reading() as db:
        named = db.exec_driver_sql("SELECT type, name FROM sqlite_master").all()
        info = "SELECT name FROM pragma_{}_info(?)"
        return {
            name: kind == "trigger" or set(db.exec_driver_sql(info.format(kind), (name,)).scalars())
            for kind, name in named
        }


def test_a_change_to_the_tables_has_a_migration_and_a_frozen_workspace(thawed, tmp_path):
    assert layout(thawed()) == layout(Workspace.create(tmp_path / "new", throwaway=True))
    assert FORMAT_1.with_name(f"format-{migrations.current_format()}").is_dir()
