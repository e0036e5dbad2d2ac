"""What a workspace gives a study: reports to learn from, and a private place to work."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from sqlalchemy import func, select, true

from regdesk.domain.progress import Progress, tracked
from regdesk.domain.report import Report
from regdesk.inference.model import starter_encoder
from regdesk.paths import STARTER_MODEL
from regdesk.storage import arrivals, models, selection
from regdesk.storage.adoption import Adoption
from regdesk.storage.location import STUDY, folder_errors, study_folder
from regdesk.storage.results import details_of
from regdesk.storage.schema import answers, decisions, embeddings, imports, reports, shelved, versions
from regdesk.storage.shelves import Shelf
from regdesk.storage.workspace import Workspace


def training_model_folder(workspace: Workspace) -> Path:
    """The `folder` that `study_folders` gives. It is there only during a study."""
    return workspace.folder / STUDY / "model"


@contextmanager
def training_folders(workspace: Workspace) -> Iterator[tuple[Path, Path]]:
    """A study's `current` and `folder`. Call `keep` inside: all but `folder.parent / "unfinished"` is then deleted."""
    with study_folder(workspace.folder) as private:
        with folder_errors(workspace.folder):
            training_model_folder(workspace).mkdir(exist_ok=True)
        yield _active_as_folder(workspace, private / "current"), training_model_folder(workspace)


def _active_as_folder(workspace: Workspace, folder: Path) -> Path:
    with workspace.reading() as db, folder_errors(workspace.folder):
        if not (active := Adoption.load(db).active):
            return STARTER_MODEL
        folder.mkdir(exist_ok=True)
        for name, content in models.files_of(db, active).items():
            (folder / name).write_bytes(content)
    return folder


def training_reports(
    workspace: Workspace,
    task_name: str,
    progress: Progress,
    decided_since: datetime | None = None,
    as_of: datetime | None = None,
) -> Iterator[tuple[Report, str, bytes]]:
    """Each report, with its standing decision and the starter's embedding where it has them."""
    key, encoder = reports.c.key, arrivals.encoder_name(starter_encoder())
    standing = select(answers.c.decision).where(
        answers.c.report == key, answers.c.task == task_name, answers.c.hold == ""
    )
    retired = (
        select(shelved.c.decision)
        .where(shelved.c.report == key, shelved.c.shelf == Shelf.RETIRED, shelved.c.task == task_name)
        .where(shelved.c.hold == "", shelved.c.versions == reports.c.versions)
    )
    decision = func.coalesce(standing.scalar_subquery(), retired.scalar_subquery())
    in_time = decisions.c.at <= as_of if as_of else true()
    query = (
        select(*reports.c["report_id", "patient_id", "collected", "lab"], *versions.c["details", "text"])
        .add_columns(decisions.c.code, embeddings.c.vector)
        .join_from(reports, versions, versions.c.key == reports.c.version)
        .outerjoin(decisions, (decisions.c.key == decision) & in_time)
        .outerjoin(embeddings, (embeddings.c.report == key) & (embeddings.c.encoder == encoder))
        .order_by(key)
    )
    if as_of:
        query = query.where(versions.c.import_key.in_(select(imports.c.key).where(imports.c.at <= as_of)))
    if decided_since:
        query = query.where(decisions.c.at >= decided_since)
    with workspace.reading() as db, db.execute(query) as rows:
        total = selection.count(db, select(key))
        for *ids, details, text, code, vector in tracked(rows, total, "Reading the workspace", progress):
            if details.get("problem") != {"code": "cancelled_by_lab"} and any(map(str.isalnum, text)):
                yield Report(text, *ids, **details_of(details)), code or "", vector or b""
