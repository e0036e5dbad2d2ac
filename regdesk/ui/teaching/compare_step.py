"""The new model beside the active one."""

from regdesk.domain.study import Findings
from regdesk.ui.teaching.step import Step
from regdesk.ui.widgets.basics import column, scrolling, split
from regdesk.ui.widgets.exhibits import ExhibitsView
from regdesk.ui.widgets.findings import Sentences
from regdesk.ui.widgets.signs import Notice


class CompareStep(Step):
    def __init__(self) -> None:
        super().__init__("Compare and activate")
        self.findings, self.version = Findings([], []), ""
        self.summary, self.exhibits, self._outlook = Sentences("Summary"), ExhibitsView(), Notice()
        self.first_stop = self.exhibits.chooser
        results = split((self.exhibits, 2), (self.summary, 1), vertical=True)
        self.setLayout(column(scrolling(column(results)), self._outlook))

    def show_findings(self, findings: Findings, version: str, consequences: str) -> None:
        self.findings, self.version = findings, version
        self.summary.show_lines(findings.summary)
        self.exhibits.show_exhibits(findings.exhibits)
        kept = f"The new model is kept as {version}. If you activate it, {consequences}"
        self._outlook.say(kept if version else "This run only measured. Save its results if you want to keep them.")
