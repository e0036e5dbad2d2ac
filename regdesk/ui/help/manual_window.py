"""Shows the manual. It reads only the files that ship with regdesk, and follows no link to the network."""

from PySide6.QtCore import QEvent, QSize, Qt, QUrl, Signal
from PySide6.QtGui import QImage, QKeySequence, QShortcut, QTextCursor, QTextDocument, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QTextBrowser, QTreeWidget, QTreeWidgetItem, QWidget

from regdesk.ui.dialogs import text_box
from regdesk.ui.help import manual
from regdesk.ui.theme import colors
from regdesk.ui.widgets.basics import button, column, label, row, split

_SCHEME, _ADDRESS, _MARGIN = "manual", Qt.ItemDataRole.UserRole, 24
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


class _Reader(QTextBrowser):
    said = Signal(str)

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Page of the manual")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # Pictures are scaled to what it leaves.
        self.document().setDocumentMargin(_MARGIN)
        self.anchorClicked.connect(self.go_to)
        self._colors = colors()
        self._dress()

    def go_to(self, address: QUrl) -> None:
        address = self.source().resolved(address)
        if address.scheme() == _SCHEME and manual.locate(address.path()):
            self.setSource(address, QTextDocument.ResourceType.HtmlResource)
        else:
            QApplication.clipboard().setText(address.toString().removeprefix(f"{_SCHEME}:/"))
            self.said.emit("That link leaves the manual, so its address was copied.")

    def loadResource(self, kind: int, address: QUrl | str) -> object:
        path = self.source().resolved(address).path()
        if kind != QTextDocument.ResourceType.ImageResource.value:
            found = manual.chapter(path)
            return found.html if found else ""
        if not (file := manual.locate(path)):  # Qt asks again for those of the page that it is leaving.
            return None
        image, ratio = QImage(str(file)), self.devicePixelRatioF()
        width = min(image.width(), self.viewport().width() - 2 * _MARGIN)
        image = image.scaledToWidth(int(width * ratio), Qt.TransformationMode.SmoothTransformation)  # Qt's is coarse.
        image.setDevicePixelRatio(ratio)
        return image

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.PaletteChange and self.source().isValid() and self._colors is not colors():
            self._colors, place = colors(), self.verticalScrollBar().value()
            self._dress()
            self.reload()
            self.verticalScrollBar().setValue(place)

    def _dress(self) -> None:
        self.document().setDefaultStyleSheet(_STYLE.format(c=self._colors))


class ManualWindow(QWidget):
    """It has no parent, so that a dialog in the main window does not block it."""

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("regdesk manual")
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.reader, self.search, self.note = _Reader(), text_box("Find in the manual"), label("", "quiet", cut=True)
        self.search.setPlaceholderText("Find in the manual (Ctrl+F)")
        self.search.setFixedWidth(260)
        self._chapters = {path: found for path in manual.contents() if (found := manual.chapter(path))}
        self.contents = self._list_contents()
        back, forward = button("&Back", self.reader.backward), button("F&orward", self.reader.forward)
        for each, available in ((back, self.reader.backwardAvailable), (forward, self.reader.forwardAvailable)):
            each.setEnabled(False)
            available.connect(each.setEnabled)
        tools = row(back, forward, self.note, self.search, button("Find &next", self._find))
        tools.setStretchFactor(self.note, 1)
        layout = column(tools, split((self.contents, 3), (self.reader, 8)))
        layout.setStretch(1, 1)
        layout.setContentsMargins(10, 10, 10, 10)
        self.setLayout(layout)
        self.reader.said.connect(self.note.setText)
        self.reader.sourceChanged.connect(self._follow)
        self.search.returnPressed.connect(self._find)
        for keys, pressed in (
            ("Ctrl+F", self._focus_search),
            ("F3", self._find),
            ("Alt+Left", self.reader.backward),
            ("Alt+Right", self.reader.forward),
            ("Esc", self.close),
        ):
            QShortcut(QKeySequence(keys), self).activated.connect(pressed)
        self.resize(QSize(1100, 680).boundedTo(self.screen().availableSize() - QSize(16, 40)))

    def open_at(self, place: str) -> None:
        """`place` is a path as `manual` names it, with or without an anchor."""
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self.reader.go_to(QUrl(f"{_SCHEME}:{place}"))
        self.reader.setFocus()

    def _list_contents(self) -> QTreeWidget:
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
        for place, item in self._items.items():
            item.setData(0, _ADDRESS, QUrl(f"{_SCHEME}:{place}"))
        for chosen in (tree.currentItemChanged, tree.itemClicked):
            chosen.connect(lambda item, _: self.reader.go_to(item.data(0, _ADDRESS)) if item else None)
        return tree

    def _follow(self, address: QUrl) -> None:
        self.note.clear()
        if item := self._items.get(f"{address.path()}#{address.fragment()}") or self._items.get(address.path()):
            self.contents.blockSignals(True)
            self.contents.collapseAll()
            self.contents.setCurrentItem(item)
            (item.parent() or item).setExpanded(True)
            self.contents.blockSignals(False)

    def _focus_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _find(self) -> None:
        """Goes on through the other pages, and round to the top of this one."""
        self.note.clear()
        words, paths, here = self.search.text().strip(), list(self._chapters), self.reader.source().path()
        if not words or self.reader.find(words):
            return
        start = paths.index(here) + 1 if here in paths else 0
        for path in paths[start:] + paths[:start]:
            if words.lower() in QTextDocumentFragment.fromHtml(self._chapters[path].html).toPlainText().lower():
                self.reader.go_to(QUrl(f"{_SCHEME}:{path}"))
                self.reader.moveCursor(QTextCursor.MoveOperation.Start)
                self.reader.find(words)
                return
        self.note.setText("The manual does not have those words.")
