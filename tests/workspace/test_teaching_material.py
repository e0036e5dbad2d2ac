import openpyxl
import pytest

from regdesk.domain.exhibit import Exhibit
from regdesk.domain.progress import silent
from regdesk.domain.provenance import CodeProvenance, Provenance, ReportProvenance, Support
from regdesk.domain.study import Findings
from regdesk.inference.model import Model
from regdesk.operations import models as operations
from regdesk.operations.checking import export_findings
from regdesk.operations.erasing import erase_patient
from tests.workspace.desk import BENIGN, BREAST, hl7_message, row
from tests.workspace.word_model import write_model

EXHIBIT = Exhibit("Beside the current model", "A note", ["Model", "Right"], [["New", 0.5]])
PROVENANCE = Provenance(
    [ReportProvenance("A", "P1", 0.25, 0.125, False), ReportProvenance("B", "P1", 0.75, 0.5, True)],
    [
        *(CodeProvenance(f"Q{number}", "GI", Support.EXPLAINED, (f"S{number}",)) for number in range(150)),
        CodeProvenance("P1", "BR", Support.CONTRADICTED, ("B", "A"), "The reports say LU"),
        CodeProvenance("=P2", "", Support.LEFT_OUT),
    ],
)


@pytest.fixture
def taught(at_desk, tmp_path):
    with at_desk() as desk:
        desk.take(row("A", "BR"))
        findings = Findings(["Taught."], [EXHIBIT], PROVENANCE)
        return operations.keep(desk.workspace, write_model(tmp_path / "taught"), findings).version


def test_findings_are_kept_and_provenance_is_paged_with_its_problems_first(taught, at_desk):
    with at_desk() as desk:
        workspace = desk.workspace
        assert operations.findings_of(workspace, taught) == Findings(["Taught."], [EXHIBIT])
        first = operations.provenance_page(workspace, taught, None, None)
        second = operations.provenance_page(workspace, taught, None, first.after)
        assert (first.rows + second.rows, second.after) == ([*PROVENANCE.codes[150:], *PROVENANCE.codes[:150]], None)
        assert len(operations.provenance_page(workspace, taught, Support.EXPLAINED, None, "q14").rows) == 11
        assert list(operations.provenance_counts(workspace, taught).values()) == [150, 0, 1, 1]
        assert operations.patient_provenance(workspace, taught, "P1") == PROVENANCE.reports[::-1]


def test_provenance_is_exported(taught, models, refusal, folder, tmp_path, csv_rows):
    assert "findings.xlsx" in refusal("models", "provenance", "-o", tmp_path / "out.xlsx", "-w", folder)
    assert "contradict it: 1." in models("provenance", taught, "-o", tmp_path / "out.xlsx")
    codes, reports = (list(sheet.values) for sheet in openpyxl.load_workbook(tmp_path / "out.xlsx"))
    assert codes[1] == ("P1", "BR", "the reports contradict it", "B; A", "The reports say LU")
    assert reports[:2] == [("report_id", "patient_id", "attention", "relevance", "kept"), ("A", "P1", 0.25, 0.125, 0)]
    models("provenance", taught, "--reports", "-o", tmp_path / "out.csv")
    assert [each["kept"] for each in csv_rows(tmp_path / "out.csv")] == ["0", "1"]


def test_erasing_a_patient_erases_their_provenance_and_all_checkpoints(taught, at_desk, tmp_path):
    with at_desk() as desk:
        workspace = desk.workspace
        workspace.back_up(tmp_path / "backup")
        with operations.study_folders(workspace) as (_, model):
            study = model.parent
            (study / "unfinished").mkdir()
        assert [path.name for _, path in erase_patient(workspace, "Q7").backups] == ["backup"]
        erase_patient(workspace, "P1")
        assert list(operations.provenance_counts(workspace, taught).values()) == [149, 0, 0, 1]
        assert (operations.patient_provenance(workspace, taught, "P1"), study.exists()) == ([], False)


def test_a_study_leaves_only_its_checkpoints_even_after_a_crash(taught, models, at_desk, folder):
    models("activate", taught)
    with at_desk() as desk, operations.study_folders(desk.workspace) as (current, model):
        study = model.parent
        assert (Model(current).version, study.parent) == (taught, folder)
        (study / "unfinished").mkdir()
        (study / "unfinished" / "checkpoint").touch()
    assert [each.name for each in study.rglob("*")] == ["unfinished", "checkpoint"]
    (study / "left by a crash").touch()
    models("list")
    assert [each.name for each in study.rglob("*")] == ["unfinished", "checkpoint"]


def test_teaching_gets_current_versions_standing_decisions_and_fresh_embeddings(desk, starter):
    desk.take(row("decided", BREAST), row("amended", BREAST), row("blank", " - "), model=starter)
    desk.take_hl7(hl7_message("cancelled", BENIGN, status="X"))
    for name in ("decided", "amended"):
        desk.decide(name, "LU")
    desk.take(row("amended", BENIGN))
    decided, amended = operations.teaching_material(desk.workspace, "tumor_group", silent)
    (embedding,) = starter.predict([BREAST])[0].embeddings.values()
    assert (decided[0].report_id, decided[1], len(decided[2])) == ("decided", "LU", 2 * len(embedding))
    assert (amended[0].text, *amended[1:]) == (BENIGN, "", b"")


def test_saving_a_models_results_is_logged(taught, at_desk, export, tmp_path):
    with at_desk() as desk:
        export_findings(desk.workspace, tmp_path / "results.xlsx", operations.findings_of(desk.workspace, taught), [])
    assert [each["detail"] for each in export("--log") if each["event"] == "exported"] == ["A model's results"]
