"""The review queue as a spreadsheet to fill in elsewhere, and its way back."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.filter import Filter
from regdesk.domain.messages import DecisionProblem, Message, joined_text
from regdesk.domain.progress import Progress, tracked
from regdesk.domain.result import Result
from regdesk.domain.task import Task
from regdesk.domain.wording import counted
from regdesk.export.rows import date_cell
from regdesk.export.tables import Cell, OutputTable, write_tables
from regdesk.intake.failures import system_errors
from regdesk.intake.formats.detection import detect_format
from regdesk.intake.formats.text import tidy
from regdesk.intake.tables.own_exports import QUEUE_KEY
from regdesk.intake.tables.table import open_tables
from regdesk.services.review.decisions import record_decisions, record_note
from regdesk.storage.repositories import Repositories
from regdesk.storage.repositories.base import current_user
from regdesk.storage.sqlite.spool import Spool
from regdesk.storage.workspace import Workspace

_KEY, _NOTE, _REVIEWER = QUEUE_KEY, "note", "reviewer"
_SUGGESTED = "_suggested"
_LONGEST_LIST = 255
_IDS = ("report_id", "patient_id")


@dataclass(frozen=True)
class Conflict:
    row: str  # Its number, and its sheet where there are several.
    report_id: str
    problem: Message


@dataclass
class DecisionImportSummary:
    applied: int = 0
    unchanged: int = 0  # Already in the workspace.
    blank: int = 0
    conflicts: list[Conflict] = field(default_factory=list)

    def summary(self) -> str:
        total = self.applied + self.unchanged + self.blank + len(self.conflicts)
        return (
            f"Read {counted(total, 'row')}: {self.applied:,} applied, {self.unchanged:,} already here, "
            f"{self.blank:,} left blank, {len(self.conflicts):,} in conflict and not applied."
        )


def export_queue(workspace: Workspace, path: Path, chosen: Filter, progress: Progress) -> int:
    """Writes the chosen reports that wait, with their full text, since a reviewer needs it. Returns their number."""
    with workspace.reading() as store:
        tasks = store.settings.tasks()
        keys = store.report_lists.queue(chosen)
        tokens = store.reports.tokens(keys)
        headers = ["report_id", "patient_id", "collected", "text", "earlier_text", "reason"]
        headers += [task.name + suffix for task in tasks for suffix in (_SUGGESTED, "")]
        queue = tracked(store.reports.stream(keys, text=True), len(keys), "Writing the queue", progress)
        codes = [[task.name, code, title] for task in tasks for code, title in task.choices.items()]
        table = OutputTable(
            "Review",
            [*headers, _NOTE, _REVIEWER, _KEY],
            (_queue_row(_key(workspace, result.key, tokens[result.key]), result, tasks) for result in queue),
            widths={"text": 90, "earlier_text": 50, "reason": 30, _NOTE: 30, _REVIEWER: 16},
            choices={task.name: _drop_down(task, [each[0] for each in codes]) for task in tasks},
            wrapped=True,
        )
        write_tables(path, [table, OutputTable("Codes", ["column", "code", "meaning"], codes)])
    with workspace.writing() as store:
        store.log.record("exported", f"Review queue: {counted(len(keys), 'report')}")
    return len(keys)


def _drop_down(task: Task, listed: list[str]) -> list[str] | str:
    """Excel takes a short list of plain words. Any other is a range of the Codes sheet, whose tasks are `listed`."""
    if all(map(str.isalpha, task.choices)) and len(",".join(task.choices)) <= _LONGEST_LIST:
        return list(task.choices)
    first = listed.index(task.name) + 2
    return f"=Codes!$B${first}:$B${first + len(task.choices) - 1}"


def _queue_row(key: str, result: Result, tasks: Sequence[Task]) -> list[Cell]:
    report = result.report
    reasons = [f"{task.title}: {reason}" for task in tasks if (reason := result.answers[task.name].reason)]
    why = "\n".join(filter(None, (*reasons, joined_text(result.flags))))
    row = [report.report_id, report.patient_id, date_cell(report.collected), report.text, result.earlier_text, why]
    for task in tasks:
        row += ["" if result.blind else result.answers[task.name].likely, ""]
    return [*row, "", "", f"{key}-{result.versions}"]


def _key(workspace: Workspace, report: int, token: bytes) -> str:
    """Its check digits stop a key from naming another report, in another workspace or in a restored one."""
    return f"k{workspace.secret.name[:4]}{token.hex()[:6]}-{report}"


def import_decisions(workspace: Workspace, path: Path, progress: Progress) -> DecisionImportSummary:
    """A row that clashes with a decision, or whose report was amended since the export, is listed and not applied."""
    summary = DecisionImportSummary()
    with workspace.reading() as store:
        tasks = store.settings.tasks()
    rows = Spool(_filled_rows(path, tasks))
    with workspace.writing() as store:
        for number, cells, fault in tracked(rows, len(rows), "Reading the decisions", progress):
            try:
                if fault:
                    raise _RowConflictError(fault)
                _apply(store, workspace, tasks, cells, summary)
            except _RowConflictError as conflict:
                summary.conflicts.append(Conflict(number, cells.get("report_id", ""), conflict.message))
        store.log.record("spreadsheet read", summary.summary())
    return summary


class _RowConflictError(UserError):
    """One row cannot be applied. The others still can."""


def _filled_rows(path: Path, tasks: Sequence[Task]) -> Iterator[tuple[str, dict[str, str], Message | None]]:
    with system_errors(path):
        tables = [table for table in open_tables(path, *detect_format(path)) if table.find(_KEY) is not None]
        if not tables:
            raise UserError(DecisionProblem.NOT_A_QUEUE(file=path.name, column=_KEY))
        for table in tables:
            names = (_KEY, _NOTE, _REVIEWER, *_IDS, *(task.name + end for task in tasks for end in ("", _SUGGESTED)))
            columns = {name: column for name in names if (column := table.find(name)) is not None}
            # A queue from before another model was activated may lack a task, or have one more.
            asked = [task.name for task in tasks if task.name + _SUGGESTED in columns] or [task.name for task in tasks]
            others = (table.find(each.removesuffix(_SUGGESTED)) for each in table.headers if each.endswith(_SUGGESTED))
            retired = {column for column in others if column is not None} - {*columns.values()}
            if missing := [name for name in asked if name not in columns]:
                raise UserError(DecisionProblem.QUEUE_COLUMN_LOST(file=path.name, column=missing[0]))
            for number, cells, fault in table.rows():
                wanted = {} if fault else {name: tidy(cells[column]) for name, column in columns.items()}
                if not fault and any(tidy(cells[column]) for column in retired):
                    fault = DecisionProblem.TASK_RETIRED()
                yield (
                    f"{number} of sheet {table.sheet.number}" if len(tables) > 1 else str(number),
                    wanted,
                    fault,
                )


def _apply(
    store: Repositories,
    workspace: Workspace,
    tasks: Sequence[Task],
    cells: Mapping[str, str],
    summary: DecisionImportSummary,
) -> None:
    codes = {task.name: _code(task, cells[task.name]) for task in tasks if cells.get(task.name)}
    note = cells.get(_NOTE, "")
    if not codes and not note:
        summary.blank += 1
        return
    result = _report_of(store, workspace, cells)
    for task, code in list(codes.items()):
        if made := result.answers[task].valid_decision:
            if made.code != code:
                raise _RowConflictError(
                    DecisionProblem.ALREADY_DECIDED(typed=code, user=made.user, decided=made.code, at=made.at)
                )
            del codes[task]
    is_new_note = bool(note) and f"\n{note}\n" not in f"\n{result.notes}\n"
    if codes:
        user = current_user()
        decider = f"{cells[_REVIEWER]} (through {user})" if cells.get(_REVIEWER) else user
        shown = {task.name: saw for task in tasks if (saw := task.code_for(cells.get(task.name + _SUGGESTED, "")))}
        record_decisions(store, result, codes, decider, shown)
    if is_new_note:
        record_note(store, result, note)
    if codes or is_new_note:
        summary.applied += 1
    else:
        summary.unchanged += 1


def _report_of(store: Repositories, workspace: Workspace, cells: Mapping[str, str]) -> Result:
    parts = re.fullmatch(r"(k\w+-(\d{1,12}))-(\d{1,6})", cells[_KEY].lower())
    found = store.reports.load([key := int(parts[2])]) if parts else []
    if not parts or not found or _key(workspace, key, store.reports.tokens([key])[key]) != parts[1]:
        raise _RowConflictError(DecisionProblem.UNKNOWN_ROW_KEY(key_column=_KEY))
    (result,) = found
    for name in _IDS:
        if name in cells and _comparable_id(cells[name]) != _comparable_id(getattr(result.report, name)):
            raise _RowConflictError(DecisionProblem.ROW_KEY_MISMATCH(column=name, key_column=_KEY))
    if int(parts[3]) != result.versions:
        raise _RowConflictError(DecisionProblem.AMENDED_AFTER_EXPORT())
    return result


def _comparable_id(written_id: str) -> str:
    """The id without the punctuation, leading zeros and letter case that a spreadsheet may change."""
    return re.sub(r"\W", "", written_id).lstrip("0").casefold()


def _code(task: Task, typed: str) -> str:
    if code := task.code_for(typed):
        return code
    raise _RowConflictError(DecisionProblem.UNKNOWN_CODE(task=task.name, codes=task.listing))
