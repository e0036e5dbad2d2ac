"""The tabs that describe the selected model."""

from PySide6.QtWidgets import QStackedLayout, QTabWidget

from regdesk.domain.registry.provenance import Support
from regdesk.evaluation.result_table import EvaluationReport, ResultTable
from regdesk.services.evaluation.stored_models import StoredModelEvaluation
from regdesk.services.models import library
from regdesk.services.models.library import StoredModel
from regdesk.services.models.provenance import provenance_counts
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

_NO_EVALUATION = EvaluationReport([], [])
_PROVENANCE_TAB, _CHECK_TAB = 1, 2
_CHECK_ADVICE = "Check it against labelled reports before using it."
_TEACH_ADVICE = "Teach a new model from your registry's coded tumors, or check this one against labelled reports."


class ModelDetails(QTabWidget):
    """Shows one model's evaluation, the reports that explain each code, and the results of its latest check.

    `summary` and `save_button` follow the current tab, but the owner places them in its own layout.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._model: StoredModel | None = None  # Set together with `_evaluation`, once that is loaded.
        self._evaluation = _NO_EVALUATION
        self._latest_check: StoredModelEvaluation | None = None
        self.summary, self.save_button = SummaryText("Summary"), button("&Save results…", self._save)
        self.result_tables, self.provenance, self.check_tables = (
            ResultTablesView(),
            ProvenanceList(session),
            ResultTablesView(),
        )
        self._empty_state, self._results_stack = (
            EmptyState("quality", "Not measured on your reports", ""),
            QStackedLayout(),
        )
        results = frame(self._results_stack)  # Done first, or the stack would show its first widget as a window.
        self._results_stack.addWidget(self.result_tables)
        self._results_stack.addWidget(self._empty_state)
        self.tabBar().setAccessibleName("About this model")
        tabs = (results, self.provenance, self.check_tables)
        for tab, title in zip(tabs, ("Results", "Reports that explain each code", "Latest check"), strict=True):
            self.addTab(tab, title)
        self.currentChanged.connect(self._update_summary)
        session.cleared.connect(self._clear)
        self._clear()

    def show_model(self, model: StoredModel) -> None:
        """Loads the model's stored evaluation and provenance in the background, and shows them."""

        def read(workspace: Workspace) -> tuple[EvaluationReport, dict[Support, int]]:
            evaluation = library.evaluation_report_of(workspace, model.version)
            if evaluation.result_tables:
                preload_plotting()
            return evaluation, provenance_counts(workspace, model.version)

        self._session.read(Worker.LISTS, self, read, lambda loaded: self._show(model, *loaded))

    def show_check(self, check: StoredModelEvaluation) -> None:
        """Shows the results of a check against labelled reports. They are not stored."""
        self._latest_check = check
        self.check_tables.show_tables(check.report.result_tables)
        self.setTabVisible(_CHECK_TAB, True)
        self.setCurrentIndex(_CHECK_TAB)
        self._update_summary()

    def comparison(self, model: StoredModel, active: StoredModel) -> ResultTable | None:
        """A table that compares exactly these two models, from the latest check or from training, or None."""
        if self._latest_check and list(self._latest_check.versions) == [model.version, active.version]:
            return self._latest_check.report.result_tables[0]
        loaded = self._model and self._model.version == model.version and self._evaluation.result_tables
        return self._evaluation.result_tables[0] if loaded and model.training.get("from") == active.version else None

    def focus_search(self) -> None:
        if self.isTabVisible(_PROVENANCE_TAB):
            self.setCurrentIndex(_PROVENANCE_TAB)
            self.provenance.focus_search()

    def _clear(self) -> None:
        self._latest_check = None
        self.provenance.clear()
        self._show(None, _NO_EVALUATION, {})

    def _show(self, model: StoredModel | None, evaluation: EvaluationReport, counts: dict[Support, int]) -> None:
        self._model, self._evaluation = model, evaluation
        self.result_tables.show_tables(evaluation.result_tables)
        self._results_stack.setCurrentIndex(int(bool(model) and not evaluation.result_tables))
        self._empty_state.advice.setText(_TEACH_ADVICE if model and model.starter else _CHECK_ADVICE)
        has_check = bool(model and self._latest_check and model.version == self._latest_check.versions[0])
        for tab, shown in ((_CHECK_TAB, has_check), (_PROVENANCE_TAB, any(counts.values()))):
            if not shown and self.currentIndex() == tab:
                self.setCurrentIndex(0)
            self.setTabVisible(tab, shown)
        if model and any(counts.values()):
            self.provenance.show_model(model.version, counts)
        self._update_summary()

    def _shown_evaluation(self) -> StoredModelEvaluation:
        return (
            self._latest_check
            if self._latest_check and self.currentIndex() == _CHECK_TAB
            else StoredModelEvaluation([], self._evaluation, [])
        )

    def _update_summary(self) -> None:
        evaluation = self._shown_evaluation().report
        self.summary.show_lines(evaluation.summary or (_describe(self._model) if self._model else []))
        self.save_button.setEnabled(bool(evaluation.result_tables))

    def _save(self) -> None:
        save_evaluation_report(self, self._session, self._shown_evaluation().report, self._shown_evaluation().listings)


def _describe(model: StoredModel) -> list[str]:
    """The summary for a model that has no evaluation: where it came from, and its tasks."""
    answers = ", ".join(f"{task.title.lower()} ({len(task.classes):,} classes)" for task in model.tasks)
    origin = "comes with regdesk, and has seen none of your reports" if model.starter else "was imported"
    return [f"This model {origin}.", f"It answers: {answers}."]
