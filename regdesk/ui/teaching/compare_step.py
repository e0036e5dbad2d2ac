"""The new model beside the active one."""

from regdesk.evaluation.result_table import EvaluationReport
from regdesk.ui.teaching.step import WizardStep
from regdesk.ui.widgets.controls import SummaryText
from regdesk.ui.widgets.layouts import scroll_area, splitter, vbox
from regdesk.ui.widgets.notices import NoticeBar
from regdesk.ui.widgets.result_tables import ResultTablesView


class CompareStep(WizardStep):
    def __init__(self) -> None:
        super().__init__("Compare and activate")
        self.findings, self.version = EvaluationReport([], []), ""
        self.summary, self.result_tables, self._outlook = SummaryText("Summary"), ResultTablesView(), NoticeBar()
        self.initial_focus = self.result_tables.chooser
        results = splitter((self.result_tables, 2), (self.summary, 1), vertical=True)
        self.setLayout(vbox(scroll_area(vbox(results)), self._outlook))

    def show_findings(self, findings: EvaluationReport, version: str, consequences: str) -> None:
        self.findings, self.version = findings, version
        self.summary.show_lines(findings.summary)
        self.result_tables.show_tables(findings.result_tables)
        kept = f"The new model is kept as {version}. If you activate it, {consequences}"
        self._outlook.set_text(
            kept if version else "This run only measured. Save its results if you want to keep them."
        )
