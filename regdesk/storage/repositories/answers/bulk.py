"""Changes the answers of a whole workspace, for a new threshold or a new model, a range of reports at a time.

No rule is repeated in SQL. Answers differ in only a few ways that a rule looks at: the suggestion, the reason, the
hold, the decision, and which thresholds the confidence reaches. So the domain's own rule runs once for each such
combination, and its outcome is written to all the answers that share it.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, MetaData, Table, insert, literal, select, union, update

from regdesk.domain.prediction import Prediction, needed_confidence
from regdesk.domain.result import Answer, Decision, answer_after_recoding
from regdesk.domain.task import Task
from regdesk.storage.dialect import Dialect
from regdesk.storage.message_json import decode, encode
from regdesk.storage.repositories.answers.current import AnswerRepository
from regdesk.storage.repositories.answers.rows import BAND_EDGES, DERIVED_COLUMNS, PREDICTION_COLUMNS, derived_values
from regdesk.storage.repositories.answers.staged import IS_NEXT, Stage
from regdesk.storage.repositories.base import KeyRange, Repository
from regdesk.storage.repositories.settings import SettingsRepository
from regdesk.storage.schema import answers, decisions, reports
from regdesk.storage.schema import staged_predictions as staged

_OUTCOME_COLUMNS = ("reason", "coded_as", *DERIVED_COLUMNS)
_temporary = MetaData()
# The distinct outcomes, and which of them each report's answer gets.
_outcomes = Table(
    "bulk_outcomes",
    _temporary,
    Column("number", answers.c.confidence_band.type, primary_key=True),
    *(Column(name, answers.c[name].type) for name in _OUTCOME_COLUMNS),
    prefixes=["TEMPORARY"],
)
_assigned = Table(
    "bulk_assigned",
    _temporary,
    Column("report", reports.c.key.type, primary_key=True),
    Column("outcome", _outcomes.c.number.type),
    prefixes=["TEMPORARY"],
)
# With a confidence, these make an answer as far as any rule can tell. `_answer` takes them.
_STATE = (*answers.c["suggested", "reason", "forced_review", "hold", "coded_as"], *decisions.c["code", "suggested"])
_WITH_DECISION = decisions.c.key == answers.c.decision


class _Outcome(NamedTuple):
    values: tuple[Any, ...]  # Of _OUTCOME_COLUMNS.
    changed: bool  # Whether the answer must be written.
    code_changed: bool  # Whether an export of changes must have the report.
    summary_changed: bool
    let_through: bool  # Whether the model no longer defers it.


@dataclass
class _Changes:
    """The keys of reports, by what has changed."""

    code: set[int] = field(default_factory=set)
    summary: set[int] = field(default_factory=set)
    let_through: bool = False


class BulkAnswerRepository(Repository):
    def __init__(self, db: Connection, dialect: Dialect) -> None:
        super().__init__(db, dialect)
        self._known: dict[Any, dict[tuple[Any, ...], _Outcome]] = {}  # By rule, then by what the rule looks at.

    def apply_threshold(self, keys: KeyRange, model: str, task: Task, threshold: float, entry: int) -> bool:
        """Applies `Prediction.with_threshold` to a model's answers. Returns whether that let any through."""

        def rule(confidence: float, *state: Any) -> tuple[Answer | None, Answer]:
            before = _answer(confidence, *state)
            return before, replace(before, prediction=before.prediction.with_threshold(task, threshold))

        needed = _needed_confidences(task, [threshold])
        query = (
            select(answers.c.report, answers.c.confidence, *_STATE)
            .outerjoin_from(answers, decisions, _WITH_DECISION)
            .where(answers.c.report.between(*keys), self._is_task(answers, task), answers.c.model == model)
            .where(answers.c.deferred | (answers.c.confidence < max(needed)))  # The rest pass before and after.
        )
        changes = _Changes()
        with self._outcomes_of(rule, ("threshold", task.name, threshold), task, needed, self._tuples(query), changes):
            theirs = answers.c.report == _assigned.c.report, self._is_task(answers, task)
            self._db.execute(update(answers).where(*theirs, *self._has_outcome(keys)).values(_outcome_values()))
        self._use(AnswerRepository).summarize(changes.summary | changes.code, entry)
        return changes.let_through

    def needing_whole_result(self, keys: KeyRange, tasks_added: bool) -> list[int]:
        """The keys of the reports that `apply_next` cannot change, since one answer's fate depends on another's."""
        in_range = answers.c.report.between(*keys)
        queries = [select(answers.c.report).where(in_range, answers.c.hold != "")]
        if tasks_added:
            queries += [
                select(answers.c.report).where(in_range, answers.c.decision.is_not(None)),
                select(reports.c.key).where(reports.c.key.between(*keys), reports.c.versions > 1),
                select(staged.c.report).where(staged.c.report.between(*keys), staged.c.stage == Stage.RETIRED),
            ]
        return sorted(set(self._db.scalars(union(*queries))))

    def apply_next(
        self,
        keys: KeyRange,
        skipped: Sequence[int],
        model: str,
        added_tasks: Iterable[str],
        thresholds: Mapping[str, Mapping[str, float]],
        entry: int,
    ) -> None:
        """Puts the next answers in force by `answer_after_recoding`, but for the `skipped` reports.

        `model` is the incoming one, whose tasks must be the workspace's by now. `added_tasks` are those that the
        reports have no answers to yet. `thresholds` are the registry's own, by model version and then by task.
        """
        changes, added = _Changes(), set(added_tasks)
        for task in self._use(SettingsRepository).tasks():
            own = {version: by_task[task.name] for version, by_task in thresholds.items() if task.name in by_task}
            self._apply_next_to_task(keys, set(skipped), task, task.name in added, own, changes)

        # An answer that stays takes the model of its report's others: an earlier release's, in some roll-backs.
        next_model = select(staged.c.model).where(IS_NEXT, staged.c.report == answers.c.report).limit(1)
        staying = answers.c.report.between(*keys), self._dialect.unindexed(answers.c.report).not_in(skipped)
        self._db.execute(
            update(answers).where(*staying, answers.c.model != model).values(model=next_model.scalar_subquery())
        )
        self._use(AnswerRepository).summarize(changes.code, entry)
        self._use(AnswerRepository).summarize(changes.summary - changes.code, None)

    def count_overruled(self, keys: KeyRange) -> int:
        """How many ready reports have an undecided answer that an earlier model had auto-coded otherwise."""
        overruled = answers.c.decision.is_(None), answers.c.coded_as != "", answers.c.coded_as != answers.c.suggested
        ready = select(staged.c.report).where(IS_NEXT, staged.c.report.between(*keys))
        query = select(answers.c.report).where(answers.c.report.between(*keys), *overruled)
        return self._count(query.where(self._dialect.unindexed(answers.c.report).in_(ready)).distinct())

    def _apply_next_to_task(
        self, keys: KeyRange, skipped: set[int], task: Task, added: bool, own: Mapping[str, float], changes: _Changes
    ) -> None:
        def rule(confidence: float, model: str, *state: Any) -> tuple[Answer | None, Answer]:
            prediction = _prediction(confidence, *state[:3]).with_threshold(task, own.get(model))
            before = None if added else _answer(0.0, *state[3:])  # No rule looks at a replaced confidence.
            return before, answer_after_recoding(before, prediction)

        incoming = IS_NEXT, self._is_task(staged, task)
        query = select(*staged.c["report", "confidence", "model", "suggested", "reason", "forced_review"])
        if not added:
            query = query.add_columns(*_STATE).join_from(staged, answers, _same_answer())
            query = query.outerjoin(decisions, _WITH_DECISION)
        rows = self._tuples(query.where(*incoming, staged.c.report.between(*keys)))
        rows = [row for row in rows if row[0] not in skipped]
        name, needed = ("recoding", task.name, added, *own.items()), _needed_confidences(task, own.values())
        with self._outcomes_of(rule, name, task, needed, rows, changes, write_all=True):
            values = {column: staged.c[column] for column in ("model", *PREDICTION_COLUMNS)} | _outcome_values()
            assigned = *incoming, staged.c.report == _assigned.c.report, *self._has_outcome(keys)
            if added:
                values |= {"report": staged.c.report, "task": staged.c.task, "hold": literal("")}
                self._db.execute(insert(answers).from_select(list(values), select(*values.values()).where(*assigned)))
            else:
                self._db.execute(update(answers).where(*assigned, _same_answer()).values(values))

    @contextmanager
    def _outcomes_of(
        self,
        rule: Callable[..., tuple[Answer | None, Answer]],
        name: Any,
        task: Task,
        needed: Iterable[float],
        rows: Sequence[tuple[Any, ...]],
        changes: _Changes,
        write_all: bool = False,
    ) -> Iterator[None]:
        """Fills the temporary tables with the rule's outcome for each row, and notes what changes.

        A row is a report's key, a confidence, and the rest of the rule's arguments. The rule returns the answer before
        and after, and may compare the confidence only with those in `needed`. Its outcomes are remembered by `name`.
        """
        edges, known = sorted({*BAND_EDGES, *needed}), self._known.setdefault(name, {})
        numbers: dict[tuple[Any, ...], int] = {}
        assigned = []
        for row in rows:
            state = bisect_right(edges, row[1]), row[2:]
            outcome = known.get(state) or known.setdefault(state, _outcome(task, *rule(*row[1:])))
            if write_all or outcome.changed:
                assigned.append((row[0], numbers.setdefault(outcome.values, len(numbers))))
            if outcome.summary_changed:
                (changes.code if outcome.code_changed else changes.summary).add(row[0])
            changes.let_through |= outcome.let_through
        _temporary.create_all(self._db, checkfirst=False)
        numbered = [(number, *values) for values, number in numbers.items()]
        self._dialect.insert_rows(self._db, _outcomes, _outcomes.c.keys(), numbered)
        self._dialect.insert_rows(self._db, _assigned, _assigned.c.keys(), assigned)
        yield  # After a failure, rolling the transaction back drops the tables.
        _temporary.drop_all(self._db, checkfirst=False)

    def _has_outcome(self, keys: KeyRange) -> tuple[ColumnElement[bool], ...]:
        return _assigned.c.report.between(*keys), _outcomes.c.number == _assigned.c.outcome

    def _is_task(self, table: Table, task: Task) -> ColumnElement[bool]:
        return self._dialect.unindexed(table.c.task) == task.name


