"""The base class of the window's pages."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QStackedLayout, QWidget

from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import button, label
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, vbox
from regdesk.ui.widgets.notices import EmptyState


class Page(QWidget):
    """A page with a title, a subtitle and a row of tools.

    When the data changes, a visible page is refreshed at once, and a hidden one when it is next shown.
    """

    page_requested = Signal(str, int)  # A page's title, and the key of an import to narrow it to, or 0.

    def __init__(self, session: Session, title: str) -> None:
        super().__init__()
        self.session, self.title = session, title
        self.subtitle = label("", "quiet", elide=True)
        # Not a focus proxy, which would make Tab skip the controls that come before it.
        self.initial_focus: QWidget = self
        self._stale = True
        session.data_changed.connect(self._on_data_changed)
        session.tasks_changed.connect(lambda: self._on_data_changed(None))

    def set_content(self, content: QLayout, *tools: QWidget, empty_text: str = "") -> None:
        """Lays out the page, with `tools` beside its title.

        With `empty_text`, that text and a button to the Import page replace the content while there are no reports.
        """
        self._tools, self._stack = frame(hbox(*tools, spacing=6)), QStackedLayout()
        heading = hbox(label(self.title, "title"), self.subtitle, STRETCH, self._tools, spacing=12)
        layout = vbox(heading, self._stack, stretch=self._stack)
        layout.setContentsMargins(16, 10, 16, 10)
        self.setLayout(layout)
        self._stack.addWidget(frame(content))
        if empty_text:
            self._import_button = button("Go to &Import", lambda: self.page_requested.emit("Import", 0), "primary")
            self._stack.addWidget(EmptyState(self.title.lower(), "No reports yet", empty_text, self._import_button))
            self.session.overview_changed.connect(self._update_empty_state)
            self._update_empty_state()

    def refresh(self) -> None:
        """Reloads what the page shows from the workspace."""
        raise NotImplementedError

    def on_opened(self, import_key: int) -> None:
        """Called when the user goes to this page, to take the focus. See `MainWindow.go_to` for `import_key`."""
        (self._import_button if self._stack.currentIndex() else self.initial_focus).setFocus()

    def focus_search(self) -> None:
        """Moves the focus to the page's search box, if it has one."""
        pass

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._stale = False
            self.refresh()

    def _on_data_changed(self, source: object) -> None:
        if source is self:
            return
        self._stale = not self.isVisible()
        if self.isVisible():
            self.refresh()

    def _update_empty_state(self) -> None:
        empty = not self.session.overview.reports
        self._stack.setCurrentIndex(int(empty))
        self._tools.setVisible(not empty)
        self.subtitle.setVisible(not empty)
