"""Answers that are not in force, but that a change of model will bring in or bring back."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    and_,
    delete,
    exists,
    insert,
    literal,
    literal_column,
    select,
    union_all,
)

from regdesk.domain.result import Answer
from regdesk.storage import journal, results
from regdesk.storage.arrivals import encoder_name
from regdesk.storage.schema import answers, embeddings, reports, shelved
from regdesk.storage.sqlite import database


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
_AMENDED = select(reports.c.key).where(reports.c.versions > literal_column("1"))
_VERSIONS = select(reports.c.versions).where(reports.c.key == shelved.c.report).scalar_subquery()
RECALLED = ("scores", "attention", "reason", "forced_review", "evidence", "evidence_start")


def ready() -> Select[Any]:
    """The reports that have next answers. A task that is not among those keeps the answer that it has."""
    return select(shelved.c.report).where(shelved.c.shelf == Shelf.NEXT).distinct()


def coded_by_another(db: Connection, model: str) -> Select[Any]:
    """One model gives all of a report's answers, so one task tells. An index can serve < and >, but not !=."""
    coded = select(answers.c.report).where(answers.c.task == journal.tasks(db)[0].name)
    return select(union_all(coded.where(answers.c.model < model), coded.where(answers.c.model > model)).subquery())


def unread(db: Connection, model: str) -> list[int]:
    """The reports, in order, whose current version still lacks this model's answers."""
    done = ready().where(shelved.c.report.not_in(_AMENDED) | (shelved.c.versions == _VERSIONS))
    return sorted(set(database.numbers(db, coded_by_another(db, model))).difference(database.numbers(db, done)))


def clear_outdated(db: Connection) -> None:
    """The next answers to a version that was amended since."""
    clear(db, Shelf.NEXT, shelved.c.report.in_(_AMENDED), shelved.c.versions != _VERSIONS)


def recallable(db: Connection, span: tuple[int, int], model: str, tasks: Sequence[str], encoder: str) -> Sequence[Any]:
    """Of each report that `model` coded: its key, its number of versions, its embedding, and RECALLED for each task."""
    key = reports.c.key
    query = select(key, reports.c.versions, embeddings.c.vector if encoder else literal(b"")).where(key.between(*span))
    if encoder:
        query = query.join(embeddings, (embeddings.c.report == key) & (embeddings.c.encoder == encoder_name(encoder)))
    for task in tasks:
        said = answers.alias()
        theirs = said.c.report == key, database.unindexed(said.c.task) == task, said.c.model == model
        query = query.add_columns(*said.c[RECALLED]).join_from(reports, said, and_(*theirs)).where(said.c.scores != b"")
    return database.plain_rows(db, query)


def put_next(db: Connection, rows: Sequence[Sequence[Any]]) -> set[int]:
    """Each row has results.ANSWER_COLUMNS, and the report's number of versions.

    Leaves out the reports that were amended or erased meanwhile, and gives the others.
    """
    held = select(*reports.c["key", "versions"]).where(reports.c.key.in_({row[0] for row in rows}))
    now = dict(database.plain_rows(db, held))
    rows = [(*row, Shelf.NEXT.value) for row in rows if now.get(row[0]) == row[-1]]
    database.put(db, shelved, (*results.ANSWER_COLUMNS, "versions", "shelf"), rows, replacing=True)
    return {row[0] for row in rows}


def shelve_replaced(db: Connection, span: tuple[int, int], model: str, same_tasks: bool) -> None:
    """Keeps the answers that the next ones will replace, for rolling back. If the tasks change, it keeps them all."""
    which = answers.c.report.between(*span) & (answers.c.model != model)
    coming = shelved.alias()
    replaced = exists().where(
        coming.c.report == answers.c.report, coming.c.shelf == Shelf.NEXT, coming.c.task == answers.c.task
    )
    shelve_answers(db, Shelf.EARLIER, which & replaced if same_tasks else which)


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
