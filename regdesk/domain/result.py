"""Where a report stands: the model's predictions, and the decisions that overrule them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from regdesk.domain.identity.person import PatientRecord
from regdesk.domain.messages import Message, Note, Reason, code_of
from regdesk.domain.prediction import Prediction
from regdesk.domain.report import Change, Report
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
    """One task's answer for one report. A hold outranks a decision, and a decision outranks the prediction."""

    prediction: Prediction
    # A reason for review that is not the model's, such as an amendment. Deciding clears it.
    hold: Message | None = None
    decision: Decision | None = None
    coded_as: str = ""  # What an earlier model auto-coded, which may have been exported.

    @property
    def reason(self) -> Message | None:
        """Why it waits for review, or None if it does not."""
        if self.hold or self.decision:
            return self.hold
        return self.prediction.reason or self.earlier_model_note

    @property
    def overruled(self) -> str:
        """An earlier model's code that this one differs from, until someone has looked."""
        return "" if self.decision or self.coded_as == self.prediction.suggested else self.coded_as

    @property
    def earlier_model_note(self) -> Message | None:
        """Says that an earlier model coded it otherwise, if so."""
        return Reason.EARLIER_MODEL_DIFFERS(earlier=self.overruled) if self.overruled else None

    @property
    def blind(self) -> bool:
        """Whether it is in an audit sample, so that the prediction must stay hidden."""
        return code_of(self.hold) is Reason.AUDIT_SAMPLE

    @property
    def valid_decision(self) -> Decision | None:
        """The decision, unless an amendment has put it in doubt."""
        return None if self.hold else self.decision

    @property
    def likely(self) -> str:
        """The best guess, even while it waits: the valid decision, or else the model's suggestion."""
        return self.valid_decision.code if self.valid_decision else self.prediction.suggested

    @property
    def earlier_code(self) -> str:
        """The answer that an amendment or another model has put in doubt, until someone has looked."""
        if self.hold and self.decision:
            return self.decision.code
        if self.hold and self.hold.code is Reason.AMENDED_ANSWER_DIFFERS:
            return str(self.hold.params["earlier"])
        return self.overruled

    @property
    def possible_codes(self) -> set[str]:
        """The likely code, and an earlier one that is still in doubt."""
        return {self.likely, self.earlier_code or self.likely}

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

    def would_lose_finding(self, task: Task) -> bool:
        """Whether accepting the likely code would replace an earlier finding with "nothing found"."""
        return self.likely == task.nothing_found and any(map(task.is_finding, self.possible_codes))

    def ranked(self, task: Task) -> list[tuple[str, float]]:
        """The task's classes with their probabilities, likeliest first."""
        shares = softmax(self.prediction.scores or [0.0] * len(task.classes))
        return sorted(zip(task.classes, shares, strict=True), key=lambda pair: -pair[1])


@dataclass(frozen=True, slots=True)
class Result:
    """A report's current version, with its answers."""

    report: Report
    answers: Mapping[str, Answer]  # By task name.
    model: str  # The version of the model that gave the predictions.
    versions: int = 1  # How many the report has had.
    shared_accession: bool = False  # Its lab has used its accession for another patient too.
    notes: str = ""
    key: int = 0  # Its row in a workspace.
    earlier_texts: tuple[str, ...] = ()  # Oldest first, wherever the report has its own text.
    patient: PatientRecord | None = None  # None if it names nobody, or if patients were not asked for.

    @property
    def earlier_text(self) -> str:
        return "\n\n(Next version)\n".join(self.earlier_texts)

    @property
    def waiting(self) -> bool:
        return any(answer.reason for answer in self.answers.values())

    @property
    def status(self) -> Status:
        """Review if any answer waits. Otherwise corrected outranks confirmed, which outranks auto."""
        statuses = (answer.status for answer in self.answers.values())
        return Status.REVIEW if self.waiting else max(statuses, key=list(Status).index)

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
        problems = (each for each in (self.report.problem, self.report.doubt) if each and each not in self.reasons)
        return list(filter(None, (amended, shared, *problems, self.report.note)))


