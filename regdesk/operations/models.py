"""A workspace's models: keeping, activating, rolling back and sharing them. A model is named by its version."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from regdesk.domain.progress import Progress
from regdesk.domain.provenance import CodeProvenance, ReportProvenance, Support
from regdesk.domain.report import Report
from regdesk.domain.study import Findings
from regdesk.domain.task import Task
from regdesk.inference.model import Model
from regdesk.operations.browsing import Page
from regdesk.store.workspace import Workspace


@dataclass(frozen=True)
class Kept:
    version: str
    tasks: Sequence[Task]
    training: Mapping[str, Any]
    active: bool
    at: datetime | None = None  # None for the bundled starter.
    user: str = ""

    @property
    def starter(self) -> bool:
        return self.at is None

    @property
    def needs_consent(self) -> bool:
        """Whether `export_model` refuses it unless the user has agreed."""
        raise NotImplementedError

    @property
    def sharing_notice(self) -> str:
        """What to tell the user before it is exported."""
        raise NotImplementedError


@dataclass(frozen=True)
class Standing:
    active: str
    earlier: str  # What `roll_back` returns to; empty if nothing.
    outdated: int  # Reports that another model coded. Activating the active model recodes them.
    unfinished: str  # The model whose activation was stopped, for `finish_activation`; empty if none.
    remaining: int  # Reports that it has yet to read.

    def in_words(self) -> str:
        """Empty when nothing is outdated or unfinished."""
        raise NotImplementedError


@dataclass(frozen=True)
class Recoded:
    version: str

    def summary(self) -> str:
        raise NotImplementedError


def kept_models(workspace: Workspace) -> list[Kept]:
    """Newest first, and the starter last."""
    raise NotImplementedError


def standing(workspace: Workspace) -> Standing:
    raise NotImplementedError


def active_model(workspace: Workspace) -> Model:
    raise NotImplementedError


def keep(workspace: Workspace, folder: Path, findings: Findings | None = None) -> Kept:
    """Stores a model from a folder or a shared file, without activating it."""
    raise NotImplementedError


def findings_of(workspace: Workspace, which: str) -> Findings:
    """Without the provenance, which is read a page at a time."""
    raise NotImplementedError


def activate(workspace: Workspace, which: str, progress: Progress) -> Recoded:
    """Until it has finished, the model that was active stays so, with all of its answers."""
    raise NotImplementedError


def roll_back(workspace: Workspace, progress: Progress) -> Recoded:
    raise NotImplementedError


def finish_activation(workspace: Workspace, progress: Progress) -> Recoded:
    raise NotImplementedError


def remove(workspace: Workspace, which: str) -> None:
    raise NotImplementedError


def export_model(workspace: Workspace, which: str, path: Path, agreed: bool = False) -> Path:
    """Gives the file written, whose name ends in inference.package.MODEL_SUFFIX."""
    raise NotImplementedError


def study_folders(workspace: Workspace) -> AbstractContextManager[tuple[Path, Path]]:
    """A study's `current` and `folder`. Call `keep` inside: all but `folder / "unfinished"` is deleted afterwards."""
    raise NotImplementedError


def teaching_material(workspace: Workspace, task_name: str, progress: Progress) -> Iterator[tuple[Report, str, bytes]]:
    """Each report, with its standing decision and the starter's embedding where it has them."""
    raise NotImplementedError


def provenance_counts(workspace: Workspace, which: str) -> dict[Support, int]:
    raise NotImplementedError


def provenance_page(
    workspace: Workspace, which: str, support: Support | None, after: int | None, search: str = ""
) -> Page[CodeProvenance]:
    """The problems come first. `search` is how a patient's id begins."""
    raise NotImplementedError


def patient_provenance(workspace: Workspace, which: str, patient_id: str) -> list[ReportProvenance]:
    """The most relevant first."""
    raise NotImplementedError


def export_provenance(workspace: Workspace, which: str, path: Path, reports_only: bool = False) -> int:
    """Gives the number of rows in the first table, which is all that a CSV file holds."""
    raise NotImplementedError
