"""The append-only log, and the workspace's settings."""

import getpass
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, func, insert, select

from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.storage.caution import handed_down
from regdesk.storage.schema import backups, log, reports, settings
from regdesk.storage.sqlite import database

THRESHOLDS = "thresholds"
JUDGING = "judging"  # By model version, then by task: Manifest.judging.


def stamp() -> dict[str, Any]:
    return {"user": getpass.getuser(), "at": datetime.now().astimezone()}


def record(db: Connection, event: str, detail: str = "", report: int | None = None, model: str = "") -> int:
    """`detail` must hold no ids, file names or text. Gives the entry's key."""
    entry = {**stamp(), "event": event, "detail": detail, "report": report, "model": model}
    return int(db.execute(insert(log).returning(log.c.key), entry).scalar_one())


def last_entry(db: Connection) -> int:
    return int(db.scalar(select(func.max(log.c.key))) or 0)


def entries(db: Connection, report: int | None = None, limit: int | None = None) -> Iterator[Row[Any]]:
    """Newest first, each with its report's ids unless that was erased."""
    query = select(log, reports.c.report_id, reports.c.patient_id).outerjoin(reports, reports.c.key == log.c.report)
    if report:
        query = query.where(log.c.report == report)
    yield from db.execute(query.order_by(log.c.key.desc()).limit(limit))


def last_report(db: Connection) -> int:
    return int(db.scalar(select(func.max(reports.c.key))) or 0)


def remember_backup(db: Connection, path: Path) -> None:
    """So that erasing a patient can name the backups that hold them."""
    db.execute(insert(backups), {"at": stamp()["at"], "path": str(path.resolve()), "last_report": last_report(db)})


def setting(db: Connection, name: str, default: Any = None) -> Any:
    value = db.scalar(select(settings.c.value).where(settings.c.name == name))
    return default if value is None else value


def set_setting(db: Connection, name: str, value: Any) -> None:
    db.execute(database.upsert(settings), {"name": name, "value": value})


def model(db: Connection) -> str:
    """The version that coded the latest report. Audits and thresholds are about it."""
    return str(setting(db, "model", ""))


def thresholds(db: Connection) -> dict[str, dict[str, float]]:
    """The registry's own, by model version and then by task: confidence means something else under another model."""
    own = dict(setting(db, THRESHOLDS, {}))
    return own | handed_down(own)


def models_alike(db: Connection, task: Task) -> list[str]:
    """That version, and any other whose answers to `task` are its very own, so that their audits speak for it."""
    judging = {version: by_task.get(task.name) for version, by_task in setting(db, JUDGING, {}).items()}
    own = judging.get(model(db))
    return [version for version, other in judging.items() if other == own] if own else [model(db)]


def tasks(db: Connection) -> list[Task]:
    return [Task(**stored) for stored in setting(db, "tasks", [])] or [TUMOR_GROUP, METASTASIS]


def set_tasks(db: Connection, given: Sequence[Task]) -> None:
    set_setting(db, "tasks", [asdict(task) for task in given])
