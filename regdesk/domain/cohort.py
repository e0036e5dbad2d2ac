"""A registry's reports with what is known about them, for one task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from regdesk.domain.messages import Message
from regdesk.domain.prediction import Prediction
from regdesk.domain.task import Task


@dataclass(frozen=True, slots=True)
class LabeledReport:
    """One report."""

    text: str
    report_id: str = ""
    patient_id: str = ""  # Empty when it names nobody.
    codes: tuple[str, ...] = ()  # Its patient's, from the registry. Several primaries may give several.
    label: str = ""  # Of this very report, from a label column or a reviewer's decision. It may be "undetermined".
    cancer_type: str = ""  # With `lab`, only for breaking results down.
    lab: str = ""
    embedding: bytes = b""  # The starter's, where a workspace has it: little-endian float16.
    problem: Message | None = None  # Why it goes to review whatever the model says, as in Report.

    def answered(self, said: Prediction) -> Prediction:
        return replace(said, reason=self.problem, forced_review=True) if self.problem else said


@dataclass(frozen=True)
class Cohort:
    task: Task  # With every class that the codes and labels use.
    reports: Sequence[LabeledReport]
    left_out: Mapping[Message, Sequence[str]] = field(default_factory=dict)  # Why, to the ids of patients with no case.
    notes: Sequence[str] = ()  # What was read and matched, in sentences with no ids.

    @property
    def labelled(self) -> list[LabeledReport]:
        return [case for case in self.reports if case.label]
