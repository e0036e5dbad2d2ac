"""Saves the answers that are in force. `ReportRepository.load` reads them."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Select, select, union_all

from regdesk.domain.result import Result
from regdesk.storage.repositories.answers.rows import ANSWER_COLUMNS, DERIVED_COLUMNS, answer_to_row, derived_values
from regdesk.storage.repositories.answers.summaries import update_summaries
from regdesk.storage.repositories.base import Repository
from regdesk.storage.repositories.settings import SettingsRepository
from regdesk.storage.schema import answers


class AnswerRepository(Repository):
    def save(self, results: Sequence[Result], entry: int | None) -> None:
        """Stores the results' answers. With a log `entry`, the next export of changes has these reports."""
        if not results:
            return
        tasks = {task.name: task for task in self._use(SettingsRepository).tasks()}
        rows = [
            (*answer_to_row(result.key, task, result.model, answer), *derived_values(tasks[task], answer))
            for result in results
            for task, answer in result.answers.items()
        ]
        self._dialect.insert_rows(self._db, answers, (*ANSWER_COLUMNS, *DERIVED_COLUMNS), rows, replace=True)
        update_summaries(self._db, list(tasks), [result.key for result in results], entry)

    def summarize(self, keys: Iterable[int], entry: int | None) -> None:
        """Updates the summaries of reports whose answers were changed in bulk. `entry` is as for `save`."""
        update_summaries(self._db, [task.name for task in self._use(SettingsRepository).tasks()], sorted(keys), entry)

    def count_coded_by_other(self, model: str) -> int:
        """How many reports have the answers of another model than this one."""
        return self._count(self._coded_by_other(model))

    def coded_by_other(self, model: str) -> list[int]:
        """The keys of those reports, in any order."""
        return self._dialect.integers(self._db, self._coded_by_other(model))

    def _coded_by_other(self, model: str) -> Select[Any]:
        # One model gives all of a report's answers, so one task tells. An index can serve < and >, but not !=.
        coded = select(answers.c.report).where(answers.c.task == self._use(SettingsRepository).tasks()[0].name)
        return select(union_all(coded.where(answers.c.model < model), coded.where(answers.c.model > model)).subquery())
