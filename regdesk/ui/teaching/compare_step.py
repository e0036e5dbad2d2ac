"""The new model beside the active one."""

from regdesk.evaluation.result_table import EvaluationReport
from regdesk.ui.teaching.step import Step
from regdesk.ui.widgets.basics import column, scrolling, split
from regdesk.ui.widgets.evaluation_report import Sentences
from regdesk.ui.widgets.notices import Notice
from regdesk.ui.widgets.result_tables import ResultTablesView


class CompareStep(Step):
    def __init__(self) -> None:
        super().__init__("Compare and activate")
        self.findings, self.version = EvaluationReport([], []), ""
        self.summary, self.result_tables, self._outlook = Sentences("Summary"), ResultTablesView(), Notice()
        self.first_stop = self.result_tables.chooser
        results = split((self.result_tables, 2), (self.summary, 1), vertical=True)
        self.setLayout(column(scrolling(column(results)), self._outlook))

    def show_findings(self, findings: EvaluationReport, version: str, consequences: str) -> None:
        self.findings, self.version = findings, version
        self.summary.show_lines(findings.summary)
        self.result_tables.show_exhibits(findings.result_tables)
        kept = f"The new model is kept as {version}. If you activate it, {consequences}"
        self._outlook.say(kept if version else "This run only measured. Save its results if you want to keep them.")
