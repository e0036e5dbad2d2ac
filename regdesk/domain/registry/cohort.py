"""A registry's reports with what is known about them, for one task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from regdesk.domain.messages import Message
from regdesk.domain.prediction import Prediction
from regdesk.domain.task import Task


@dataclass(frozen=True, slots=True)
class LabeledReport:
    """One report to train or evaluate on, with what is known of its answer."""

    text: str
    report_id: str = ""
    patient_id: str = ""  # Empty when it names nobody.
    codes: tuple[str, ...] = ()  # Its patient's, from the registry. Several primaries may give several.
    label: str = ""  # Of this very report, from a label column or a reviewer's decision. It may be "undetermined".
    cancer_type: str = ""  # With `lab`, only for breaking results down.
    lab: str = ""
    embedding: bytes = b""  # The starter's, where a workspace has it: little-endian float16.
    problem: Message | None = None  # Why it goes to review whatever the model says, as in Report.

    def with_problem(self, prediction: Prediction) -> Prediction:
        """The prediction, sent to review if this report has a problem."""
        return replace(prediction, reason=self.problem, forced_review=True) if self.problem else prediction


@dataclass(frozen=True)
class Cohort:
    task: Task  # With every class that the codes and labels use.
    reports: Sequence[LabeledReport]
    left_out: Mapping[Message, Sequence[str]] = field(default_factory=dict)  # Patients' ids, by the reason.
    notes: Sequence[str] = ()  # What was read and matched, in sentences with no ids.

    @property
    def labelled(self) -> list[LabeledReport]:
        return [report for report in self.reports if report.label]