def _same_answer() -> ColumnElement[bool]:
    return (answers.c.report == staged.c.report) & (answers.c.task == staged.c.task)


def _outcome_values() -> dict[str, ColumnElement[Any]]:
    return {name: _outcomes.c[name] for name in _OUTCOME_COLUMNS}


def _needed_confidences(task: Task, thresholds: Iterable[float]) -> set[float]:
    return {needed_confidence(task, code, threshold) for threshold in thresholds for code in task.classes}


def _prediction(confidence: float, suggested: str, reason: str, forced_review: bool) -> Prediction:
    return Prediction(suggested, confidence, decode(reason), bool(forced_review))


def _answer(confidence: float, *state: Any) -> Answer:
    """An answer with the values of _STATE. It lacks what no rule looks at, such as the evidence and who decided."""
    *prediction, hold, coded_as, decided, shown = state
    decision = Decision(decided, "", datetime.min, shown=shown) if decided else None
    return Answer(_prediction(confidence, *prediction), decode(hold), decision, coded_as)


def _outcome(task: Task, before: Answer | None, after: Answer) -> _Outcome:
    values = encode(after.prediction.reason), after.coded_as, *derived_values(task, after)
    if not before:
        return _Outcome(values, True, True, True, False)
    changed = before.prediction.reason != after.prediction.reason
    code_changed = before.code != after.code
    summary_changed = (
        code_changed or changed or before.possible_codes != after.possible_codes or before.likely != after.likely
    )
    return _Outcome(values, changed, code_changed, summary_changed, changed and not after.prediction.reason)
