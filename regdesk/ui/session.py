"""The state that all pages share."""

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
from regdesk.ui.jobs import BackgroundJobs, ErrorHandler, Worker

_T = TypeVar("_T")
_OPENING = "Opening the workspace"
_EMPTY_OVERVIEW = Overview([TUMOR_GROUP, METASTASIS], 0, 0, [], [])


class Session(QObject):
    """The open workspace, its overview, and the background jobs through which the pages read and change it.

    The GUI thread never touches the workspace itself: pages call `read`, `write` or `run_long`.
    """

    cleared = Signal()  # Pages must drop what they show: another workspace is open, or a patient was erased.
    data_changed = Signal(object)  # With the page that made the change and needs no refresh, or None.
    overview_changed = Signal()
    tasks_changed = Signal()  # `overview.tasks` changed, with another model or workspace.
    status_message = Signal(str)  # For the status bar.

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = BackgroundJobs(self)
        # Teaching may take hours, so it has threads of its own, and Esc does not cancel it.
        self.teaching_jobs = BackgroundJobs(self)
        self.workspace: Workspace | None = None
        self.overview = _EMPTY_OVERVIEW
        self._tasks = _EMPTY_OVERVIEW.tasks
        self.input_files: list[Path] = []  # The files that were read. No export may overwrite one.
        self._practice_folder: TemporaryDirectory[str] | None = None
        self.data_changed.connect(self._refresh_overview)

    @property
    def model(self) -> Model:
        """The workspace's active model. Loading it is slow, so use it only in a background job."""
        return active_model(self.workspace) if self.workspace else starter_model()

    @property
    def is_practice(self) -> bool:
        """Whether the open workspace is the temporary one for the sample reports."""
        return bool(self.workspace and self._practice_folder)

    def check_idle(self) -> bool:
        """Returns whether a long job may start. If another is running, it says so in the status bar."""
        if self.jobs.busy:
            self.status_message.emit("One moment: let the work in progress finish, or cancel it.")
        return not self.jobs.busy

    def check_idle_and_not_teaching(self) -> bool:
        """Like `check_idle`, for a job that must not overlap with teaching. Shows an error while teaching runs."""
        if self.teaching_jobs.busy:
            self.jobs.failed.emit(UserError(WindowProblem.TEACHING_IN_PROGRESS()))
        return not self.teaching_jobs.busy and self.check_idle()

    def switch_workspace(
        self,
        open_workspace: Callable[[], Workspace | None],
        on_opened: Callable[[], Any],
        on_error: ErrorHandler | None,
    ) -> None:
        """Calls `open_workspace` in the background, and replaces the current workspace only if that succeeds."""
        self._switch(lambda: (open_workspace(), None), on_opened, on_error)

    def open_practice_workspace(self, on_opened: Callable[[], Any]) -> None:
        """Switches to a temporary workspace, so that sample reports never mix with a registry's own."""

        def open_workspace() -> tuple[Workspace, TemporaryDirectory[str]]:
            folder = TemporaryDirectory(prefix="regdesk-practice-", ignore_cleanup_errors=True)
            return Workspace.create(Path(folder.name, "samples"), throwaway=True), folder

        self._switch(open_workspace, on_opened, None)

    def read(self, worker: Worker, key: object, query: Callable[[Workspace], _T], on_done: Callable[[_T], Any]) -> None:
        """Runs `query` in the background, if a workspace is open. A later read with the same `key` supersedes it."""
        if workspace := self.workspace:
            self.jobs.run_latest(worker, key, lambda: query(workspace), on_done)

    def write(
        self, work: Callable[[Workspace], _T], on_done: Callable[[_T], Any], on_error: ErrorHandler | None = None
    ) -> None:
        """Runs a short change in the background. It is always saved, but `on_done` is skipped after a switch."""
        if workspace := self.workspace:
            self.jobs.run(
                Worker.DECISIONS,
                lambda: work(workspace),
                lambda value: self.workspace is workspace and on_done(value),
                on_error,
            )

    def run_long(
        self,
        description: str,
        work: Callable[[Workspace, Progress], _T],
        on_done: Callable[[_T], Any],
        on_error: ErrorHandler | None = None,
    ) -> None:
        """Runs `work` with a progress bar and a Cancel button, if a workspace is open. Call `check_idle` first."""
        if workspace := self.workspace:
            self.jobs.run_long(description, lambda progress: work(workspace, progress), on_done, on_error)

    def report_partial_failure(self, error: Exception) -> None:
        """An `on_error` for work that may have changed data before failing. Refreshes the pages too."""
        self.data_changed.emit(None)
        self.jobs.failed.emit(error)

    def clear_pages(self) -> None:
        """Drops the pending reads, and has every page clear itself and reload."""
        self.jobs.discard_result()
        self.status_message.emit("")
        self.cleared.emit()
        self.data_changed.emit(None)

    def close(self) -> None:
        self.teaching_jobs.close()
        self.jobs.close()
        _close_workspace(self.workspace, self._practice_folder)
        self.workspace = self._practice_folder = None

    def _switch(
        self,
        open_workspace: Callable[[], tuple[Workspace | None, TemporaryDirectory[str] | None]],
        on_opened: Callable[[], Any],
        on_error: ErrorHandler | None,
    ) -> None:
        def close_previous(workspace: Workspace | None, practice_folder: TemporaryDirectory[str] | None) -> None:
            self.jobs.wait_for_short_jobs()
            _close_workspace(workspace, practice_folder)

        def make_current(opened: tuple[Workspace | None, TemporaryDirectory[str] | None]) -> None:
            previous = self.workspace, self._practice_folder
            (self.workspace, self._practice_folder), self.overview = opened, _EMPTY_OVERVIEW
            self.jobs.run_long(_OPENING, lambda _: close_previous(*previous), lambda _: on_opened())
            self.clear_pages()
            self._set_overview(_EMPTY_OVERVIEW)

        if self.check_idle_and_not_teaching():
            self.jobs.run_long(_OPENING, lambda _: open_workspace(), make_current, on_error)

    def _refresh_overview(self) -> None:
        self.read(Worker.COUNTS, self, overview, self._set_overview)

    def _set_overview(self, new_overview: Overview) -> None:
        self.overview = new_overview
        self.overview_changed.emit()
        if new_overview.tasks != self._tasks:
            self._tasks = new_overview.tasks
            self.tasks_changed.emit()


def _close_workspace(workspace: Workspace | None, practice_folder: TemporaryDirectory[str] | None) -> None:
    if workspace:
        workspace.close()
    if practice_folder:
        practice_folder.cleanup()
