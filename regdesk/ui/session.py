"""What the pages share: the open workspace, the model, and the jobs that work on them."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from regdesk.domain.errors import UserError
from regdesk.domain.progress import Progress
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.inference.model import Model, starter_model
from regdesk.services.models.library import active_model
from regdesk.services.review.browsing import Overview, overview
from regdesk.storage.workspace import Workspace
from regdesk.ui.advice import WindowProblem
from regdesk.ui.jobs import Failed, Jobs, Lane

_Outcome = TypeVar("_Outcome")
_OPENING = "Opening the workspace"
_EMPTY = Overview([TUMOR_GROUP, METASTASIS], 0, 0, [], [])


class Session(QObject):
    emptied = Signal()  # Nothing shown may stay: another workspace is open, or a patient was erased.
    changed = Signal(object)  # With the page that made the change and is up to date already, or None.
    counted = Signal()
    tasks_changed = Signal()  # Those of `overview`, with another model or workspace.
    said = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.teaching = Jobs(self)  # It may take hours, so it holds up no other work, and Esc does not cancel it.
        self.workspace: Workspace | None = None
        self.overview = _EMPTY
        self._tasks = _EMPTY.tasks
        self.files_read: list[Path] = []  # No export may replace one.
        self._practice_folder: TemporaryDirectory[str] | None = None
        self.changed.connect(self._count)

    @property
    def model(self) -> Model:
        """The workspace's active model. For jobs only: loading it takes a moment."""
        return active_model(self.workspace) if self.workspace else starter_model()

    @property
    def practising(self) -> bool:
        return bool(self.workspace and self._practice_folder)

    def is_free(self) -> bool:
        """Whether a long job may start. Tells the user if not."""
        if self.jobs.busy:
            self.said.emit("One moment: let the work in progress finish, or cancel it.")
        return not self.jobs.busy

    def is_alone(self) -> bool:
        """Whether a long job may start that teaching could undo or be undone by. Tells the user if not."""
        if self.teaching.busy:
            self.jobs.failed.emit(UserError(WindowProblem.TEACHING_IN_PROGRESS()))
        return not self.teaching.busy and self.is_free()

    def switch(self, opening: Callable[[], Workspace | None], then: Callable[[], Any], failed: Failed | None) -> None:
        """The open workspace stays open unless `opening` succeeds."""
        self._switch(lambda: (opening(), None), then, failed)

    def practise(self, then: Callable[[], Any]) -> None:
        """Opens a workspace that is thrown away afterwards, so that samples never mix with a registry's reports."""

        def opening() -> tuple[Workspace, TemporaryDirectory[str]]:
            folder = TemporaryDirectory(prefix="regdesk-practice-", ignore_cleanup_errors=True)
            return Workspace.create(Path(folder.name, "samples"), throwaway=True), folder

        self._switch(opening, then, None)

    def ask(
        self, lane: Lane, topic: object, read: Callable[[Workspace], _Outcome], done: Callable[[_Outcome], Any]
    ) -> None:
        if workspace := self.workspace:
            self.jobs.ask(lane, topic, lambda: read(workspace), done)

    def write(
        self, work: Callable[[Workspace], _Outcome], done: Callable[[_Outcome], Any], failed: Failed | None = None
    ) -> None:
        """It is saved in any case, but `done` is not told once another workspace is on screen."""
        if workspace := self.workspace:
            self.jobs.run(
                Lane.DECISIONS, lambda: work(workspace), lambda got: self.workspace is workspace and done(got), failed
            )

    def run_long(
        self,
        doing: str,
        work: Callable[[Workspace, Progress], _Outcome],
        done: Callable[[_Outcome], Any],
        failed: Failed | None = None,
    ) -> None:
        if workspace := self.workspace:
            self.jobs.run_long(doing, lambda progress: work(workspace, progress), done, failed)

    def fail_part_way(self, error: Exception) -> None:
        """For work that may have changed something before it stopped."""
        self.changed.emit(None)
        self.jobs.failed.emit(error)

    def start_afresh(self) -> None:
        self.jobs.forget()
        self.said.emit("")
        self.emptied.emit()
        self.changed.emit(None)

    def close(self) -> None:
        self.teaching.close()
        self.jobs.close()
        _release(self.workspace, self._practice_folder)
        self.workspace = self._practice_folder = None

    def _switch(
        self,
        opening: Callable[[], tuple[Workspace | None, TemporaryDirectory[str] | None]],
        then: Callable[[], Any],
        failed: Failed | None,
    ) -> None:
        def retire(workspace: Workspace | None, practice_folder: TemporaryDirectory[str] | None) -> None:
            self.jobs.drain()
            _release(workspace, practice_folder)

        def adopt(new: tuple[Workspace | None, TemporaryDirectory[str] | None]) -> None:
            old = self.workspace, self._practice_folder
            (self.workspace, self._practice_folder), self.overview = new, _EMPTY
            self.jobs.run_long(_OPENING, lambda _: retire(*old), lambda _: then())
            self.start_afresh()
            self._announce(_EMPTY)

        if self.is_alone():
            self.jobs.run_long(_OPENING, lambda _: opening(), adopt, failed)

    def _count(self) -> None:
        self.ask(Lane.COUNTS, self, overview, self._announce)

    def _announce(self, found: Overview) -> None:
        self.overview = found
        self.counted.emit()
        if found.tasks != self._tasks:
            self._tasks = found.tasks
            self.tasks_changed.emit()


def _release(workspace: Workspace | None, practice_folder: TemporaryDirectory[str] | None) -> None:
    if workspace:
        workspace.close()
    if practice_folder:
        practice_folder.cleanup()
