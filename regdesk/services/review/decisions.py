"""A person's decisions and notes. Each is on the disk, and in the log, before it is acknowledged."""

from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import Connection, insert, select, update

from regdesk.domain.errors import UserError
from regdesk.domain.messages import DecisionProblem
from regdesk.domain.result import Decision, Result
from regdesk.storage import journal, results
from regdesk.storage.message_json import decode, encode
from regdesk.storage.schema import decisions, notes, reports
from regdesk.storage.workspace import Workspace


def decide(workspace: Workspace, seen: Result, codes: Mapping[str, str]) -> int:
    """Answers tasks of the report as it was `seen`. Gives the action, for `undo`."""
    with workspace.writing() as db:
        result = _current(db, seen.key)
        if result.versions != seen.versions:
            raise UserError(DecisionProblem.JUST_AMENDED())
        if result.model != seen.model:
            raise UserError(DecisionProblem.JUST_RECODED())
        return record_decisions(db, result, codes)


def record_decisions(
    db: Connection,
    result: Result,
    codes: Mapping[str, str],
    on_behalf_of: str = "",
    shown: Mapping[str, str] | None = None,
) -> int:
    """`shown` has the suggestions that the person saw, where those may not be the current ones."""
    tasks = {task.name: task for task in journal.tasks(db)}
    if not codes or any(task not in tasks or code not in tasks[task].choices for task, code in codes.items()):
        raise UserError(DecisionProblem.UNKNOWN_ANSWER())
    shown = {task: result.answers[task].prediction.suggested for task in codes} | dict(shown or {})
    told = (f"{task}: {code} (suggested {shown[task]})" for task, code in codes.items())
    event = "decided in a spreadsheet" if on_behalf_of else "decided"
    action = journal.record(db, event, "; ".join(told), result.key, result.model)
    stamp = journal.stamp()
    stamp["user"] = on_behalf_of or stamp["user"]
    version = db.scalar(select(reports.c.version).where(reports.c.key == result.key))
    answers = dict(result.answers)
    for task, code in codes.items():
        before = answers[task]
        row = {**stamp, "report": result.key, "version": version, "task": task, "code": code, "action": action}
        row |= {"suggested": shown[task], "model": result.model, "undone": False}
        row |= {
            "earlier_hold": encode(before.hold),
            "earlier_decision": before.decision.key if before.decision else None,
        }
        key = db.execute(insert(decisions).returning(decisions.c.key), row).scalar_one()
        answers[task] = replace(
            before, hold=None, decision=Decision(code, stamp["user"], stamp["at"], key, shown[task])
        )
    results.save(db, [replace(result, answers=answers)], action)
    return action


def undo(workspace: Workspace, action: int) -> int:
    """Puts the report back as it was before `action`, and gives its key. The decision stays on record, as undone."""
    with workspace.writing() as db:
        made = db.execute(select(decisions).where(decisions.c.action == action)).all()
        result = _current(db, made[0].report if made else 0)
        version = db.scalar(select(reports.c.version).where(reports.c.key == result.key))
        answers = dict(result.answers)
        for row in made:
            standing = answers[row.task].decision if row.task in answers else None
            if row.version != version or not standing or standing.key != row.key:
                raise UserError(DecisionProblem.CANNOT_UNDO())
            earlier = db.execute(select(*results.DECISION).where(decisions.c.key == row.earlier_decision)).first()
            answers[row.task] = replace(
                answers[row.task], hold=decode(row.earlier_hold), decision=Decision(*earlier) if earlier else None
            )
        db.execute(update(decisions).where(decisions.c.action == action).values(undone=True))
        entry = journal.record(db, "undone", "; ".join(f"{row.task}: {row.code}" for row in made), result.key)
        results.save(db, [replace(result, answers=answers)], entry)
        return result.key


def add_note(workspace: Workspace, key: int, text: str) -> int:
    """Gives the report's key, as `undo` does."""
    with workspace.writing() as db:
        record_note(db, _current(db, key), text)
    return key


def record_note(db: Connection, result: Result, text: str) -> None:
    db.execute(insert(notes), {**journal.stamp(), "report": result.key, "text": text})
    entry = journal.record(db, "noted", report=result.key)
    db.execute(update(reports).where(reports.c.key == result.key).values(changed=entry))


def _current(db: Connection, key: int) -> Result:
    for result in results.load(db, [key]):
        return result
    raise UserError(DecisionProblem.REPORT_ERASED())
