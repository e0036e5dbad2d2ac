"""The dialog that finds a code by typing, for a task with too many classes to give each a key."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QWidget

from regdesk.domain.task import Task
from regdesk.ui import wording
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import line_edit


def search_classes(parent: QWidget, title: str, task: Task, on_chosen: Callable[[str], Any]) -> None:
    """Lists the task's codes that match what the user types, and passes the one picked to `on_chosen`."""
    search_edit, matches = line_edit("Search"), QListWidget()
    search_edit.setPlaceholderText("Type a code, or words of its name")
    matches.setAccessibleName(task.title)
    matches.setMinimumHeight(240)
    names, codes = {code: wording.class_name(task, code) for code in task.choices}, list[str]()

    def filter_matches() -> None:
        words, exact = search_edit.text().casefold().split(), task.code_for(search_edit.text())
        matching = (code for code, name in names.items() if all(word in name.casefold() for word in words))
        codes[:] = sorted(matching, key=lambda code: code != exact)
        matches.clear()
        matches.addItems([names[code] for code in codes])
        matches.setCurrentRow(0 if words else -1)  # Enter alone must not code a report.

    def move_selection(rows: int) -> None:
        matches.setCurrentRow(min(max(matches.currentRow() + rows, 0), len(codes) - 1))

    dialog = dialogs.Dialog(
        parent, title, [search_edit, matches], "Save", lambda: on_chosen(codes[matches.currentRow()])
    )
    dialog.accept_button.setEnabled(False)
    matches.currentRowChanged.connect(lambda row: dialog.accept_button.setEnabled(row >= 0))
    matches.itemDoubleClicked.connect(dialog.accept)
    search_edit.textChanged.connect(filter_matches)
    for key, rows in (("Up", -1), ("Down", 1)):
        QShortcut(QKeySequence(key), dialog).activated.connect(partial(move_selection, rows))
    # It opens over the answers, and not over the report.
    dialog.setMinimumWidth(0)
    dialog.resize(parent.width(), dialog.height())
    corner, bottom = parent.mapToGlobal(QPoint()), parent.window().geometry().bottom()
    dialog.move(corner.x(), min(corner.y(), bottom - dialog.frameGeometry().height()))
    filter_matches()
    search_edit.setFocus()
