"""Shows the manual. It reads only the files that ship with regdesk, and follows no link to the network."""

from PySide6.QtCore import QEvent, QSize, Qt, QUrl, Signal
from PySide6.QtGui import QImage, QKeySequence, QShortcut, QTextCursor, QTextDocument, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QTextBrowser, QTreeWidget, QTreeWidgetItem, QWidget

from regdesk.ui.help import manual
from regdesk.ui.theme import current_colors
from regdesk.ui.widgets.controls import button, label, line_edit
from regdesk.ui.widgets.layouts import hbox, splitter, vbox

_SCHEME, _URL_ROLE, _MARGIN = "manual", Qt.ItemDataRole.UserRole, 24
_STYLE = """
h1 {{ font-size: x-large; font-weight: 600; margin-top: 0; }}
h2 {{ font-size: large; font-weight: 600; margin-top: 24px; margin-bottom: 8px; }}
h3 {{ font-size: medium; font-weight: 600; margin-top: 18px; margin-bottom: 6px; }}
p {{ margin-top: 10px; margin-bottom: 10px; }}
li {{ margin-bottom: 4px; }}
a {{ color: {c.accent}; }}
img {{ max-width: 100%; }}
pre {{ background-color: {c.window}; white-space: pre-wrap; margin: 10px 0; }}
table {{ border-collapse: collapse; margin: 8px 0; }}
td, th {{ border: 1px solid {c.line}; padding: 5px 8px; text-align: left; }}
th {{ background-color: {c.window}; font-weight: 600; }}
"""


class _ManualBrowser(QTextBrowser):
    """Shows one chapter. A link that leaves the manual is copied to the clipboard, not opened."""

    status_message = Signal(str)

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Page of the manual")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # Keeps the images' width constant.
        self.document().setDocumentMargin(_MARGIN)
        self.anchorClicked.connect(self.open_url)
        self._colors = current_colors()
        self._apply_style()

    def open_url(self, url: QUrl) -> None:
        url = self.source().resolved(url)
        if url.scheme() == _SCHEME and manual.find_file(url.path()):
            self.setSource(url, QTextDocument.ResourceType.HtmlResource)
        else:
            QApplication.clipboard().setText(url.toString().removeprefix(f"{_SCHEME}:/"))
            self.status_message.emit("That link leaves the manual, so its address was copied.")

    def loadResource(self, kind: int, url: QUrl | str) -> object:
        path = self.source().resolved(url).path()
        if kind != QTextDocument.ResourceType.ImageResource.value:
            chapter = manual.load_chapter(path)
            return chapter.html if chapter else ""
        if not (file := manual.find_file(path)):  # Qt asks again for the previous chapter's images.
            return None
        image, ratio = QImage(str(file)), self.devicePixelRatioF()
        width = min(image.width(), self.viewport().width() - 2 * _MARGIN)
        # Qt's own scaling is coarse.
        image = image.scaledToWidth(int(width * ratio), Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(ratio)
        return image

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if (
            event.type() is QEvent.Type.PaletteChange
            and self.source().isValid()
            and self._colors is not current_colors()
        ):
            self._colors, scroll_position = current_colors(), self.verticalScrollBar().value()
            self._apply_style()
            self.reload()
            self.verticalScrollBar().setValue(scroll_position)

    def _apply_style(self) -> None:
        self.document().setDefaultStyleSheet(_STYLE.format(c=self._colors))


class ManualWindow(QWidget):
    """The manual, with its contents and a search box.

    It has no parent, so the main window's dialogs do not block it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("regdesk manual")
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.browser, self.search, self.status_label = (
            _ManualBrowser(),
            line_edit("Find in the manual"),
            label("", "quiet", elide=True),
        )
        self.search.setPlaceholderText("Find in the manual (Ctrl+F)")
        self.search.setFixedWidth(260)
        self._chapters = {path: chapter for path in manual.chapter_paths() if (chapter := manual.load_chapter(path))}
        self.contents = self._build_contents()
        back, forward = button("&Back", self.browser.backward), button("F&orward", self.browser.forward)
        for history_button, available in (
            (back, self.browser.backwardAvailable),
            (forward, self.browser.forwardAvailable),
        ):
            history_button.setEnabled(False)
            available.connect(history_button.setEnabled)
        toolbar = hbox(back, forward, self.status_label, self.search, button("Find &next", self._find_next))
        toolbar.setStretchFactor(self.status_label, 1)
        layout = vbox(toolbar, splitter((self.contents, 3), (self.browser, 8)))
        layout.setStretch(1, 1)
        layout.setContentsMargins(10, 10, 10, 10)
        self.setLayout(layout)
        self.browser.status_message.connect(self.status_label.setText)
        self.browser.sourceChanged.connect(self._select_in_contents)
        self.search.returnPressed.connect(self._find_next)
        for keys, slot in (
            ("Ctrl+F", self._focus_search),
            ("F3", self._find_next),
            ("Alt+Left", self.browser.backward),
            ("Alt+Right", self.browser.forward),
            ("Esc", self.close),
        ):
            QShortcut(QKeySequence(keys), self).activated.connect(slot)
        self.resize(QSize(1100, 680).boundedTo(self.screen().availableSize() - QSize(16, 40)))

    def open_at(self, location: str) -> None:
        """Raises the window at `location`: a chapter and any anchor, such as "/docs/workspace.md#keys"."""
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self.browser.open_url(QUrl(f"{_SCHEME}:{location}"))
        self.browser.setFocus()

    def _build_contents(self) -> QTreeWidget:
        tree = QTreeWidget()
        tree.setHeaderHidden(True)
        tree.setIndentation(14)
        tree.setAccessibleName("Contents")
        tree.setStyleSheet("QTreeView::item { padding: 3px 0; }")
        self._items: dict[str, QTreeWidgetItem] = {}
        for path, chapter in self._chapters.items():
            title, *sections = chapter.headings
            self._items[path] = QTreeWidgetItem(tree, [title.text])
            for section in (each for each in sections if each.level == 2):
                self._items[f"{path}#{section.anchor}"] = QTreeWidgetItem(self._items[path], [section.text])
        for location, item in self._items.items():
            item.setData(0, _URL_ROLE, QUrl(f"{_SCHEME}:{location}"))
        for signal in (tree.currentItemChanged, tree.itemClicked):
            signal.connect(lambda item, _: self.browser.open_url(item.data(0, _URL_ROLE)) if item else None)
        return tree

    def _select_in_contents(self, url: QUrl) -> None:
        self.status_label.clear()
        if item := self._items.get(f"{url.path()}#{url.fragment()}") or self._items.get(url.path()):
            self.contents.blockSignals(True)
            self.contents.collapseAll()
            self.contents.setCurrentItem(item)
            (item.parent() or item).setExpanded(True)
            self.contents.blockSignals(False)

    def _focus_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _find_next(self) -> None:
        """Selects the next match, going on through the later chapters and wrapping round to this one."""
        self.status_label.clear()
        search_text, paths, current_path = (
            self.search.text().strip(),
            list(self._chapters),
            self.browser.source().path(),
        )
        if not search_text or self.browser.find(search_text):
            return
        start = paths.index(current_path) + 1 if current_path in paths else 0
        for path in paths[start:] + paths[:start]:
            if search_text.lower() in QTextDocumentFragment.fromHtml(self._chapters[path].html).toPlainText().lower():
                self.browser.open_url(QUrl(f"{_SCHEME}:{path}"))
                self.browser.moveCursor(QTextCursor.MoveOperation.Start)
                self.browser.find(search_text)
                return
        self.status_label.setText("The manual does not have those words.")
