"""What the wizard's steps are made of."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractButton, QLayout, QWidget

from regdesk.domain.errors import Cancelled, UserError
from regdesk.domain.progress import Progress
from regdesk.storage.workspace import Workspace
from regdesk.ui.advice import with_advice
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import button, label
from regdesk.ui.widgets.layouts import STRETCH, LayoutItem, frame, hbox, scroll_area, vbox

_T = TypeVar("_T")
_INDENT = 22


class WizardStep(QWidget):
    changed = Signal()

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title = title
        self.setAccessibleName(title)
        self.initial_focus: QWidget = self

    def set_content(self, *parts: LayoutItem) -> None:
        """From the top. On a small screen, they scroll."""
        self.setLayout(vbox(scroll_area(vbox(*parts, STRETCH, spacing=14))))


class Advanced(QWidget):
    def __init__(self, *parts: LayoutItem) -> None:
        super().__init__()
        self._inside = frame(indented(*parts, spacing=12))
        self.toggle = button("", lambda: self._open(self._inside.isHidden()), "plain")
        self.toggle.setAccessibleName("Advanced")
        self.setLayout(vbox(hbox(self.toggle, STRETCH), self._inside))
        self._open(False)

    def _open(self, opened: bool) -> None:
        self._inside.setVisible(opened)
        self._inside.setEnabled(opened)  # Else an arrow key could pick a choice that is out of sight.
        self.toggle.setText("▾  A&dvanced" if opened else "▸  A&dvanced")
        self.toggle.setAccessibleDescription("Expanded" if opened else "Collapsed")


def indented(*parts: LayoutItem, spacing: int = 4) -> QLayout:
    layout = hbox()
    layout.addSpacing(_INDENT)
    layout.addLayout(vbox(*parts, spacing=spacing))
    return layout


def explained(choice: QAbstractButton, explanation: str, *more: LayoutItem) -> QLayout:
    choice.setAccessibleDescription(explanation)
    return vbox(choice, indented(label(explanation, "quiet", wrap=True), *more), spacing=2)


class LatestJob:
    """A long job that waits its turn, and gives way to a later one: the user may change a choice while it runs."""

    def __init__(self, session: Session, owner: WizardStep) -> None:
        self._session = session
        self._waiting: Callable[[], Any] | None = None
        self._running: object = None
        session.jobs.busy_changed.connect(owner.changed, Qt.ConnectionType.QueuedConnection)
        owner.changed.connect(self._start)

    def run(
        self,
        doing: str,
        work: Callable[[Workspace, Progress], _T],
        done: Callable[[_T], Any],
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
        return with_advice(error.message)
    if isinstance(error, Cancelled):
        return "Cancelled."
    session.jobs.failed.emit(error)
    return "Something went wrong. Try again, and tell IT if it happens twice."
