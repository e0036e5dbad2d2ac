"""The base class of the wizard's steps, and the helpers that they share."""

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
    """One step of the wizard. It emits `changed` whenever the wizard's buttons may need updating."""

    changed = Signal()

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title = title
        self.setAccessibleName(title)
        self.initial_focus: QWidget = self

    def set_content(self, *items: LayoutItem) -> None:
        """Lays out `items` from the top, in an area that scrolls on a small screen."""
        self.setLayout(vbox(scroll_area(vbox(*items, STRETCH, spacing=14))))


class AdvancedSection(QWidget):
    """A section titled "Advanced", which is collapsed at first."""

    def __init__(self, *items: LayoutItem) -> None:
        super().__init__()
        self._content = frame(indented(*items, spacing=12))
        self.toggle_button = button("", lambda: self._set_expanded(self._content.isHidden()), "plain")
        self.toggle_button.setAccessibleName("Advanced")
        self.setLayout(vbox(hbox(self.toggle_button, STRETCH), self._content))
        self._set_expanded(False)

    def _set_expanded(self, expanded: bool) -> None:
        self._content.setVisible(expanded)
        self._content.setEnabled(expanded)  # Else an arrow key could pick a choice that is out of sight.
        self.toggle_button.setText("▾  A&dvanced" if expanded else "▸  A&dvanced")
        self.toggle_button.setAccessibleDescription("Expanded" if expanded else "Collapsed")


def indented(*items: LayoutItem, spacing: int = 4) -> QLayout:
    layout = hbox()
    layout.addSpacing(_INDENT)
    layout.addLayout(vbox(*items, spacing=spacing))
    return layout


def with_explanation(radio_button: QAbstractButton, explanation: str, *controls: LayoutItem) -> QLayout:
    """A radio button, with its explanation and any further `controls` indented below it."""
    radio_button.setAccessibleDescription(explanation)
    return vbox(radio_button, indented(label(explanation, "quiet", wrap=True), *controls), spacing=2)


class LatestJob:
    """Runs a step's long job once no other is running. A new one cancels the last, since a choice has changed."""

    def __init__(self, session: Session, owner: WizardStep) -> None:
        self._session = session
        self._waiting: Callable[[], Any] | None = None
        self._running: object = None
        session.jobs.busy_changed.connect(owner.changed, Qt.ConnectionType.QueuedConnection)
        owner.changed.connect(self._start_if_idle)

    def run(
        self,
        description: str,
        work: Callable[[Workspace, Progress], _T],
        on_done: Callable[[_T], Any],
        on_error: Callable[[Exception], Any],
    ) -> None:
        def deliver(callback: Callable[[Any], Any], value: object) -> None:
            if self._running is start:
                self._running = None
                callback(value)

        def start() -> None:
            self._session.run_long(
                description, work, lambda value: deliver(on_done, value), lambda error: deliver(on_error, error)
            )

        self.cancel()
        self._waiting = start
        self._start_if_idle()

    def cancel(self) -> None:
        if self._running:
            self._session.jobs.cancel()
        self._waiting = self._running = None

    def _start_if_idle(self) -> None:
        if self._waiting and not self._session.jobs.busy:
            start, self._running, self._waiting = self._waiting, self._waiting, None
            start()


def error_text(session: Session, error: Exception) -> str:
    """The sentence that a step shows for a failed job. An unexpected exception also gets the fault dialog."""
    if isinstance(error, UserError):
        return with_advice(error.message)
    if isinstance(error, Cancelled):
        return "Cancelled."
    session.jobs.failed.emit(error)
    return "Something went wrong. Try again, and tell IT if it happens twice."
