"""Answers that are not in force, but that a change of model will bring in or bring back."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Select, and_, delete, exists, insert, literal, select, update

from regdesk.domain.messages import Message
from regdesk.domain.prediction import Prediction
from regdesk.domain.result import Answer, Result
from regdesk.storage.message_json import decode, encode
from regdesk.storage.repositories.answers.current import AnswerRepository
from regdesk.storage.repositories.answers.rows import (
    ANSWER_COLUMNS,
    PREDICTION_COLUMNS,
    answer_from_row,
    answer_to_row,
    select_answers,
)
from regdesk.storage.repositories.base import KeyRange, Repository
from regdesk.storage.repositories.embeddings import EMBEDDING_DTYPE, embedding_of_report
from regdesk.storage.schema import answers, embeddings, is_amended, reports
from regdesk.storage.schema import staged_predictions as staged


class Stage(StrEnum):
    NEXT = "next"  # What the model that is being activated has said so far.
    EARLIER = "earlier"  # What the last activation replaced, for a roll-back.
    RETIRED = "retired"  # Answers to tasks that the active model lacks, with their holds and decisions.


@dataclass(frozen=True, slots=True)
class StagedAnswer:
    answer: Answer
    model: str
    versions: int  # How many the report had when the answer was staged.


@dataclass(frozen=True)
class PredictionColumns:
    """The fields of `Prediction` for a batch of reports. Half a million reports leave no time for an object each."""

    suggested: Sequence[str]
    confidence: NDArray[np.floating[Any]]  # Shape (reports,).
    reason: Sequence[Message | None]
    forced_review: Sequence[bool]
    evidence: Sequence[str]
    evidence_start: Sequence[int]
    scores: NDArray[np.float32]  # Shape (reports, classes).
    attention: NDArray[np.floating[Any]]  # Shape (reports,).


@dataclass(frozen=True)
class PredictionBatch:
    keys: Sequence[int]
    versions: Sequence[int]  # How many each report has.
    embeddings: NDArray[np.float32]  # Shape (reports, width).
    by_task: Mapping[str, PredictionColumns]


_AMENDED = select(reports.c.key).where(is_amended(reports))
_CURRENT_VERSIONS = select(reports.c.versions).where(reports.c.key == staged.c.report).scalar_subquery()
_COLUMNS = (*ANSWER_COLUMNS, "versions", "stage")
IS_NEXT = staged.c.stage == Stage.NEXT


class StagedAnswerRepository(Repository):
    """A report is *ready* once it has a next answer. A task with no next answer then keeps the one that it has."""

    def load(self, stage: Stage, keys: Sequence[int]) -> Mapping[int, Mapping[str, StagedAnswer]]:
        """By report key, then by task."""
        query = select_answers(staged).add_columns(staged.c.versions)
        found: defaultdict[int, dict[str, StagedAnswer]] = defaultdict(dict)
        for key, task, model, *columns, versions in self._db.execute(
            query.where(staged.c.stage == stage, staged.c.report.in_(keys))
        ):
            found[key][task] = StagedAnswer(answer_from_row(*columns), model, versions)
        return found

    def count_ready(self) -> int:
        return self._count(_ready())

    def ready(self, keys: KeyRange) -> list[int]:
        return self._dialect.integers(self._db, _ready().where(staged.c.report.between(*keys)))

    def not_ready(self, model: str) -> list[int]:
        """The keys, in order, of the reports whose current version has no answers of this model, in force or next."""
        done = _ready().where(staged.c.report.not_in(_AMENDED) | (staged.c.versions == _CURRENT_VERSIONS))
        outdated = self._use(AnswerRepository).coded_by_other(model)
        return sorted(set(outdated).difference(self._dialect.integers(self._db, done)))

    def next_models(self) -> set[str]:
        """The models that the next answers are from. A roll-back may bring back several."""
        return set(self._db.scalars(select(staged.c.model).where(IS_NEXT).distinct()))

    def current_batch(
        self, keys: Sequence[int], model: str, tasks: Sequence[str], encoder_hash: str
    ) -> PredictionBatch | None:
        """The predictions in force, and the cached embeddings, of those of these reports that `model` coded.

        `keys` must be in order. With no `encoder_hash`, the embeddings have width 0. Reports with no text or no
        embedding are left out, and None is returned if that leaves none.
        """
        vector = embeddings.c.vector if encoder_hash else literal(b"")
        query = select(*reports.c["key", "versions"], vector).where(reports.c.key.between(keys[0], keys[-1]))
        if encoder_hash:
            query = query.join(embeddings, embedding_of_report(encoder_hash))
        for task in tasks:
            answer = answers.alias()
            theirs = answer.c.report == reports.c.key, self._dialect.unindexed(answer.c.task) == task
            query = query.add_columns(*answer.c[PREDICTION_COLUMNS]).join_from(reports, answer, and_(*theirs))
            query = query.where(answer.c.model == model, answer.c.scores != b"")
        wanted = set(keys)
        if not (rows := [row for row in self._tuples(query) if row[0] in wanted]):
            return None
        found, versions, vectors, *columns = zip(*rows, strict=True)
        width = len(PREDICTION_COLUMNS)
        by_task = {task: _from_columns(*columns[at * width : (at + 1) * width]) for at, task in enumerate(tasks)}
        return PredictionBatch(found, versions, _matrix(vectors, EMBEDDING_DTYPE), by_task)

    def add_next_batch(self, model: str, batch: PredictionBatch, wanted: Sequence[bool]) -> None:
        """Stages the batch's predictions as the next answers, for the reports where `wanted` is true."""
        rows: list[tuple[Any, ...]] = []
        for task, predictions in batch.by_task.items():
            about = batch.keys, repeat(task), repeat(model)
            no_hold_or_decision = repeat(""), repeat(""), repeat(None)
            columns = *about, *_to_columns(predictions), *no_hold_or_decision, batch.versions, repeat(Stage.NEXT.value)
            rows += compress(zip(*columns, strict=False), wanted)
        self._add_next(rows)

    def add_next(self, model: str, predicted: Sequence[tuple[Result, Mapping[str, Prediction]]]) -> set[int]:
        """Stages each report's predictions as its next answers. Returns the keys of the reports that took them."""
        return self._add_next(
            [
                (*answer_to_row(result.key, task, model, Answer(prediction)), result.versions, Stage.NEXT.value)
                for result, predictions in predicted
                for task, prediction in predictions.items()
            ]
        )

    def _add_next(self, rows: Sequence[Sequence[Any]]) -> set[int]:
        """Leaves out the reports that were amended or erased while the model read them."""
        query = select(*reports.c["key", "versions"]).where(reports.c.key.in_({row[0] for row in rows}))
        versions = dict(self._tuples(query))
        current = [row for row in rows if versions.get(row[0]) == row[-2]]
        self._dialect.insert_rows(self._db, staged, _COLUMNS, current, replace=True)
        return {row[0] for row in current}

    def copy_earlier_to_next(self, only_model: str | None) -> None:
        chosen = select(*staged.c[_COLUMNS[:-1]], literal(Stage.NEXT)).where(staged.c.stage == Stage.EARLIER)
        chosen = chosen.where(staged.c.model == only_model) if only_model else chosen
        self._db.execute(insert(staged).from_select(_COLUMNS, chosen))

    def keep_as_earlier(self, keys: KeyRange, incoming_model: str, all_tasks: bool) -> None:
        """Copies the answers in force that next ones will replace or, with `all_tasks`, all of those reports'."""
        outdated = answers.c.report.between(*keys) & (answers.c.model != incoming_model)
        other = staged.alias()
        same_answer = other.c.report == answers.c.report, other.c.task == answers.c.task
        replaced = exists().where(*same_answer, other.c.stage == Stage.NEXT)
        self._copy_answers(Stage.EARLIER, outdated if all_tasks else outdated & replaced)

    def retire_other_tasks(self, keys: KeyRange, tasks: Collection[str]) -> None:
        """Moves the answers to every task but these out of force, and drops the retired answers to these."""
        others = answers.c.report.between(*keys) & answers.c.task.not_in(tasks)
        self._copy_answers(Stage.RETIRED, others)
        self._db.execute(delete(answers).where(others))
        self._delete(Stage.RETIRED, staged.c.report.between(*keys), staged.c.task.in_(tasks))

    def clear(self, stage: Stage, keys: KeyRange | None = None) -> None:
        self._delete(stage, *([staged.c.report.between(*keys)] if keys else []))

    def forget(self, report: int) -> None:
        """For a report that has lost the version that may have been staged. Retired answers keep their decisions."""
        theirs = staged.c.report == report
        self._db.execute(delete(staged).where(theirs, staged.c.stage != Stage.RETIRED))
        self._db.execute(update(staged).where(theirs).values(versions=0))

    def clear_outdated(self) -> None:
        """Deletes the next answers to versions that were amended since."""
        self._delete(Stage.NEXT, staged.c.report.in_(_AMENDED), staged.c.versions != _CURRENT_VERSIONS)

    def _copy_answers(self, stage: Stage, which: ColumnElement[bool]) -> None:
        chosen = select(*answers.c[ANSWER_COLUMNS], reports.c.versions, literal(stage)).join_from(answers, reports)
        self._db.execute(insert(staged).from_select(_COLUMNS, chosen.where(which)))

    def _delete(self, stage: Stage, *conditions: ColumnElement[bool]) -> None:
        self._db.execute(delete(staged).where(staged.c.stage == stage, *conditions))


def _ready() -> Select[Any]:
    return select(staged.c.report).where(IS_NEXT).distinct()


def _matrix(blobs: Sequence[bytes], dtype: str) -> NDArray[np.float32]:
    return np.frombuffer(b"".join(blobs), dtype).astype(np.float32).reshape(len(blobs), -1)


def _from_columns(*columns: Sequence[Any]) -> PredictionColumns:
    """Takes the values of each of PREDICTION_COLUMNS."""
    suggested, confidence, reason, forced, evidence, start, scores, attention = columns
    reasons, logits = list(map(decode, reason)), _matrix(scores, "f")
    return PredictionColumns(
        suggested, np.array(confidence), reasons, forced, evidence, start, logits, np.array(attention)
    )


def _to_columns(batch: PredictionColumns) -> tuple[Sequence[Any], ...]:
    """Gives the values of each of PREDICTION_COLUMNS."""
    return (
        batch.suggested,
        batch.confidence.tolist(),
        list(map(encode, batch.reason)),
        batch.forced_review,
        batch.evidence,
        batch.evidence_start,
        np.ascontiguousarray(batch.scores).view(f"V{batch.scores[0].nbytes}")[:, 0].tolist(),  # Each row's bytes.
        batch.attention.tolist(),
    )
