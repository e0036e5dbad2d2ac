"""A person's decisions and notes. Each is on the disk, and in the log, before it is acknowledged."""

from collections.abc import Mapping
from dataclasses import replace

from regdesk.domain.errors import UserError
from regdesk.domain.messages import DecisionProblem
from regdesk.domain.result import Result
from regdesk.storage.repositories import Repositories
from regdesk.storage.workspace import Workspace


def decide(workspace: Workspace, seen: Result, codes: Mapping[str, str]) -> int:
    """Records `codes`, by task, for the report as the person has `seen` it. Returns the action that `undo` takes."""
    with workspace.writing() as store:
        result = _current(store, seen.key)
        if result.versions != seen.versions:
            raise UserError(DecisionProblem.JUST_AMENDED())
        if result.model != seen.model:
            raise UserError(DecisionProblem.JUST_RECODED())
        return record_decisions(store, result, codes)


def record_decisions(
    store: Repositories,
    result: Result,
    codes: Mapping[str, str],
    on_behalf_of: str = "",
    shown: Mapping[str, str] | None = None,
) -> int:
    """As `decide`, inside the caller's transaction.

    For decisions from a spreadsheet, `on_behalf_of` names who made them, and `shown` has the suggestions that they saw.
    """
    tasks = {task.name: task for task in store.settings.tasks()}
    if not codes or any(task not in tasks or code not in tasks[task].choices for task, code in codes.items()):
        raise UserError(DecisionProblem.UNKNOWN_ANSWER())
    shown = {task: result.answers[task].prediction.suggested for task in codes} | dict(shown or {})
    summary = "; ".join(f"{task}: {code} (suggested {shown[task]})" for task, code in codes.items())
    action = store.log.record(
        "decided in a spreadsheet" if on_behalf_of else "decided", summary, result.key, result.model
    )
    answers = dict(result.answers)
    for task, code in codes.items():
        decision = store.decisions.add(result, task, code, shown[task], action, on_behalf_of)
        answers[task] = replace(answers[task], hold=None, decision=decision)
    store.answers.save([replace(result, answers=answers)], action)
    return action


def undo(workspace: Workspace, action: int) -> int:
    """Puts the report back as it was before `action`, and returns its key. The decision stays on record, as undone."""
    with workspace.writing() as store:
        made = store.decisions.of_action(action)
        result = _current(store, made[0].report if made else 0)
        answers = dict(result.answers)
        for each in made:
            latest = answers[each.task].decision if each.task in answers else None
            if each.amended_since or not latest or latest.key != each.key:
                raise UserError(DecisionProblem.CANNOT_UNDO())
            answers[each.task] = replace(answers[each.task], hold=each.earlier_hold, decision=each.earlier_decision)
        store.decisions.mark_undone(action)
        entry = store.log.record("undone", "; ".join(f"{each.task}: {each.code}" for each in made), result.key)
        store.answers.save([replace(result, answers=answers)], entry)
        return result.key


def add_note(workspace: Workspace, key: int, text: str) -> int:
    """Adds a note to a report. Returns the report's key, as `undo` does."""
    with workspace.writing() as store:
        record_note(store, _current(store, key), text)
    return key


def record_note(store: Repositories, result: Result, text: str) -> None:
    """As `add_note`, inside the caller's transaction."""
    store.decisions.add_note(result.key, text, store.log.record("noted", report=result.key))


def _current(store: Repositories, key: int) -> Result:
    if found := store.reports.load([key]):
        return found[0]
    raise UserError(DecisionProblem.REPORT_ERASED())
