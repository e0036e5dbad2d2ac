"""The status bar at the foot of the window."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QProgressBar, QStatusBar

from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import button, label
from regdesk.ui.widgets.layouts import frame, hbox


class StatusBar(QStatusBar):
    """Shows the latest message and, while a long job runs, its progress and a Cancel button."""

    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self.message, self._step_label = label(elide=True), label()
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress")
        self._progress.setFixedWidth(200)
        self.cancel_button = button("Cancel (Esc)", session.jobs.cancel, "plain")
        self.cancel_button.setShortcut("Esc")
        progress_area = frame(hbox(self._step_label, self._progress, self.cancel_button))
        progress_area.hide()
        self.setContentsMargins(10, 0, 8, 0)
        self.setMinimumHeight(self.cancel_button.sizeHint().height() + 6)
        self.addWidget(self.message, 1)
        self.addPermanentWidget(progress_area)
        session.jobs.progressed.connect(self._show_progress, Qt.ConnectionType.QueuedConnection)
        session.jobs.busy_changed.connect(progress_area.setVisible)
        session.jobs.busy_changed.connect(self.message.clear)
        session.status_message.connect(self._show_message)

    def _show_message(self, text: str) -> None:
        self.message.setText(text)
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))  # For a screen reader.

    def _show_progress(self, step: str, fraction: float) -> None:
        self._step_label.setText(step if fraction < 0 else f"{step}: {fraction:.0%}")
        self._progress.setRange(0, 0 if fraction < 0 else 1000)
        self._progress.setValue(int(fraction * 1000))
