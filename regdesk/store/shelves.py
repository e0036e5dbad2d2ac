"""Answers that are not in force, but that a change of model will bring in or bring back."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, delete, exists, insert, literal, select

from regdesk.domain.prediction import Prediction
from regdesk.domain.result import Answer
from regdesk.store import journal, results, sqlite
from regdesk.store.schema import answers, reports, shelved


class Shelf(StrEnum):
    NEXT = "next"  # What the model being activated has said so far.
    EARLIER = "earlier"  # What the last activation replaced.
    RETIRED = "retired"  # Of tasks that the active model lacks, with their holds and decisions.


@dataclass(frozen=True, slots=True)
class Shelved:
    answer: Answer
    model: str
    versions: int  # How many the report had.


_COPIED = [each.name for each in shelved.columns if each.name not in ("shelf", "versions")]
_IS_NEXT = exists().where(
    shelved.c.report == reports.c.key, shelved.c.shelf == Shelf.NEXT, shelved.c.versions == reports.c.versions
)


def ready() -> Select[Any]:
    """The reports whose current version has its next answers."""
    return select(reports.c.key).where(_IS_NEXT)


def coded_by_another(db: Connection, model: str) -> Select[Any]:
    """One model gives all of a report's answers, so one task tells."""
    return select(answers.c.report).where(answers.c.task == journal.tasks(db)[0].name, answers.c.model != model)


def unread(db: Connection, model: str) -> Select[Any]:
    return select(reports.c.key).where(reports.c.key.in_(coded_by_another(db, model)), ~_IS_NEXT)


def put_next(db: Connection, model: str, read: Iterable[tuple[int, int, Mapping[str, Prediction]]]) -> None:
    """Takes each report's key, its number of versions, and its predictions."""
    rows = [
        {**results.answer_row(key, task, model, Answer(prediction)), "shelf": Shelf.NEXT, "versions": versions}
        for key, versions, predictions in read
        for task, prediction in predictions.items()
    ]
    if rows:
        db.execute(sqlite.upsert(shelved), rows)


def shelve_answers(db: Connection, shelf: Shelf, which: ColumnElement[bool]) -> None:
    chosen = select(literal(shelf), reports.c.versions, *answers.c[*_COPIED]).join_from(answers, reports).where(which)
    db.execute(insert(shelved).from_select(["shelf", "versions", *_COPIED], chosen))


def make_earlier_next(db: Connection, only_model: str | None) -> None:
    chosen = select(literal(Shelf.NEXT), *shelved.c["versions", *_COPIED]).where(shelved.c.shelf == Shelf.EARLIER)
    chosen = chosen.where(shelved.c.model == only_model) if only_model else chosen
    db.execute(insert(shelved).from_select(["shelf", "versions", *_COPIED], chosen))


def clear(db: Connection, shelf: Shelf, *conditions: ColumnElement[bool]) -> None:
    db.execute(delete(shelved).where(shelved.c.shelf == shelf, *conditions))


def load(db: Connection, shelf: Shelf, keys: Sequence[int]) -> Mapping[int, Mapping[str, Shelved]]:
    query = results.answers_from(shelved).add_columns(shelved.c.versions)
    found: defaultdict[int, dict[str, Shelved]] = defaultdict(dict)
    for key, task, model, *said, versions in db.execute(query.where(shelved.c.shelf == shelf), {"keys": list(keys)}):
        found[key][task] = Shelved(results.answer_of(*said), model, versions)
    return found
