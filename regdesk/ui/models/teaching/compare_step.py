"""The wizard's last step."""

from regdesk.evaluation.result_table import EvaluationReport
from regdesk.ui.models.teaching.step import WizardStep
from regdesk.ui.widgets.controls import SummaryText
from regdesk.ui.widgets.layouts import scroll_area, splitter, vbox
from regdesk.ui.widgets.notices import NoticeBar
from regdesk.ui.widgets.result_tables import ResultTablesView


class CompareStep(WizardStep):
    """Shows the new model's evaluation beside the active model's."""

    def __init__(self) -> None:
        super().__init__("Compare and activate")
        self.evaluation, self.version = EvaluationReport([], []), ""
        self.summary, self.result_tables, self._notice = SummaryText("Summary"), ResultTablesView(), NoticeBar()
        self.initial_focus = self.result_tables.chooser
        results = splitter((self.result_tables, 2), (self.summary, 1), vertical=True)
        self.setLayout(vbox(scroll_area(vbox(results)), self._notice))

    def show_evaluation(self, evaluation: EvaluationReport, version: str, activation_warning: str) -> None:
        """Shows a finished run's results. `version` is the new model's, or "" if the run only measured."""
        self.evaluation, self.version = evaluation, version
        self.summary.show_lines(evaluation.summary)
        self.result_tables.show_tables(evaluation.result_tables)
        saved_text = f"The new model is kept as {version}. If you activate it, {activation_warning}"
        self._notice.set_text(
            saved_text if version else "This run only measured. Save its results if you want to keep them."
        )
