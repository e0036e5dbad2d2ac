"""Turns an `Answer` into the columns of a row, and back. The tables `answers` and `staged_predictions` share them."""

from array import array
from bisect import bisect_right
from typing import Any

from sqlalchemy import Select, Table, select

from regdesk.domain.prediction import Prediction
from regdesk.domain.result import Answer, Decision, Status
from regdesk.domain.task import Task
from regdesk.storage.message_json import decode, encode
from regdesk.storage.schema import decisions

PREDICTION_COLUMNS = (
    "suggested", "confidence", "reason", "forced_review", "evidence", "evidence_start", "scores", "attention",
)  # fmt: skip
ANSWER_COLUMNS = ("report", "task", "model", *PREDICTION_COLUMNS, "hold", "coded_as", "decision")
DERIVED_COLUMNS = ("likely", "status", "waiting_for", "confidence_band", "deferred", "follows_threshold", "may_find")
DECISION_COLUMNS = decisions.c["code", "user", "at", "key", "suggested"]  # In the order of Decision's fields.

# Every confidence that a threshold on offer asks for, of a finding or of "nothing found". Band 0 is the surest, and the
# last is below all of these or forced into review. Workspaces store bands, so a change here needs a migration.
BAND_EDGES = (
    0.7, 0.8, 0.85, 0.9, 0.925, 0.93, 0.95, 0.96, 0.965, 0.97, 0.975, 0.98, 0.985, 0.99, 0.995, 0.9975, 0.998, 0.999,
    0.9995,
)  # fmt: skip


def lowest_confidence(band: int) -> float:
    """The least confidence in a band. It is 0 for the last band, which no threshold lets through."""
    return (*reversed(BAND_EDGES), 0.0)[band]


def select_answers(table: Table) -> Select[Any]:
    """A query whose rows are a report's key, a task, a model, and then the arguments of `answer_from_row`."""
    columns = *table.c[ANSWER_COLUMNS[:-1]], *DECISION_COLUMNS
    return select(*columns).outerjoin_from(table, decisions, decisions.c.key == table.c.decision)


def answer_from_row(*columns: Any) -> Answer:
    suggested, confidence, reason, forced, evidence, start, scores, attention, hold, coded_as, *decision = columns
    prediction = Prediction(
        suggested, confidence, decode(reason), forced, evidence, start, array("f", scores), attention
    )
    return Answer(prediction, decode(hold), Decision(*decision) if decision[0] else None, coded_as)


def answer_to_row(report: int, task: str, model: str, answer: Answer) -> tuple[Any, ...]:
    """The values of ANSWER_COLUMNS."""
    prediction = answer.prediction
    return (
        report,
        task,
        model,
        prediction.suggested,
        prediction.confidence,
        encode(prediction.reason),
        prediction.forced_review,
        prediction.evidence,
        prediction.evidence_start,
        array("f", prediction.scores).tobytes(),
        prediction.attention,
        encode(answer.hold),
        answer.coded_as,
        answer.decision.key if answer.decision else None,
    )


def derived_values(task: Task, answer: Answer) -> tuple[str, str, str, int, bool, bool, bool]:
    """The values of DERIVED_COLUMNS, by which queries filter, count and sort without knowing the domain's rules."""
    prediction, reason, status = answer.prediction, answer.reason, answer.status
    edges_reached = 0 if prediction.forced_review else bisect_right(BAND_EDGES, prediction.confidence)
    return (
        "" if answer.blind else answer.likely,  # A filter must not give an audited answer away.
        status.value,
        reason.code.key if reason else "",
        len(BAND_EDGES) - edges_reached,
        bool(prediction.reason),
        not (answer.hold or answer.decision) and bool(prediction.reason or status is Status.AUTO),
        answer.possible_codes != {task.nothing_found},
    )
