"""What every page does: it catches up when it is shown, and says what to do while it is empty."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QStackedLayout, QWidget

from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import STRETCH, button, column, frame, label, row
from regdesk.ui.widgets.notices import Empty


class Page(QWidget):
    wants_page = Signal(str, int)  # A page's title, and the import to narrow it to, if any.

    def __init__(self, session: Session, title: str) -> None:
        super().__init__()
        self.session, self.title = session, title
        self.subtitle = label("", "quiet", cut=True)
        self.first_stop: QWidget = self  # Not a focus proxy, which would have Tab skip all that comes before it.
        self._stale = True
        session.changed.connect(self._notice_change)
        session.tasks_changed.connect(lambda: self._notice_change(None))

    def lay_out(self, content: QLayout, *tools: QWidget, when_empty: str = "") -> None:
        """`when_empty` says what the page will hold once there are reports."""
        self._tools, self._faces = frame(row(*tools, spacing=6)), QStackedLayout()
        heading = row(label(self.title, "title"), self.subtitle, STRETCH, self._tools, spacing=12)
        layout = column(heading, self._faces, stretch=self._faces)
        layout.setContentsMargins(16, 10, 16, 10)
        self.setLayout(layout)
        self._faces.addWidget(frame(content))
        if when_empty:
            self._start = button("Go to &Import", lambda: self.wants_page.emit("Import", 0), "primary")
            self._faces.addWidget(Empty(self.title.lower(), "No reports yet", when_empty, self._start))
            self.session.counted.connect(self._show_emptiness)
            self._show_emptiness()

    def refresh(self) -> None:
        raise NotImplementedError

    def enter(self, import_key: int) -> None:
        """Takes the keyboard's focus."""
        (self._start if self._faces.currentIndex() else self.first_stop).setFocus()

    def focus_search(self) -> None:
        pass

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._stale = False
            self.refresh()

    def _notice_change(self, by: object) -> None:
        if by is self:
            return
        self._stale = not self.isVisible()
        if self.isVisible():
            self.refresh()

    def _show_emptiness(self) -> None:
        empty = not self.session.overview.reports
        self._faces.setCurrentIndex(int(empty))
        self._tools.setVisible(not empty)
        self.subtitle.setVisible(not empty)