def result_for_version(
    report: Report,
    predictions: Mapping[str, Prediction],
    model: str,
    earlier: Result | None,
    change: Change,
    tasks: Sequence[Task],
) -> Result:
    """The result for a new report, or for `earlier` after this `change`. It keeps the decisions."""
    if earlier is None:
        hold = report.doubt or report.problem
        return Result(report, {task: Answer(each, hold) for task, each in predictions.items()}, model)
    if change is Change.COMPLETED:
        return replace(earlier, report=report)
    if change is Change.SUPERSEDED:
        superseded = (*earlier.earlier_texts, report.text) if report.text else earlier.earlier_texts
        held = {
            task.name: _beside_older(earlier.answers[task.name], task, predictions[task.name], report) for task in tasks
        }
        return replace(earlier, answers=held, versions=earlier.versions + 1, earlier_texts=superseded)
    answers = dict(earlier.answers)
    for task, prediction in predictions.items():
        before = answers.get(task, Answer(prediction))
        still_held = None if before.hold == earlier.report.problem else before.hold
        if change is Change.MENDED and before.valid_decision:  # The person has read this very text.
            hold = report.doubt
        else:  # A change that nobody has seen outranks the new version's problem, which the next version would clear.
            hold = _amendment_hold(before, prediction) or still_held or report.doubt or report.problem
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
            answer = replace(answer, hold=_amendment_hold(before, prediction) or before.hold or result.report.problem)
        elif not before:
            # Of a report that found something, the current version may be a mere addendum.
            doubtful = result.versions > 1 and prediction.answer == task.nothing_found and _has_finding(result, tasks)
            answer = replace(answer, hold=Reason.AMENDED_BEFORE_REVIEW() if doubtful else result.report.problem)
        # A code on show would give an audited report's other answers away.
        answers[task.name] = (
            replace(answer, hold=Reason.AUDIT_SAMPLE()) if result.blind and answer.status is Status.AUTO else answer
        )
    return replace(result, answers=answers, model=model)


def _has_finding(result: Result, tasks: Sequence[Task]) -> bool:
    answered = (task for task in tasks if task.name in result.answers)
    return any(task.is_finding(code) for task in answered for code in result.answers[task.name].possible_codes)


def _beside_older(answer: Answer, task: Task, older: Prediction, report: Report) -> Answer:
    """The answer once an older version has arrived. Whatever that one found is looked at, in case the times mislead."""
    hold = report.doubt
    if older.scores and task.is_finding(older.suggested) and older.suggested != answer.likely:
        hold = Reason.AMENDED_ANSWER_DIFFERS(earlier=older.suggested)
    return replace(answer, hold=hold) if hold and (answer.blind or not answer.hold) else answer


def _amendment_hold(before: Answer, now: Prediction) -> Message | None:
    """Why a person must look at a new version, given the answer to the one before it. None if nobody need."""
    old = before.prediction
    if before.decision:
        return (
            None if now.answer == before.decision.code else Reason.AMENDED_AFTER_DECISION(decided=before.decision.code)
        )
    if old.scores and now.suggested != old.suggested:
        return Reason.AMENDED_ANSWER_DIFFERS(earlier=old.suggested)
    # It may be only an addendum to a "suspicious for".
    if (
        old.scores
        and old.forced_review
        and now.reason != old.reason
        and code_of(before.hold) is not Reason.AMENDED_ANSWER_DIFFERS
    ):
        return Reason.AMENDED_BEFORE_REVIEW()
    return Reason.AMENDED_DURING_AUDIT() if before.blind else None


def softmax(scores: Sequence[float]) -> list[float]:
    highest = max(scores)
    weights = [math.exp(score - highest) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]
