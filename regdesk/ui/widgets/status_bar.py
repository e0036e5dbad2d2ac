"""The foot of the window: the latest message, and the work in progress."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QProgressBar, QStatusBar

from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import button, frame, label, row


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self.message, self._doing = label(cut=True), label()
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress")
        self._progress.setFixedWidth(200)
        self.cancel = button("Cancel (Esc)", session.jobs.cancel, "plain")
        self.cancel.setShortcut("Esc")
        working = frame(row(self._doing, self._progress, self.cancel))
        working.hide()
        self.setContentsMargins(10, 0, 8, 0)
        self.setMinimumHeight(self.cancel.sizeHint().height() + 6)
        self.addWidget(self.message, 1)
        self.addPermanentWidget(working)
        session.jobs.progressed.connect(self._show_progress, Qt.ConnectionType.QueuedConnection)
        session.jobs.busy_changed.connect(working.setVisible)
        session.jobs.busy_changed.connect(self.message.clear)
        session.said.connect(self._say)

    def _say(self, words: str) -> None:
        self.message.setText(words)
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, words))  # For a screen reader.

    def _show_progress(self, step: str, fraction: float) -> None:
        self._doing.setText(step if fraction < 0 else f"{step}: {fraction:.0%}")
        self._progress.setRange(0, 0 if fraction < 0 else 1000)
        self._progress.setValue(int(fraction * 1000))
