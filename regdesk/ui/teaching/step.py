"""What the wizard's steps are made of."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractButton, QLayout, QWidget

from regdesk.domain.errors import Cancelled, UserError
from regdesk.domain.progress import Progress
from regdesk.storage.workspace import Workspace
from regdesk.ui.advice import advised
from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import STRETCH, Part, button, column, frame, label, row, scrolling

_Outcome = TypeVar("_Outcome")
_INDENT = 22


class Step(QWidget):
    changed = Signal()

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title = title
        self.setAccessibleName(title)
        self.first_stop: QWidget = self

    def lay_out(self, *parts: Part) -> None:
        """From the top. On a small screen, they scroll."""
        self.setLayout(column(scrolling(column(*parts, STRETCH, spacing=14))))


class Advanced(QWidget):
    def __init__(self, *parts: Part) -> None:
        super().__init__()
        self._inside = frame(indented(*parts, spacing=12))
        self.toggle = button("", lambda: self._open(self._inside.isHidden()), "plain")
        self.toggle.setAccessibleName("Advanced")
        self.setLayout(column(row(self.toggle, STRETCH), self._inside))
        self._open(False)

    def _open(self, opened: bool) -> None:
        self._inside.setVisible(opened)
        self._inside.setEnabled(opened)  # Else an arrow key could pick a choice that is out of sight.
        self.toggle.setText("▾  A&dvanced" if opened else "▸  A&dvanced")
        self.toggle.setAccessibleDescription("Expanded" if opened else "Collapsed")


def indented(*parts: Part, spacing: int = 4) -> QLayout:
    layout = row()
    layout.addSpacing(_INDENT)
    layout.addLayout(column(*parts, spacing=spacing))
    return layout


def explained(choice: QAbstractButton, explanation: str, *more: Part) -> QLayout:
    choice.setAccessibleDescription(explanation)
    return column(choice, indented(label(explanation, "quiet", wrap=True), *more), spacing=2)


class LatestJob:
    """A long job that waits its turn, and gives way to a later one: the user may change a choice while it runs."""

    def __init__(self, session: Session, owner: Step) -> None:
        self._session = session
        self._waiting: Callable[[], Any] | None = None
        self._running: object = None
        session.jobs.busy_changed.connect(owner.changed, Qt.ConnectionType.QueuedConnection)
        owner.changed.connect(self._start)

    def run(
        self,
        doing: str,
        work: Callable[[Workspace, Progress], _Outcome],
        done: Callable[[_Outcome], Any],
        failed: Callable[[Exception], Any],
    ) -> None:
        def deliver(then: Callable[[Any], Any], outcome: object) -> None:
            if self._running is start:
                self._running = None
                then(outcome)

        def start() -> None:
            self._session.run_long(doing, work, lambda got: deliver(done, got), lambda error: deliver(failed, error))

        self.cancel()
        self._waiting = start
        self._start()

    def cancel(self) -> None:
        if self._running:
            self._session.jobs.cancel()
        self._waiting = self._running = None

    def _start(self) -> None:
        if self._waiting and not self._session.jobs.busy:
            start, self._running, self._waiting = self._waiting, self._waiting, None
            start()


def in_words(session: Session, error: Exception) -> str:
    """For a step to show. A fault of regdesk's own gets the usual dialog as well."""
    if isinstance(error, UserError):
        return advised(error.message)
    if isinstance(error, Cancelled):
        return "Cancelled."
    session.jobs.failed.emit(error)
    return "Something went wrong. Try again, and tell IT if it happens twice."
