"""What is known of one model: its results, the reports that explain each code, and its latest check."""

from PySide6.QtWidgets import QStackedLayout, QTabWidget

from regdesk.domain.provenance import Support
from regdesk.evaluation.result_table import EvaluationReport, ResultTable
from regdesk.services.evaluation.stored_models import StoredModelEvaluation
from regdesk.services.models import library
from regdesk.services.models.library import StoredModel
from regdesk.storage.workspace import Workspace
from regdesk.ui.exports import save_evaluation_report
from regdesk.ui.jobs import Worker
from regdesk.ui.models.provenance_list import ProvenanceList
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import SummaryText, button
from regdesk.ui.widgets.layouts import frame
from regdesk.ui.widgets.notices import EmptyState
from regdesk.ui.widgets.plots import preload_plotting
from regdesk.ui.widgets.result_tables import ResultTablesView

_NOTHING = EvaluationReport([], [])
_EXPLAINED, _CHECK = 1, 2  # Tabs.
_CHECK_IT = "Check it against labelled reports before using it."
_TEACH = "Teach a new model from your registry's coded tumors, or check this one against labelled reports."


class ModelDetails(QTabWidget):
    """Its `summary` and `saving` follow the tab, and are laid out by its owner."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._kept: StoredModel | None = None  # With `_findings`, once they are loaded.
        self._findings = _NOTHING
        self._checked: StoredModelEvaluation | None = None
        self.summary, self.saving = SummaryText("Summary"), button("&Save results…", self._save)
        self.result_tables, self.explained, self.check = ResultTablesView(), ProvenanceList(session), ResultTablesView()
        self._unmeasured, self._results = EmptyState("quality", "Not measured on your reports", ""), QStackedLayout()
        results = frame(self._results)  # First, or the stack would show its first widget as a window.
        self._results.addWidget(self.result_tables)
        self._results.addWidget(self._unmeasured)
        self.tabBar().setAccessibleName("About this model")
        parts = (results, self.explained, self.check)
        for part, title in zip(parts, ("Results", "Reports that explain each code", "Latest check"), strict=True):
            self.addTab(part, title)
        self.currentChanged.connect(self._follow_tab)
        session.cleared.connect(self._forget)
        self._forget()

    def show_model(self, kept: StoredModel) -> None:
        def read(workspace: Workspace) -> tuple[EvaluationReport, dict[Support, int]]:
            findings = library.evaluation_report_of(workspace, kept.version)
            if findings.result_tables:
                preload_plotting()
            return findings, library.provenance_counts(workspace, kept.version)

        self._session.read(Worker.LISTS, self, read, lambda found: self._show(kept, *found))

    def show_check(self, checked: StoredModelEvaluation) -> None:
        self._checked = checked
        self.check.show_tables(checked.findings.result_tables)
        self.setTabVisible(_CHECK, True)
        self.setCurrentIndex(_CHECK)
        self._follow_tab()

    def comparison(self, kept: StoredModel, active: StoredModel) -> ResultTable | None:
        """Only one that is between these two."""
        if self._checked and list(self._checked.versions) == [kept.version, active.version]:
            return self._checked.findings.result_tables[0]
        loaded = self._kept and self._kept.version == kept.version and self._findings.result_tables
        return self._findings.result_tables[0] if loaded and kept.training.get("from") == active.version else None

    def focus_search(self) -> None:
        if self.isTabVisible(_EXPLAINED):
            self.setCurrentIndex(_EXPLAINED)
            self.explained.focus_search()

    def _forget(self) -> None:
        self._checked = None
        self.explained.forget()
        self._show(None, _NOTHING, {})

    def _show(self, kept: StoredModel | None, findings: EvaluationReport, counts: dict[Support, int]) -> None:
        self._kept, self._findings = kept, findings
        self.result_tables.show_tables(findings.result_tables)
        self._results.setCurrentIndex(int(bool(kept) and not findings.result_tables))
        self._unmeasured.advice.setText(_TEACH if kept and kept.starter else _CHECK_IT)
        checked = bool(kept and self._checked and kept.version == self._checked.versions[0])
        for tab, shown in ((_CHECK, checked), (_EXPLAINED, any(counts.values()))):
            if not shown and self.currentIndex() == tab:
                self.setCurrentIndex(0)
            self.setTabVisible(tab, shown)
        if kept and any(counts.values()):
            self.explained.show_model(kept.version, counts)
        self._follow_tab()

    def _on_show(self) -> StoredModelEvaluation:
        return (
            self._checked
            if self._checked and self.currentIndex() == _CHECK
            else StoredModelEvaluation([], self._findings, [])
        )

    def _follow_tab(self) -> None:
        findings = self._on_show().findings
        self.summary.show_lines(findings.summary or (_about(self._kept) if self._kept else []))
        self.saving.setEnabled(bool(findings.result_tables))

    def _save(self) -> None:
        save_evaluation_report(self, self._session, self._on_show().findings, self._on_show().listings)


def _about(kept: StoredModel) -> list[str]:
    answers = ", ".join(f"{task.title.lower()} ({len(task.classes):,} classes)" for task in kept.tasks)
    origin = "comes with regdesk, and has seen none of your reports" if kept.starter else "was imported"
    return [f"This model {origin}.", f"It answers: {answers}."]
