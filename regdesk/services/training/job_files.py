"""A job file: all that `regdesk train --job` needs to train with no screen. It holds no report text and no secrets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from regdesk.atomic_file import staged_file
from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.evaluation.audit import STANDARD
from regdesk.intake.options import LayoutOptions
from regdesk.services.patients.registry_tumors import LabelsFile
from regdesk.services.training.config import TrainingConfig
from regdesk.services.training.launcher import can_train
from regdesk.services.training.run import TrainingGoal

FORMAT = 1
_MOST_BYTES = 5_000_000


@dataclass(frozen=True)
class Job:
    config: TrainingConfig
    reports: Sequence[Path] = ()  # Files or folders...
    workspace: Path | None = None  # ...or else a workspace's reports and decisions.
    choices: LayoutOptions = field(default_factory=LayoutOptions)
    labels: LabelsFile | None = None
    model: Path | None = None  # The one in use, if it is neither the starter nor the workspace's.
    goal: TrainingGoal = TrainingGoal.TRAIN
    type_column: str | None = None
    format: int = FORMAT


def save_job(job: Job, path: Path) -> None:
    """What lies in the job's own folder is named from there, so that the folder can be copied to a server."""
    from pydantic import TypeAdapter

    folder = path.resolve().parent

    def portable(each: Path) -> Path:
        return each.resolve().relative_to(folder) if each.resolve().is_relative_to(folder) else each.resolve()

    with staged_file(path) as staged:
        staged.write_bytes(TypeAdapter(Job).dump_json(_with_paths(job, portable, Path()), indent=1) + b"\n")


def load_job(path: Path) -> Job:
    if not can_train():
        raise UserError(TrainingProblem.NOT_INSTALLED())
    from charset_normalizer import from_bytes
    from pydantic import TypeAdapter, ValidationError

    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES)
    except OSError as error:
        raise UserError(TrainingProblem.JOB_UNREADABLE(path=path, cause=error.strerror)) from None
    try:
        text = str(from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best())  # As Notepad saves it.
        job = TypeAdapter(Job).validate_json(text, extra="forbid")
    except ValidationError as error:
        first = error.errors()[0]
        where = f" at {'.'.join(map(str, first['loc']))}" if first["loc"] else ""
        raise UserError(TrainingProblem.JOB_MALFORMED(path=path, where=where, cause=first["msg"])) from None
    if fault := _fault(job):
        raise UserError(TrainingProblem.JOB_INVALID(path=path, rule=fault))
    # Windows writes a path with backslashes, which Linux would take for part of one name.
    return _with_paths(job, lambda each: path.parent / str(each).replace("\\", "/"), path.parent)


def _fault(job: Job) -> str:
    config = job.config
    rules = {
        "it was saved by a newer regdesk": job.format <= FORMAT,
        "it must name either reports or a workspace": bool(job.reports) != bool(job.workspace),
        "cross-validation needs reports in files": job.goal.gives_a_model or not job.workspace,
        "effort must be from 0.01 to 100": 0.01 <= config.effort <= 100,
        "seed must be from 0 to 4,294,967,296": 0 <= config.seed <= 2**32,
        "threshold must be from 0.5 to 1": isinstance(config.threshold, str) or 0.5 <= config.threshold <= 1,
        f"target must be at least {STANDARD}, and under 1": config.target is None or STANDARD <= config.target < 1,
    }
    return next((rule for rule, holds in rules.items() if not holds), "")


def _with_paths(job: Job, change: Callable[[Path], Path], start: Path) -> Job:
    """The encoder is a path only if it is a folder, as seen from `start`."""
    config, labels = job.config, job.labels
    if config.fine_tunes and (start / config.encoder).is_dir():
        config = replace(config, encoder=change(Path(config.encoder)).as_posix())
    return replace(
        job,
        config=config,
        reports=list(map(change, job.reports)),
        workspace=job.workspace and change(job.workspace),
        labels=labels and replace(labels, path=change(labels.path), groups=labels.groups and change(labels.groups)),
        model=job.model and change(job.model),
    )
