"""What a patient's reports say together."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from regdesk.domain.dates import first_day, last_day
from regdesk.domain.identity.person import PatientRecord
from regdesk.domain.messages import Message, Reason
from regdesk.domain.result import Answer, Result, Status, softmax
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, UNDETERMINED, Task

LATE_AFTER_DAYS = 120
_DECIDED_SCORE = 10.0  # A person's answer, as a logit and as an attention score: more than the model gives any report.


@dataclass(frozen=True, slots=True)
class PatientAnswer:
    likely: str
    confidence: float
    reason: Message | None
    status: Status
    weights: Sequence[float]  # Of each of the patient's reports; they sum to one.
    explaining: Sequence[Result]  # The reports that give this answer, weightiest first.

    @property
    def code(self) -> str:
        return "" if self.reason else self.likely


@dataclass(frozen=True, slots=True)
class LateMetastasis:
    result: Result
    days: int  # After diagnosis; the most that it can be, where a date is partial.


@dataclass(frozen=True)
class Patient:
    record: PatientRecord  # Its key is 0 for a report that names nobody, and so stands alone.
    results: Sequence[Result]  # Oldest first; undated ones last.
    answers: dict[str, PatientAnswer]
    tasks: Mapping[str, Task]  # By name. A registry's own model may have other groups than the starter.
    registry_diagnosed: str = ""
    shares_an_id: bool = False  # With another patient.

    @classmethod
    def of(
        cls, results: Sequence[Result], tasks: Sequence[Task], registry_diagnosed: str = "", shares_an_id: bool = False
    ) -> Self:
        ordered = sorted(results, key=lambda result: result.report.collected or "9999")
        answers = {task.name: _pool(task, ordered) for task in tasks}
        record = results[0].patient or PatientRecord(0, (results[0].report.person,))
        return cls(record, ordered, answers, {task.name: task for task in tasks}, registry_diagnosed, shares_an_id)

    @property
    def patient_id(self) -> str:
        """The first id that the patient came with, or else what the report had in its place."""
        return self.record.patient_id or self.results[0].report.patient_id

    @property
    def waiting(self) -> bool:
        return any(answer.reason for answer in self.answers.values())

    @property
    def blind(self) -> bool:
        """Whether any report is in an audit sample, so that the patient's answers must stay hidden."""
        return any(result.blind for result in self.results)

    @property
    def possible_second_primary(self) -> bool:
        task = self.tasks.get(TUMOR_GROUP.name)
        return bool(task and sum(map(task.is_finding, {each.answers[task.name].likely for each in self.results})) > 1)

    @property
    def first_metastasis(self) -> Result | None:
        return next(iter(self._finding(METASTASIS)), None)

    @property
    def diagnosed(self) -> str:
        return self.registry_diagnosed or next((each.report.collected for each in self._finding(TUMOR_GROUP)), "")

    def late_metastasis(self, after_days: int) -> LateMetastasis | None:
        """The first metastasis collected that long after diagnosis, even if there was one at diagnosis too."""
        for result in self._finding(METASTASIS) if self.diagnosed else ():
            if result.report.collected:
                days = (last_day(result.report.collected) - first_day(self.diagnosed)).days
                is_the_diagnosis = not self.registry_diagnosed and result is self._finding(TUMOR_GROUP)[0]
                if days > after_days and not is_the_diagnosis:
                    return LateMetastasis(result, days)
        return None

    def _finding(self, task: Task) -> list[Result]:
        """Reports that still wait count too: a list to check should err on the long side."""
        if task.name not in self.tasks:
            return []
        is_finding = self.tasks[task.name].is_finding
        return [result for result in self.results if any(map(is_finding, result.answers[task.name].possible_codes))]


def _pool(task: Task, results: Sequence[Result]) -> PatientAnswer:
    """The head's classifier is linear, so its answer for a bag is the attention-weighted sum of the reports' logits.

    Thresholds are set on single reports, so only coded reports make a patient coded; the bag never overrules them.
    """
    answers = [result.answers[task.name] for result in results]
    weights = softmax([_attention(task, answer) for answer in answers])
    weighted = [
        [weight * score for score in _scores(task, each)] for weight, each in zip(weights, answers, strict=True)
    ]
    bag = dict(zip(task.classes, softmax([sum(column) for column in zip(*weighted, strict=True)]), strict=True))

    codes = {answer.code for answer in answers}
    findings = {code for code in codes if task.is_finding(code)}
    likely = {answer.likely for answer in answers}
    candidates = findings or set(filter(task.is_finding, likely)) or (likely & {UNDETERMINED}) or likely
    suggested = max(sorted(candidates), key=lambda code: bag.get(code, 0.0))
    explaining = sorted(
        (at for at, each in enumerate(answers) if each.likely == suggested), key=lambda at: -weights[at]
    )

    # Where a task has one finding, as metastasis does, one coded report settles it whatever the others say.
    settled = findings == set(filter(task.is_finding, task.classes))
    waiting = (
        None if settled or "" not in codes else Reason.REPORT_IN_REVIEW() if len(answers) > 1 else answers[0].reason
    )
    reason = Reason.SEVERAL_FINDINGS() if len(findings) > 1 else waiting
    coded = (answers[at].status for at in explaining if answers[at].code)
    status = Status.REVIEW if reason else max(coded, key=list(Status).index)
    sure = [1.0 if answers[at].valid_decision else answers[at].prediction.confidence for at in explaining]
    # One report is enough to find something; to find nothing, all of them must be right.
    confidence = math.prod(sure) if suggested == task.nothing_found else max(sure)
    confidence = bag.get(suggested, 0.0) if len(findings) > 1 else confidence
    return PatientAnswer(suggested, confidence, reason, status, weights, [results[at] for at in explaining])


def _attention(task: Task, answer: Answer) -> float:
    if answer.likely != answer.prediction.suggested:
        return _DECIDED_SCORE if task.is_finding(answer.likely) else -_DECIDED_SCORE
    return answer.prediction.attention if answer.prediction.scores else -_DECIDED_SCORE


def _scores(task: Task, answer: Answer) -> Sequence[float]:
    if answer.valid_decision or not answer.prediction.scores:
        return [_DECIDED_SCORE * (code == answer.likely) for code in task.classes]
    return answer.prediction.scores
