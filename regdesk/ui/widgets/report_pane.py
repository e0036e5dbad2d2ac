"""One report in full: its text and evidence, its answers, and its context."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QPushButton, QScrollArea, QTabWidget, QWidget

from regdesk.domain.result import Result
from regdesk.domain.task import Task
from regdesk.operations import review
from regdesk.operations.browsing import Detail, detail
from regdesk.ui import dialogs, wording
from regdesk.ui.desk import Desk
from regdesk.ui.jobs import Lane
from regdesk.ui.widgets.answer_panel import AnswerPanel
from regdesk.ui.widgets.basics import STRETCH, button, column, frame, label, row, split
from regdesk.ui.widgets.report_text import ReportText
from regdesk.ui.widgets.table import Column, RecordTable


class ReportPane(QWidget):
    updated = Signal(Result)  # After a decision or a note.
    undone = Signal(Result)

    def __init__(self, desk: Desk, for_review: bool, *buttons: QPushButton) -> None:
        super().__init__()
        self._desk, self._for_review = desk, for_review
        self.result: Result | None = None
        self._wanted: int | None = None
        self._being_decided: set[str] = set()
        self._actions: list[int] = []
        self.title, self._facts = label("", "heading"), label("", "quiet")
        self._remarks = label("", "attention", wrap=True)
        for each in (self.title, self._facts):
            each.setMinimumWidth(1)  # A long id is cut, rather than widening the window.
        self.text, self._other_text, self._earlier = map(ReportText, ("Report", "Other report", "Earlier versions"))
        self._others = RecordTable[Result]("The patient's other reports", when_empty="No other reports")
        self._others.picked.connect(self._show_other)
        self._history = RecordTable[Any]("This report's history", _HISTORY)
        self._tabs = QTabWidget()
        self._tabs.addTab(split((self._others, 1), (self._other_text, 1)), "")
        self._tabs.addTab(self._earlier, "")
        self._tabs.addTab(self._history, "History")
        reading = frame(column(self.title, self._facts, self._remarks, self.text, spacing=3))

        self._panels: list[AnswerPanel] = []
        self._answers = column(spacing=14)
        self.accept_button = button("", self.accept, "primary")
        self.accept_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._undo_button = button("Undo (Ctrl+Z)", self.undo)
        tools = row(self._undo_button, button("Note (F2)", self.ask_for_note), spacing=3)
        self._side = QScrollArea(widgetResizable=True)
        self._side.setFrameShape(QFrame.Shape.NoFrame)
        self._side.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._side.setWidget(
            frame(column(self.accept_button, self._answers, STRETCH, column(*buttons, tools, spacing=3)))
        )
        self._side.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * (42 if for_review else 36))
        self.setLayout(row(split((reading, 5), (self._tabs, 2), vertical=True), self._side, spacing=12))
        desk.opened.connect(self._actions.clear)
        self._show(None)

    def open(self, key: int | None) -> None:
        """Until the report is on screen, no key decides anything."""
        self._wanted = key
        if self.result and self.result.key != key:
            self.result = None
        if key is None:
            self._desk.jobs.forget(self)
            self._show(None)
        else:
            self._desk.ask(Lane.DESK, self, lambda workspace: detail(workspace, key), self._show)

    def accept(self) -> None:
        if self.result and not self.result.blind:
            self.decide({task: self.result.answers[task].prediction.suggested for task in self._open_tasks()})

    def decide(self, codes: Mapping[str, str]) -> None:
        seen = self.result
        # In review, a key pressed after the last open answer was meant for a report that is not on screen yet.
        if not seen or not codes or (self._for_review and not self._open_tasks()):
            return
        self._being_decided |= codes.keys()

        def saved(outcome: tuple[int, Detail | None]) -> None:
            self._actions.append(outcome[0])
            self._desk.said.emit(f"Saved {', '.join(codes.values())} for {wording.report_name(seen)}.")
            self._changed(outcome[1])

        def refused(error: Exception) -> None:
            self._being_decided.clear()
            self.open(self._wanted)
            self._desk.jobs.failed.emit(error)

        self._desk.write(lambda store: (review.decide(store, seen, codes), detail(store, seen.key)), saved, refused)

    def undo(self) -> None:
        def undone(found: Detail | None) -> None:
            if found:
                self._desk.said.emit(f"Undone. {wording.report_name(found.result)} is as it was.")
                self.undone.emit(found.result)

        def undo_last() -> None:
            if self._actions:
                action = self._actions.pop()
                self._desk.write(lambda store: detail(store, review.undo(store, action)), undone)

        self._desk.write(lambda _: None, lambda _: undo_last())  # Behind any decision that is still being saved.

    def ask_for_note(self) -> None:
        if seen := self.result:

            def save(text: str) -> None:
                self._desk.write(lambda store: detail(store, review.add_note(store, seen.key, text)), self._changed)

            dialogs.ask_text(self, "Add a note", f"Note on {wording.report_name(seen)}", save)

    def _open_tasks(self) -> list[str]:
        answers = self.result.answers if self.result else {}
        return [task for task, answer in answers.items() if answer.reason and task not in self._being_decided]

    def _changed(self, found: Detail | None) -> None:
        if found:
            self.updated.emit(found.result)
            if found.result.key == self._wanted:
                self._show(found)

    def _show(self, found: Detail | None) -> None:
        earlier_shown, self.result = self.result, found.result if found else None
        self._side.setEnabled(bool(found or self._actions))
        self._undo_button.setEnabled(bool(self._actions))
        if not found:
            for part in (self.title, self._facts, self._remarks, self.text, self._other_text, self._earlier):
                part.clear()
            self._others.rows.reset([])
            self._history.rows.reset([])
            for hidden in (self.accept_button, *self._panels):
                hidden.hide()
            return
        result, tasks = found.result, self._desk.overview.tasks
        report = result.report
        same = bool(earlier_shown and earlier_shown.versions == result.versions)
        self._being_decided = {task for task in self._being_decided if same and result.answers[task].reason}
        self._use_tasks(tasks)
        self.title.setText(wording.report_name(result))
        patient = f"Patient {report.patient_id}" if report.patient_id else "No patient id"
        self._facts.setText("  ·  ".join(filter(None, (patient, report.collected, report.lab, report.file))))
        self._remarks.setText("\n".join(filter(None, (result.flags, result.notes and f"Note: {result.notes[-300:]}"))))
        self._remarks.setVisible(bool(self._remarks.text()))
        if not (same and earlier_shown and earlier_shown.blind == result.blind):  # Else keep the reader's place.
            self.text.show_result(result, tasks)
        for panel in self._panels:
            panel.show()
            panel.show_result(result)
        open_answers = [
            each.prediction.suggested for each in (result.answers[task.name] for task in tasks) if each.reason
        ]
        self.accept_button.setVisible(self._for_review and bool(open_answers) and not result.blind)
        self.accept_button.setText(f"Accept {', '.join(open_answers)} (Enter)".replace("&", "&&"))
        self._show_context(found)

    def _show_context(self, found: Detail) -> None:
        self._others.rows.reset(found.others)
        self._others.pick(0)
        self._earlier.show_text("\n\n".join(f"Imported {at:%Y-%m-%d %H:%M}\n{text}" for at, text in found.earlier))
        self._history.rows.reset([] if found.result.blind else found.history)
        self._tabs.setTabText(0, f"Patient's other reports ({len(found.others)})")
        self._tabs.setTabText(1, f"Earlier versions ({len(found.earlier)})")
        self._tabs.setTabVisible(1, bool(found.earlier))

    def _show_other(self) -> None:
        if other := self._others.current:
            self._other_text.show_result(other, self._desk.overview.tasks)
        else:
            self._other_text.show_text("")

    def _use_tasks(self, tasks: list[Task]) -> None:
        if [panel.task for panel in self._panels] == tasks:
            return
        for panel in self._panels:
            panel.deleteLater()
        self._panels = [AnswerPanel(task, position, self._for_review) for position, task in enumerate(tasks)]
        for panel in self._panels:
            panel.chosen.connect(lambda task, code: self.decide({task: code}))
            self._answers.addWidget(panel)
        self._others.set_columns(
            [wording.COLLECTED, wording.answer_column(tasks[0], "Group"), *map(wording.answer_column, tasks[1:])]
        )


_HISTORY = [
    Column[Any]("When", lambda entry: f"{entry.at:%Y-%m-%d %H:%M}", 15),
    Column[Any]("Who", lambda entry: entry.user, 10),
    Column[Any]("What", lambda entry: f"{entry.event.capitalize()}. {entry.detail}"),
]
