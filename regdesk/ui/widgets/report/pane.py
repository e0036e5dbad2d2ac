"""One report in full, and the decisions on it. A decision is only ever about the report that is on screen."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QPushButton, QWidget

from regdesk.domain.messages import joined_text
from regdesk.domain.result import Result
from regdesk.domain.task import Task
from regdesk.domain.wording import counted
from regdesk.services.review import decisions
from regdesk.services.review.browsing import ReportDetail, detail
from regdesk.storage.workspace import Workspace
from regdesk.ui import dialogs, wording
from regdesk.ui.jobs import Lane
from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import characters, column, frame, keyed_button, label, literal, row, split
from regdesk.ui.widgets.report.answer_panels import AnswerPanels
from regdesk.ui.widgets.report.class_search import search_classes
from regdesk.ui.widgets.report.context import ReportContext
from regdesk.ui.widgets.report.text import ReportText

# Nobody reads a report this fast: a key or click that soon is a double click, or was meant for the report before.
GLANCE_SECONDS = 0.4
_LONGEST_LIST = 28  # Characters of codes that fit on the button.


class ReportPane(QWidget):
    fetched = Signal(int, object)  # A report's key, and how it stands now: its Result, or None if it is gone.
    saved = Signal()
    undone = Signal(Result)

    def __init__(self, session: Session, for_review: bool, *buttons: QPushButton) -> None:
        super().__init__()
        self._session, self._for_review = session, for_review
        self.result: Result | None = None
        self._wanted: int | None = None
        self._being_decided: set[str] = set()
        self._readable_at = 0.0
        self._ignored = ""
        self._actions: list[int] = []  # Filled and emptied by jobs, so that an undo follows what is still being saved.
        self.title, self._facts = label("", "subject", cut=True), label("", "quiet", cut=True)
        self.remarks = label("", "attention", wrap=True, cut=True)
        self.text, self.context = ReportText("Report"), ReportContext(session)
        reading = frame(column(self.title, self._facts, self.remarks, self.text, spacing=3))

        self._tasks: list[Task] = []
        self._answers = AnswerPanels(with_keys=for_review)
        self._answers.chosen.connect(lambda task, code: self.decide({task: code}))
        self._answers.wants_search.connect(self._search)
        self.accept_button = keyed_button("", self.accept, "primary")
        tools = (keyed_button("Undo (Ctrl+Z)", self.undo), keyed_button("Note (F2)", self.ask_for_note))
        self._side = frame(column(self.accept_button, self._answers, row(*buttons, *tools, spacing=3)))
        self._side.setFixedWidth(characters(self, 46 if for_review else 38))
        self.setLayout(row(split((reading, 5), (self.context, 2), vertical=True), self._side, spacing=12))
        session.emptied.connect(self._forget_actions)
        self._show(None)

    def open(self, key: int | None) -> None:
        """Until the report is on screen, no key decides anything."""
        self._wanted = key
        if self.result and self.result.key != key:
            self.result = None
        if key is None:
            self._session.jobs.forget(self)
            self._show(None)
        else:
            self._session.ask(
                Lane.DECISIONS, self, lambda store: detail(store, key), lambda found: self._take(key, found)
            )

    def press(self, key: str) -> None:
        if act := self._answers.action_of(key):
            act()
        elif self.result:
            self.ignore(f"{key} is not the key of any answer here.")
        else:
            self.decide({})

    def accept(self) -> None:
        if self._open_tasks() and not self._suggested():
            self.ignore("This report has no suggestion to accept. Press the key of your answer.")
        else:
            self.decide(self._suggested())

    def decide(self, codes: Mapping[str, str]) -> None:
        seen, actions = self.result, self._actions
        if not seen or (self._for_review and (not self._open_tasks() or time.monotonic() < self._readable_at)):
            if self._wanted:
                self.ignore(
                    "An answer came before the report could be read, and was not saved. Give it again if you meant it."
                )
            return
        self._being_decided |= codes.keys()
        self._ignored = ""
        said = f"Saved {', '.join(codes.values())} for {wording.report_name(seen)}."
        self._save(seen.key, lambda store: actions.append(decisions.decide(store, seen, codes)), said)

    def ignore(self, why: str) -> None:
        """No key is dropped without a word."""
        self._ignored = why
        self._session.said.emit(why)
        QApplication.beep()

    def undo(self) -> None:
        def work(store: Workspace) -> ReportDetail | None:
            return detail(store, decisions.undo(store, actions.pop())) if actions else None

        def undone(found: ReportDetail | None) -> None:
            self._readable_at = 0.0
            if found:
                self._session.said.emit(f"Undone. {wording.report_name(found.result)} is as it was.")
                self.undone.emit(found.result)
                self.saved.emit()
            else:
                self._session.said.emit("There is nothing to undo on this page.")

        actions = self._actions
        self._readable_at = math.inf  # The next key is meant for the report that is coming back.
        self._session.write(work, undone, self._refused)

    def ask_for_note(self) -> None:
        if seen := self.result:
            name = wording.report_name(seen)

            def save(text: str) -> None:
                self._ignored = ""
                self._save(
                    seen.key, lambda store: decisions.add_note(store, seen.key, text), f"Saved a note on {name}."
                )

            dialogs.ask_text(self, "Add a note", f"Note on {name}", save)

    def showEvent(self, event: QShowEvent) -> None:
        self._readable_at = time.monotonic() + GLANCE_SECONDS

    def _search(self, task: Task) -> None:
        def chosen(code: str) -> None:
            if self.result and seen and _as_read(self.result) == _as_read(seen):
                self.decide({task.name: code})
            else:
                self.ignore("The report changed while you were choosing, so that was not saved. Read it again.")

        if seen := self.result:
            search_classes(self._side, f"{task.title} of {wording.report_name(seen)}", task, chosen)

    def _save(self, key: int, change: Callable[[Workspace], Any], said: str) -> None:
        def work(store: Workspace) -> ReportDetail | None:
            change(store)
            return detail(store, key)

        def done(found: ReportDetail | None) -> None:
            self._session.said.emit(f"{said} {self._ignored}".strip())
            self._take(key, found)
            self.saved.emit()

        self._session.write(work, done, self._refused)

    def _refused(self, error: Exception) -> None:
        self._being_decided.clear()
        self._readable_at = 0.0
        self.open(self._wanted)
        self._session.jobs.failed.emit(error)

    def _forget_actions(self) -> None:
        self._actions = []

    def _open_tasks(self) -> list[str]:
        answers = self.result.answers if self.result else {}
        return [task for task, answer in answers.items() if answer.reason and task not in self._being_decided]

    def _suggested(self) -> dict[str, str]:
        """There is none in an audit, for a report with no text, or where it would take an earlier finding away."""
        if not self.result or self.result.blind:
            return {}
        for task in self._tasks:
            answer = self.result.answers[task.name]
            if answer.likely == task.nothing_found and any(map(task.is_finding, answer.possible)):
                return {}
        said = {task: self.result.answers[task].prediction for task in self._open_tasks()}
        return {task.name: each.suggested for task in self._tasks if (each := said.get(task.name)) and each.scores}

    def _take(self, key: int, found: ReportDetail | None) -> None:
        self.fetched.emit(key, found.result if found else None)  # The list may move on to another report.
        if key == self._wanted:
            self._show(found)

    def _show(self, found: ReportDetail | None) -> None:
        before, self.result = self.result, found.result if found else None
        self._side.setVisible(bool(found))
        self.context.show_detail(found)
        if not found:
            for part in (self.title, self._facts, self.remarks, self.text):
                part.clear()
            return
        result, report, self._tasks = found.result, found.result.report, found.tasks
        is_new = not before or _as_read(before) != _as_read(result)
        if is_new or (before and before.blind != result.blind):  # Else keep the place.
            self.text.show_result(result, self._tasks)
        if is_new:
            self._readable_at = time.monotonic() + GLANCE_SECONDS
            self._being_decided.clear()
            self.context.turn_to(result)
        self._being_decided = {task for task in self._being_decided if result.answers[task].reason}
        self.title.setText(wording.report_name(result))
        patient = f"Patient {report.patient_id}" if report.patient_id else "No patient id"
        self._facts.setText("  ·  ".join(filter(None, (patient, report.collected, report.lab, report.file))))
        self.remarks.setText(
            "\n".join(filter(None, (joined_text(result.flags), result.notes and f"Note: {result.notes[-300:]}")))
        )
        self.remarks.setVisible(bool(self.remarks.text()))
        self._answers.show_result(result, self._tasks, self._open_tasks())
        suggested = literal(", ".join(self._suggested().values()))
        if len(suggested) > _LONGEST_LIST:
            suggested = counted(len(self._suggested()), "suggestion")
        self.accept_button.setVisible(self._for_review)
        self.accept_button.setEnabled(bool(suggested))
        self.accept_button.setText(f"Accept {suggested} (Enter)" if suggested else "Choose your own answers")


def _as_read(result: Result) -> tuple[int, int, str]:
    """When any of this changes, the reader must look again."""
    return result.key, result.versions, result.model
