"""Where a report stands: the model's predictions, and the decisions that overrule them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from regdesk.domain.messages import Message, Note, Reason, code_of
from regdesk.domain.prediction import Prediction
from regdesk.domain.report import Report
from regdesk.domain.task import Task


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
    hold: Message | None = (
        None  # Why it waits for a person whatever the model says, or said before. Deciding clears it.
    )
    decision: Decision | None = None
    coded_as: str = ""  # What an earlier model auto-coded, which may have been exported.

    @property
    def reason(self) -> Message | None:
        if self.hold or self.decision:
            return self.hold
        return self.prediction.reason or self.overruling

    @property
    def overruled(self) -> str:
        """An earlier model's code that this one differs from, until someone has looked."""
        return "" if self.decision or self.coded_as == self.prediction.suggested else self.coded_as

    @property
    def overruling(self) -> Message | None:
        """Says that an earlier model coded it otherwise, if so."""
        return Reason.EARLIER_MODEL_DIFFERS(earlier=self.overruled) if self.overruled else None

    @property
    def blind(self) -> bool:
        """An auditor must not see what the model said."""
        return code_of(self.hold) is Reason.AUDIT_SAMPLE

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
        if self.hold and self.hold.code is Reason.AMENDED_ANSWER_DIFFERS:
            return str(self.hold.params["earlier"])
        return self.overruled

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
    def reasons(self) -> list[Message]:
        """Why any of its answers waits, each reason once."""
        return list(dict.fromkeys(reason for answer in self.answers.values() if (reason := answer.reason)))

    @property
    def flags(self) -> list[Message]:
        """What is worth telling besides the reasons."""
        amended = Note.AMENDED(version=self.versions) if self.versions > 1 else None
        shared = Note.SHARED_ACCESSION() if self.shared_accession else None
        problem = self.report.problem if self.report.problem and self.report.problem not in self.reasons else None
        return list(filter(None, (amended, shared, problem, self.report.note)))


def result_for_version(
    report: Report, predictions: Mapping[str, Prediction], model: str, earlier: Result | None
) -> Result:
    """The result for a new report, or for a new version of `earlier`, whose decisions it keeps."""
    if earlier is None:
        return Result(report, {task: Answer(said, report.problem) for task, said in predictions.items()}, model)
    if not report.collected:  # An amendment often comes without the date.
        report = replace(report, collected=earlier.report.collected)
    answers = dict(earlier.answers)
    for task, prediction in predictions.items():
        before = answers.get(task, Answer(prediction))
        still_held = None if before.hold == earlier.report.problem else before.hold
        # A change that nobody has seen outranks the new version's problem, which the next version would clear.
        hold = _change(before, prediction) or still_held or report.problem
        answers[task] = replace(before, prediction=prediction, hold=hold)
    texts = (*earlier.earlier_texts, earlier.report.text) if earlier.report.text else earlier.earlier_texts
    return replace(
        earlier, report=report, answers=answers, model=model, versions=earlier.versions + 1, earlier_texts=texts
    )


def answer_after_recoding(before: Answer | None, prediction: Prediction) -> Answer:
    """One answer under another model. It keeps its hold and decision, and remembers what was auto-coded before."""
    if before is None:
        return Answer(prediction)
    # One in an audit sample was auto-coded until it was drawn.
    auto_coded = replace(before, decision=None, hold=None if before.blind else before.hold).code
    return Answer(prediction, before.hold, before.decision, auto_coded or before.coded_as)


def result_after_recoding(
    result: Result, tasks: Sequence[Task], predictions: Mapping[str, Prediction], model: str, amended: Collection[str]
) -> Result:
    """The result under another model, with its decisions and holds.

    `amended` names the tasks whose answers are of an earlier version of the report.
    """
    answers = {}
    for task in tasks:
        prediction, before = predictions[task.name], result.answers.get(task.name)
        answer = answer_after_recoding(before, prediction)
        if before and task.name in amended:
            answer = replace(answer, hold=_change(before, prediction) or before.hold or result.report.problem)
        elif not before:
            # Of a report that found something, the current version may be a mere addendum.
            doubtful = result.versions > 1 and prediction.answer == task.nothing_found and _finds(result, tasks)
            answer = replace(answer, hold=Reason.AMENDED_BEFORE_REVIEW() if doubtful else result.report.problem)
        # A code on show would give an audited report's other answers away.
        answers[task.name] = (
            replace(answer, hold=Reason.AUDIT_SAMPLE()) if result.blind and answer.status is Status.AUTO else answer
        )
    return replace(result, answers=answers, model=model)


def _finds(result: Result, tasks: Sequence[Task]) -> bool:
    answered = (task for task in tasks if task.name in result.answers)
    return any(task.is_finding(code) for task in answered for code in result.answers[task.name].possible)


def _change(before: Answer, now: Prediction) -> Message | None:
    said = before.prediction
    if before.decision:
        return (
            None if now.answer == before.decision.code else Reason.AMENDED_AFTER_DECISION(decided=before.decision.code)
        )
    if said.scores and now.suggested != said.suggested:
        return Reason.AMENDED_ANSWER_DIFFERS(earlier=said.suggested)
    # It may be only an addendum to a "suspicious for".
    if (
        said.scores
        and said.forced_review
        and now.reason != said.reason
        and code_of(before.hold) is not Reason.AMENDED_ANSWER_DIFFERS
    ):
        return Reason.AMENDED_BEFORE_REVIEW()
    return Reason.AMENDED_DURING_AUDIT() if before.blind else None


def softmax(scores: Sequence[float]) -> list[float]:
    highest = max(scores)
    weights = [math.exp(score - highest) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]
