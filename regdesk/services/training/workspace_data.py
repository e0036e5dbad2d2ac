"""What a workspace gives a training run: reports to learn from, and a private place to work."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from regdesk.domain.filter import Filter
from regdesk.domain.messages import Reason, code_of
from regdesk.domain.progress import Progress, tracked
from regdesk.domain.report import Report
from regdesk.inference.model import starter_encoder
from regdesk.paths import STARTER_MODEL
from regdesk.services.models.library import model_files
from regdesk.storage.location import TRAINING_FOLDER, folder_errors, private_training_folder
from regdesk.storage.workspace import Workspace


def training_model_folder(workspace: Workspace) -> Path:
    """Where a run writes its model. It exists only inside `training_folders`."""
    return workspace.folder / TRAINING_FOLDER / "model"


@contextmanager
def training_folders(workspace: Workspace) -> Iterator[tuple[Path, Path]]:
    """Gives a folder that holds the active model, and an empty one for the new model.

    Store the new model inside the block, since all but a stopped run's checkpoints is deleted when it ends.
    """
    with private_training_folder(workspace.folder) as private:
        with folder_errors(workspace.folder):
            training_model_folder(workspace).mkdir(exist_ok=True)
        yield _active_as_folder(workspace, private / "current"), training_model_folder(workspace)


def _active_as_folder(workspace: Workspace, folder: Path) -> Path:
    with workspace.reading() as store, folder_errors(workspace.folder):
        if not (active := store.settings.activation().active):
            return STARTER_MODEL
        folder.mkdir(exist_ok=True)
        for name, content in model_files(store, active).items():
            (folder / name).write_bytes(content)
    return folder


def training_reports(
    workspace: Workspace,
    task_name: str,
    progress: Progress,
    decided_since: datetime | None = None,
    as_of: datetime | None = None,
) -> Iterator[tuple[Report, str, bytes]]:
    """Each report that has text and is not cancelled, with its decided code and the starter's float16 embedding.

    The code and the embedding may be empty. `decided_since` keeps only the reports that were decided from then on,
    and `as_of` leaves out the reports and decisions that came later.
    """
    with workspace.reading() as store:
        total = store.report_lists.count(Filter())
        stored = store.decisions.with_reports(task_name, starter_encoder(), decided_since, as_of)
        for report, code, embedding in tracked(stored, total, "Reading the workspace", progress):
            if code_of(report.problem) is not Reason.CANCELLED_BY_LAB and any(map(str.isalnum, report.text)):
                yield report, code, embedding
