"""Where a report stands: the model's predictions, and the decisions that overrule them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from regdesk.domain.prediction import Prediction
from regdesk.domain.report import Report
from regdesk.domain.task import Task

SHARED_ACCESSION = "This accession is also under another patient"
# Workspaces store these two holds by their wording, so rewording one needs a migration.
AUDIT = "Audit sample: code it as you read it"
READ_AS = "Amended, and the earlier version read as "
RECODED = "An earlier model coded it as "
_UNREVIEWED = "Amended, and nobody has reviewed the earlier version"


class Status(StrEnum):
    AUTO = "auto"
    REVIEW = "review"
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"


@dataclass(frozen=True, slots=True)
class Decision:
    code: str
    user: str
    at: datetime
    key: int = 0  # Its row in the workspace.
    shown: str = ""  # The suggestion that the person saw.


@dataclass(frozen=True, slots=True)
class Answer:
    prediction: Prediction
    hold: str = ""  # Why it waits for a person whatever the model says, or said before. Deciding clears it.
    decision: Decision | None = None
    coded_as: str = ""  # What an earlier model auto-coded, which may have been exported.

    @property
    def reason(self) -> str:
        if self.hold or self.decision:
            return self.hold
        return self.prediction.reason or (RECODED + self.coded_as if self.overruled else "")

    @property
    def overruled(self) -> str:
        """An earlier model's code that this one differs from, until someone has looked."""
        return "" if self.decision or self.coded_as == self.prediction.suggested else self.coded_as

    @property
    def blind(self) -> bool:
        """An auditor must not see what the model said."""
        return self.hold == AUDIT

    @property
    def standing(self) -> Decision | None:
        """The decision, unless an amendment has put it in doubt."""
        return None if self.hold else self.decision

    @property
    def likely(self) -> str:
        return self.standing.code if self.standing else self.prediction.suggested

    @property
    def earlier(self) -> str:
        """The answer that an amendment or another model has put in doubt, until someone has looked."""
        if self.hold and self.decision:
            return self.decision.code
        return self.hold.removeprefix(READ_AS) if self.hold.startswith(READ_AS) else self.overruled

    @property
    def possible(self) -> set[str]:
        return {self.likely, self.earlier or self.likely}

    @property
    def code(self) -> str:
        """Empty while it waits for review, so that no guess passes for a code."""
        return "" if self.reason else self.likely

    @property
    def status(self) -> Status:
        if self.reason:
            return Status.REVIEW
        if not self.decision:
            return Status.AUTO
        return Status.CONFIRMED if self.decision.code == self.decision.shown else Status.CORRECTED

    def ranked(self, task: Task) -> list[tuple[str, float]]:
        """The task's classes with their probabilities, likeliest first."""
        shares = softmax(self.prediction.scores or [0.0] * len(task.classes))
        return sorted(zip(task.classes, shares, strict=True), key=lambda pair: -pair[1])


@dataclass(frozen=True, slots=True)
class Result:
    report: Report
    answers: Mapping[str, Answer]  # By task name.
    model: str
    versions: int = 1
    shared_accession: bool = False
    notes: str = ""
    key: int = 0  # Its row in a workspace.
    earlier_texts: tuple[str, ...] = ()  # Oldest first, wherever the report has its own text.

    @property
    def earlier_text(self) -> str:
        return "\n\n(Next version)\n".join(self.earlier_texts)

    @property
    def waiting(self) -> bool:
        return any(answer.reason for answer in self.answers.values())

    @property
    def blind(self) -> bool:
        return any(answer.blind for answer in self.answers.values())

    @property
    def reasons(self) -> str:
        return "; ".join(dict.fromkeys(answer.reason for answer in self.answers.values() if answer.reason))

    @property
    def flags(self) -> str:
        amended = f"Amended (version {self.versions})" if self.versions > 1 else ""
        shared = SHARED_ACCESSION * self.shared_accession
        problem = "" if self.report.problem in self.reasons else self.report.problem
        return "; ".join(filter(None, (amended, shared, problem, self.report.note)))


def result_for_version(
    report: Report, predictions: Mapping[str, Prediction], model: str, earlier: Result | None
) -> Result:
    """The result for a new report, or for a new version of `earlier`, whose decisions it keeps."""
    if earlier is None:
        return Result(report, {task: Answer(said, report.problem) for task, said in predictions.items()}, model)
    answers = dict(earlier.answers)
    for task, prediction in predictions.items():
        before = answers.get(task, Answer(prediction))
        still_held = "" if before.hold == earlier.report.problem else before.hold
        # A change that nobody has seen outranks the new version's problem, which the next version would clear.
        hold = _change(before, prediction) or still_held or report.problem
        answers[task] = replace(before, prediction=prediction, hold=hold)
    texts = (*earlier.earlier_texts, earlier.report.text) if earlier.report.text else earlier.earlier_texts
    return replace(
        earlier, report=report, answers=answers, model=model, versions=earlier.versions + 1, earlier_texts=texts
    )


def result_after_recoding(
    result: Result, tasks: Sequence[Task], predictions: Mapping[str, Prediction], model: str, amended: Collection[str]
) -> Result:
    """The result under another model, with its decisions and holds.

    `amended` names the tasks whose answers are of an earlier version of the report.
    """
    answers = {}
    for task in tasks:
        prediction, before = predictions[task.name], result.answers.get(task.name)
        if before:
            change = (_change(before, prediction) or before.hold or result.report.problem) * (task.name in amended)
            # One in an audit sample was auto-coded until it was drawn.
            coded_as = replace(before, decision=None, hold="" if before.blind else before.hold).code or before.coded_as
            answer = Answer(prediction, change or before.hold, before.decision, coded_as)
        else:
            # Of a report that found something, the current version may be a mere addendum.
            doubtful = result.versions > 1 and prediction.answer == task.nothing_found and _finds(result, tasks)
            answer = Answer(prediction, _UNREVIEWED * doubtful or result.report.problem)
        # A code on show would give an audited report's other answers away.
        answers[task.name] = replace(answer, hold=AUDIT) if result.blind and answer.status is Status.AUTO else answer
    return replace(result, answers=answers, model=model)


def _finds(result: Result, tasks: Sequence[Task]) -> bool:
    answered = (task for task in tasks if task.name in result.answers)
    return any(task.is_finding(code) for task in answered for code in result.answers[task.name].possible)


def _change(before: Answer, now: Prediction) -> str:
    said = before.prediction
    if before.decision:
        return "" if now.answer == before.decision.code else f"Amended after it was decided as {before.decision.code}"
    if said.scores and now.suggested != said.suggested:
        return READ_AS + said.suggested
    # It may be only an addendum to a "suspicious for".
    if said.scores and said.forced_review and now.reason != said.reason and not before.hold.startswith(READ_AS):
        return _UNREVIEWED
    return "Amended while it was in an audit sample" if before.blind else ""


def softmax(scores: Sequence[float]) -> list[float]:
    highest = max(scores)
    weights = [math.exp(score - highest) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]
