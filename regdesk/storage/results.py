"""Loads results from the workspace, and saves their answers."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any

from sqlalchemy import BindParameter, Connection, Table, bindparam, literal, select

from regdesk.domain.prediction import Prediction
from regdesk.domain.report import Report
from regdesk.domain.result import Answer, Decision, Result
from regdesk.storage import footing, summaries
from regdesk.storage.message_json import decode, encode, from_dict
from regdesk.storage.schema import answers, decisions, notes, reports, versions
from regdesk.storage.sqlite import database

_KEYS: BindParameter[list[int]] = bindparam("keys", expanding=True)
_PREDICTION = ("suggested", "confidence", "reason", "forced_review", "evidence", "evidence_start")
_of_prediction = attrgetter(*_PREDICTION)
ANSWER_COLUMNS = ("report", "task", "model", "hold", "coded_as", "scores", "attention", *_PREDICTION, "decision")
DECISION = decisions.c["code", "user", "at", "key", "suggested"]


def answers_from(table: Table) -> Any:
    """Each row is a report's key, a task, a model, and what `answer_of` takes."""
    return (
        select(*table.c[ANSWER_COLUMNS[:-1]], *DECISION)
        .join_from(table, decisions, decisions.c.key == table.c.decision, isouter=True)
        .where(table.c.report.in_(_KEYS))
    )


_ANSWERS = answers_from(answers)
_NOTES = select(*notes.c["report", "text"]).where(notes.c.report.in_(_KEYS)).order_by(notes.c.key)
_REPORTS = (
    select(*reports.c["key", "report_id", "patient_id", "collected", "lab", "versions", "shared_accession"])
    .add_columns(versions.c.details)
    .join(versions, versions.c.key == reports.c.version)
    .where(reports.c.key.in_(_KEYS))
)
_WITH_TEXT = {True: _REPORTS.add_columns(versions.c.text), False: _REPORTS.add_columns(literal(""))}
_EARLIER = (
    select(*versions.c["report", "text"])
    .join(reports, reports.c.key == versions.c.report)
    .where(reports.c.key.in_(_KEYS), versions.c.key != reports.c.version, versions.c.text != "")
    .order_by(versions.c.key)
)
_BATCH = 500


def load(db: Connection, keys: Sequence[int], text: bool = False) -> list[Result]:
    """In the order of `keys`, leaving out any that were erased."""
    wanted = {"keys": list(keys)}
    answered: defaultdict[int, dict[str, Answer]] = defaultdict(dict)
    models = {}
    for key, task, model, *said in db.execute(_ANSWERS, wanted).all():
        answered[key][task] = answer_of(*said)
        models[key] = model
    noted = defaultdict(list)
    for key, note in db.execute(_NOTES, wanted):
        noted[key].append(note)
    earlier = defaultdict(list)
    for key, words in db.execute(_EARLIER, wanted) if text else ():
        earlier[key].append(words)
    found = {}
    for key, report_id, patient_id, collected, lab, count, shared, details, words in db.execute(
        _WITH_TEXT[text], wanted
    ).all():
        report = Report(words, report_id, patient_id, collected, lab, **details_of(details))
        found[key] = Result(
            report, answered[key], models[key], count, shared, "\n".join(noted[key]), key, tuple(earlier[key])
        )
    return [found[key] for key in keys if key in found]


def details_of(stored: dict[str, Any]) -> dict[str, Any]:
    return {k: from_dict(v) if k in ("problem", "note") else v for k, v in stored.items()}


def answer_of(hold: str, coded_as: str, scores: bytes, attention: float, *rest: Any) -> Answer:
    suggested, confidence, reason, forced_review, evidence, start, *decision = rest
    prediction = Prediction(
        suggested, confidence, decode(reason), forced_review, evidence, start, array("f", scores), attention
    )
    return Answer(prediction, decode(hold), Decision(*decision) if decision[0] else None, coded_as)


def batches(keys: Iterable[int]) -> Iterator[list[int]]:
    remaining = iter(keys)
    while batch := list(islice(remaining, _BATCH)):
        yield batch


def stream(db: Connection, keys: Iterable[int], text: bool = False) -> Iterator[Result]:
    for batch in batches(keys):
        yield from load(db, batch, text)


def save(db: Connection, results: Sequence[Result], entry: int | None) -> None:
    """Stores the results' answers as changed by log entry `entry`. With none, an export of changes passes them by."""
    if not results:
        return
    rows = [
        (*answer_row(result.key, task, result.model, answer), *_for_filtering(answer))
        for result in results
        for task, answer in result.answers.items()
    ]
    database.put(db, answers, (*ANSWER_COLUMNS, "likely", "status", "waiting_for", "footing"), rows, replacing=True)
    summaries.renew(db, list(results[0].answers), [result.key for result in results], entry)


def answer_row(report: int, task: str, model: str, answer: Answer) -> tuple[Any, ...]:
    """In the order of ANSWER_COLUMNS."""
    said, decision = answer.prediction, answer.decision.key if answer.decision else None
    scores = array("f", said.scores).tobytes()
    return (
        report,
        task,
        model,
        encode(answer.hold),
        answer.coded_as,
        scores,
        said.attention,
        *(encode(x) if at == 2 else x for at, x in enumerate(_of_prediction(said))),
        decision,
    )


def _for_filtering(answer: Answer) -> tuple[str, str, str, int]:
    # A filter must not give an audited answer away.
    return (
        "" if answer.blind else answer.likely,
        answer.status.value,
        answer.reason.code.key if answer.reason else "",
        footing.of_answer(answer),
    )
