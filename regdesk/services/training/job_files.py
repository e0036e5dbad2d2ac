"""Saves and loads a job: all that `regdesk train --job` needs in order to train with no screen.

A job file holds settings and paths, and no report text or secrets. `job_format` defines its fields.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import msgspec
from msgspec import structs

from regdesk.atomic_file import staged_file
from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.intake.options import LabelLayoutOptions, LayoutOptions
from regdesk.services.patients.registry_tumors import LabelsFile
from regdesk.services.training.config import TrainingConfig
from regdesk.services.training.job_format import (
    JOB_FORMAT,
    JobHeaderJson,
    JobJson,
    LabelChoicesJson,
    LabelsJson,
    ReportChoicesJson,
    config_from_json,
    config_to_json,
)
from regdesk.services.training.run import TrainingGoal

_MAX_BYTES = 5_000_000
_NOTEPAD_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@dataclass(frozen=True)
class Job:
    """What to train, and from which files. It names either `reports` or a `workspace`."""

    config: TrainingConfig
    reports: Sequence[Path] = ()  # Files or folders.
    workspace: Path | None = None  # Its reports and decisions are learned from, and it keeps the model.
    choices: LayoutOptions = field(default_factory=LayoutOptions)  # What the columns of `reports` hold.
    labels: LabelsFile | None = None
    model: Path | None = None  # The model in use, if it is neither the starter nor the workspace's.
    goal: TrainingGoal = TrainingGoal.TRAIN
    type_column: str | None = None  # The column of cancer types, to break results down by.


def save_job(job: Job, path: Path) -> None:
    """Writes the job to `path`. Paths inside its folder are saved as relative, so that the folder can be copied."""
    folder = path.resolve().parent

    def portable(file: Path) -> str:
        file = file.resolve()
        return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()

    content = msgspec.json.format(msgspec.json.encode(_to_json(job, portable)), indent=1)
    with staged_file(path) as staged:
        staged.write_bytes(content + b"\n")


def load_job(path: Path) -> Job:
    """Reads the job at `path`, or raises a UserError that names the first field that is wrong."""
    saved = _parse(_read_text(path), path)
    if bool(saved.reports) == bool(saved.workspace):
        raise UserError(TrainingProblem.JOB_INVALID(path=path, rule=TrainingProblem.JOB_NEEDS_ONE_SOURCE()))
    if saved.workspace and not saved.aim.gives_a_model:
        raise UserError(TrainingProblem.JOB_INVALID(path=path, rule=TrainingProblem.JOB_CANNOT_CROSS_VALIDATE()))
    # A path written on Windows may have backslashes, which Linux would take for part of one name.
    return _from_json(saved, lambda written: path.parent / written.replace("\\", "/"))


def _read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES)
    except OSError as error:
        raise UserError(TrainingProblem.JOB_UNREADABLE(path=path, cause=error.strerror)) from None
    return str(from_bytes(content, cp_isolation=_NOTEPAD_ENCODINGS).best() or "")


def _parse(text: str, path: Path) -> JobJson:
    content = text.encode()
    try:
        if msgspec.json.decode(content, type=JobHeaderJson, strict=False).format > JOB_FORMAT:
            raise UserError(TrainingProblem.JOB_TOO_NEW(path=path))
        return msgspec.json.decode(content, type=JobJson, strict=False)  # Not strict: "7" and 7.0 pass for 7.
    except (msgspec.DecodeError, RecursionError) as error:
        where, cause = _place_and_cause(str(error), content)
        raise UserError(TrainingProblem.JOB_MALFORMED(path=path, where=where, cause=cause)) from None


def _place_and_cause(error: str, content: bytes) -> tuple[str, str]:
    """Splits msgspec's message into a place that can be found in an editor, such as " at line 3", and the cause."""
    error = " ".join(error.split())  # It may quote a field's name, which may hold a line break.
    if match := re.fullmatch(r"(.*) \(byte (\d+)\)", error):
        line = content.count(b"\n", 0, int(match[2])) + 1
        return f" at line {line}", match[1]
    if match := re.fullmatch(r"(.*) - at .*`\$\.(.*)`", error):
        return f" at {match[2]}", match[1]
    return "", error


def _to_json(job: Job, write_path: Callable[[Path], str]) -> JobJson:
    config, labels = job.config, None
    if config.fine_tunes and Path(config.encoder).is_dir():  # Else it is a name on Hugging Face.
        config = replace(config, encoder=write_path(Path(config.encoder)))
    if job.labels:
        labels = LabelsJson(
            path=write_path(job.labels.path),
            choices=LabelChoicesJson(**asdict(job.labels.choices)),
            groups=write_path(job.labels.groups) if job.labels.groups else None,
        )
    return JobJson(
        recipe=config_to_json(config),
        reports=[write_path(file) for file in job.reports],
        workspace=write_path(job.workspace) if job.workspace else None,
        choices=ReportChoicesJson(**{name: value for name, value in asdict(job.choices).items() if value}),
        labels=labels,
        model=write_path(job.model) if job.model else None,
        aim=job.goal,
        type_column=job.type_column,
    )


def _from_json(saved: JobJson, read_path: Callable[[str], Path]) -> Job:
    config, labels = config_from_json(saved.recipe), None
    if config.fine_tunes and read_path(config.encoder).is_dir():
        config = replace(config, encoder=read_path(config.encoder).as_posix())
    if saved.labels:
        labels = LabelsFile(
            path=read_path(saved.labels.path),
            choices=LabelLayoutOptions(**structs.asdict(saved.labels.choices)),
            groups=read_path(saved.labels.groups) if saved.labels.groups else None,
        )
    return Job(
        config=config,
        reports=[read_path(file) for file in saved.reports],
        workspace=read_path(saved.workspace) if saved.workspace else None,
        choices=LayoutOptions(**{name: value for name, value in structs.asdict(saved.choices).items() if value}),
        labels=labels,
        model=read_path(saved.model) if saved.model else None,
        goal=saved.aim,
        type_column=saved.type_column,
    )
