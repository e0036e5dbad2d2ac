"""Finds one of a task's answers by typing, where there are too many for a key each."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QWidget

from regdesk.domain.task import Task
from regdesk.ui import dialogs, wording


def search_classes(parent: QWidget, title: str, task: Task, chosen: Callable[[str], Any]) -> None:
    typed, matches = dialogs.text_box("Search"), QListWidget()
    typed.setPlaceholderText("Type a code, or words of its name")
    matches.setAccessibleName(task.title)
    matches.setMinimumHeight(240)
    names, codes = {code: wording.class_name(task, code) for code in task.choices}, list[str]()

    def narrow() -> None:
        words, exact = typed.text().casefold().split(), task.code_for(typed.text())
        found = (code for code, name in names.items() if all(word in name.casefold() for word in words))
        codes[:] = sorted(found, key=lambda code: code != exact)
        matches.clear()
        matches.addItems([names[code] for code in codes])
        matches.setCurrentRow(0 if words else -1)  # Enter alone must not code a report.

    def step(rows: int) -> None:
        matches.setCurrentRow(min(max(matches.currentRow() + rows, 0), len(codes) - 1))

    dialog = dialogs.Dialog(parent, title, [typed, matches], "Save", lambda: chosen(codes[matches.currentRow()]))
    dialog.go.setEnabled(False)
    matches.currentRowChanged.connect(lambda at: dialog.go.setEnabled(at >= 0))
    matches.itemDoubleClicked.connect(dialog.accept)
    typed.textChanged.connect(narrow)
    for key, rows in (("Up", -1), ("Down", 1)):
        QShortcut(QKeySequence(key), dialog).activated.connect(partial(step, rows))
    # It opens over the answers, and not over the report.
    dialog.setMinimumWidth(0)
    dialog.resize(parent.width(), dialog.height())
    corner, foot = parent.mapToGlobal(QPoint()), parent.window().geometry().bottom()
    dialog.move(corner.x(), min(corner.y(), foot - dialog.frameGeometry().height()))
    narrow()
    typed.setFocus()
