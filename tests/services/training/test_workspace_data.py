import openpyxl
import pytest

from regdesk.domain.messages import ProvenanceNote
from regdesk.domain.progress import silent
from regdesk.domain.registry.provenance import CodeProvenance, Provenance, ReportProvenance, Support
from regdesk.evaluation.result_table import EvaluationReport, ResultTable
from regdesk.inference.model import Model
from regdesk.services.evaluation.stored_models import export_evaluation_report
from regdesk.services.models import library, provenance
from regdesk.services.patients.erasure import erase_from_models
from regdesk.services.training import workspace_data
from tests.support.session import BENIGN, BREAST, hl7_message, row
from tests.support.word_model import write_model

TABLE = ResultTable("Beside the current model", "A note", ["Model", "Right"], [["New", 0.5]])
PROVENANCE = Provenance(
    [ReportProvenance("A", "P1", 0.25, 0.125, False), ReportProvenance("B", "P1", 0.75, 0.5, True)],
    [
        *(CodeProvenance(f"Q{number}", "GI", Support.EXPLAINED, (f"S{number}",)) for number in range(150)),
        CodeProvenance("P1", "BR", Support.CONTRADICTED, ("B", "A"), ProvenanceNote.READ_AS(codes="LU")),
        CodeProvenance("=P2", "", Support.LEFT_OUT),
    ],
)


@pytest.fixture
def taught(open_workspace_session, tmp_path):
    with open_workspace_session() as session:
        session.take(row("A", "BR"))
        evaluation = EvaluationReport(["Taught."], [TABLE], PROVENANCE)
        return library.store_model(session.workspace, write_model(tmp_path / "taught"), evaluation).version


def test_the_evaluation_is_kept_and_provenance_is_paged_with_its_problems_first(taught, open_workspace_session):
    with open_workspace_session() as session:
        workspace = session.workspace
        assert library.evaluation_report_of(workspace, taught) == EvaluationReport(["Taught."], [TABLE])
        first = provenance.provenance_page(workspace, taught, None, None)
        second = provenance.provenance_page(workspace, taught, None, first.after)
        assert (first.rows + second.rows, second.after) == ([*PROVENANCE.codes[150:], *PROVENANCE.codes[:150]], None)
        assert len(provenance.provenance_page(workspace, taught, Support.EXPLAINED, None, "q14").rows) == 11
        assert list(provenance.provenance_counts(workspace, taught).values()) == [150, 0, 1, 1]
        assert provenance.patient_provenance(workspace, taught, "P1") == PROVENANCE.reports[::-1]


def test_provenance_is_exported(taught, models, refusal, folder, tmp_path, csv_rows):
    assert "findings.xlsx" in refusal("models", "provenance", "-o", tmp_path / "out.xlsx", "-w", folder)
    assert "contradict it: 1." in models("provenance", taught, "-o", tmp_path / "out.xlsx")
    codes, reports = (list(sheet.values) for sheet in openpyxl.load_workbook(tmp_path / "out.xlsx"))
    assert codes[1] == ("P1", "BR", "the reports contradict it", "B; A", "They read as LU")
    assert reports[:2] == [("report_id", "patient_id", "attention", "relevance", "kept"), ("A", "P1", 0.25, 0.125, 0)]
    models("provenance", taught, "--reports", "-o", tmp_path / "out.csv")
    assert [each["kept"] for each in csv_rows(tmp_path / "out.csv")] == ["0", "1"]


def test_erasing_a_patient_erases_their_provenance_and_all_checkpoints(taught, open_workspace_session, tmp_path):
    with open_workspace_session() as session:
        workspace = session.workspace
        workspace.back_up(tmp_path / "backup")
        with workspace_data.training_folders(workspace) as (_, model):
            private = model.parent
            (private / "unfinished").mkdir()
        assert [path.name for _, path in erase_from_models(workspace, "q7").backups] == ["backup"]
        erase_from_models(workspace, "P1")
        assert list(provenance.provenance_counts(workspace, taught).values()) == [149, 0, 0, 1]
        assert (provenance.patient_provenance(workspace, taught, "P1"), private.exists()) == ([], False)


def test_a_training_run_leaves_only_its_checkpoints_even_after_a_crash(taught, models, open_workspace_session, folder):
    models("activate", taught)
    with open_workspace_session() as session, workspace_data.training_folders(session.workspace) as (current, model):
        private = model.parent
        assert (Model(current).version, private.parent) == (taught, folder)
        (private / "unfinished").mkdir()
        (private / "unfinished" / "checkpoint").touch()
    assert [each.name for each in private.rglob("*")] == ["unfinished", "checkpoint"]
    (private / "left by a crash").touch()
    models("list")
    assert [each.name for each in private.rglob("*")] == ["unfinished", "checkpoint"]


def test_teaching_gets_current_versions_standing_decisions_and_fresh_embeddings(session, starter):
    session.take(row("decided", BREAST), row("amended", BREAST), row("blank", " - "), model=starter)
    session.take_hl7(hl7_message("cancelled", BENIGN, status="X"))
    for name in ("decided", "amended"):
        session.decide(name, "LU")
    session.take(row("amended", BENIGN))
    decided, amended = workspace_data.training_reports(session.workspace, "tumor_group", silent)
    (embedding,) = starter.predict([BREAST])[0].embeddings.values()
    assert (decided[0].report_id, decided[1], len(decided[2])) == ("decided", "LU", 2 * len(embedding))
    assert (amended[0].text, *amended[1:]) == (BENIGN, "", b"")


def test_saving_a_models_results_is_logged(taught, open_workspace_session, export, tmp_path):
    with open_workspace_session() as session:
        export_evaluation_report(
            session.workspace, tmp_path / "results.xlsx", library.evaluation_report_of(session.workspace, taught), []
        )
    assert [each["detail"] for each in export("--log") if each["event"] == "exported"] == ["A model's results"]
