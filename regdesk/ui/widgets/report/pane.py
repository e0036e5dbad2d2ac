"""Shows one report, and saves the decisions on it."""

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
from regdesk.ui import wording
from regdesk.ui.jobs import Worker
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import characters_width, escape_mnemonics, label, shortcut_button
from regdesk.ui.widgets.layouts import frame, hbox, splitter, vbox
from regdesk.ui.widgets.report.answer_panels import AnswerPanels
from regdesk.ui.widgets.report.class_search import search_classes
from regdesk.ui.widgets.report.context_tabs import ReportContextTabs
from regdesk.ui.widgets.report.text_view import ReportTextView

# A key or click this soon after a report appears is rejected: it is a double click, or was meant for the report before.
MIN_READING_SECONDS = 0.4
_MAX_ACCEPT_CHARACTERS = 28  # Characters of codes that fit on the button.


class ReportPane(QWidget):
    """A report's text and context, beside its answers. A decision only ever applies to the report on screen.

    `result` is that report, or None while another is loading. With `for_review`, keys and the Accept button decide its
    answers. `buttons` go beside Undo and Note.
    """

    report_loaded = Signal(int, object)  # A report's key, and its current Result, or None if it was erased.
    saved = Signal()
    undone = Signal(Result)

    def __init__(self, session: Session, for_review: bool, *buttons: QPushButton) -> None:
        super().__init__()
        self._session, self._for_review = session, for_review
        self.result: Result | None = None
        self._requested_key: int | None = None
        self._tasks_being_saved: set[str] = set()
        self._accepts_input_at = 0.0
        self._rejection = ""
        # Only background jobs push and pop it, so that an undo also covers a decision that is still being saved.
        self._undo_stack: list[int] = []
        self.title, self._subtitle = label("", "subject", elide=True), label("", "quiet", elide=True)
        self.patient_label = label("", elide=True)
        self.flags_and_notes = label("", "attention", wrap=True, elide=True)
        self.text, self.context = ReportTextView("Report"), ReportContextTabs(session)
        report_area = frame(
            vbox(self.title, self.patient_label, self._subtitle, self.flags_and_notes, self.text, spacing=3)
        )

        self._tasks: list[Task] = []
        self._answers = AnswerPanels(with_keys=for_review)
        self._answers.answer_chosen.connect(lambda task, code: self.decide({task: code}))
        self._answers.search_requested.connect(self._search)
        self.accept_button = shortcut_button("", self.accept_suggestions, "primary")
        tools = (shortcut_button("Undo (Ctrl+Z)", self.undo), shortcut_button("Note (F2)", self.ask_for_note))
        self._side_panel = frame(vbox(self.accept_button, self._answers, hbox(*buttons, *tools, spacing=3)))
        self._side_panel.setFixedWidth(characters_width(self, 46 if for_review else 38))
        self.setLayout(hbox(splitter((report_area, 5), (self.context, 2), vertical=True), self._side_panel, spacing=12))
        session.cleared.connect(self._clear_undo_stack)
        self._show(None)

    def load_report(self, key: int | None) -> None:
        """Loads and shows the report with this key, or nothing for None.

        Decisions are rejected until it is on screen.
        """
        self._requested_key = key
        if self.result and self.result.key != key:
            self.result = None
        if key is None:
            self._session.jobs.discard_result(self)
            self._show(None)
        else:
            self._session.read(
                Worker.DECISIONS,
                self,
                lambda workspace: detail(workspace, key),
                lambda report_detail: self._on_loaded(key, report_detail),
            )

    def press_key(self, key: str) -> None:
        """Handles one of the answer keys, such as "B" or "F3"."""
        if action := self._answers.action_for_key(key):
            action()
        elif self.result:
            self.reject_input(f"{key} is not the key of any answer here.")
        else:
            self.decide({})

    def accept_suggestions(self) -> None:
        """Decides every undecided task as the model suggests."""
        if self._undecided_tasks() and not self._acceptable_suggestions():
            self.reject_input("This report has no suggestion to accept. Press the key of your answer.")
        else:
            self.decide(self._acceptable_suggestions())

    def decide(self, codes: Mapping[str, str]) -> None:
        """Saves `codes`, by task name, as decisions on the report on screen, unless it has only just appeared."""
        shown, undo_stack = self.result, self._undo_stack
        if not shown or (
            self._for_review and (not self._undecided_tasks() or time.monotonic() < self._accepts_input_at)
        ):
            if self._requested_key:
                self.reject_input(
                    "An answer came before the report could be read, and was not saved. Give it again if you meant it."
                )
            return
        self._tasks_being_saved |= codes.keys()
        self._rejection = ""
        message = f"Saved {', '.join(codes.values())} for {wording.report_name(shown)}."
        self._save(shown.key, lambda workspace: undo_stack.append(decisions.decide(workspace, shown, codes)), message)

    def reject_input(self, explanation: str) -> None:
        """Beeps and says why a key or click did nothing, so that none is dropped silently."""
        self._rejection = explanation
        self._session.status_message.emit(explanation)
        QApplication.beep()

    def undo(self) -> None:
        """Takes back the latest decision that was made in this pane."""

        def work(workspace: Workspace) -> ReportDetail | None:
            return detail(workspace, decisions.undo(workspace, undo_stack.pop())) if undo_stack else None

        def on_undone(report_detail: ReportDetail | None) -> None:
            self._accepts_input_at = 0.0
            if report_detail:
                self._session.status_message.emit(f"Undone. {wording.report_name(report_detail.result)} is as it was.")
                self.undone.emit(report_detail.result)
                self.saved.emit()
            else:
                self._session.status_message.emit("There is nothing to undo on this page.")

        undo_stack = self._undo_stack
        self._accepts_input_at = math.inf  # The next key is meant for the report that is coming back.
        self._session.write(work, on_undone, self._on_save_failed)

    def ask_for_note(self) -> None:
        if shown := self.result:
            name = wording.report_name(shown)

            def save(text: str) -> None:
                self._rejection = ""
                self._save(
                    shown.key,
                    lambda workspace: decisions.add_note(workspace, shown.key, text),
                    f"Saved a note on {name}.",
                )

            dialogs.ask_text(self, "Add a note", f"Note on {name}", save)

    def showEvent(self, event: QShowEvent) -> None:
        self._accepts_input_at = time.monotonic() + MIN_READING_SECONDS

    def _search(self, task: Task) -> None:
        def on_chosen(code: str) -> None:
            if self.result and shown and _content_version(self.result) == _content_version(shown):
                self.decide({task.name: code})
            else:
                self.reject_input("The report changed while you were choosing, so that was not saved. Read it again.")

        if shown := self.result:
            search_classes(self._side_panel, f"{task.title} of {wording.report_name(shown)}", task, on_chosen)

    def _save(self, key: int, change: Callable[[Workspace], Any], message: str) -> None:
        """Runs `change` in the background, then shows `message` and the report as it now is."""

        def work(workspace: Workspace) -> ReportDetail | None:
            change(workspace)
            return detail(workspace, key)

        def on_saved(report_detail: ReportDetail | None) -> None:
            self._session.status_message.emit(f"{message} {self._rejection}".strip())
            self._on_loaded(key, report_detail)
            self.saved.emit()

        self._session.write(work, on_saved, self._on_save_failed)

    def _on_save_failed(self, error: Exception) -> None:
        self._tasks_being_saved.clear()
        self._accepts_input_at = 0.0
        self.load_report(self._requested_key)
        self._session.jobs.failed.emit(error)

    def _clear_undo_stack(self) -> None:
        self._undo_stack = []

    def _undecided_tasks(self) -> list[str]:
        """The names of the tasks that wait for review, and have no decision on its way to the disk."""
        answers = self.result.answers if self.result else {}
        return [task for task, answer in answers.items() if answer.reason and task not in self._tasks_being_saved]

    def _acceptable_suggestions(self) -> dict[str, str]:
        """The codes that Enter would save, by task name.

        There are none in an audit, for a report with no text, or where one would replace an earlier finding with
        "nothing found".
        """
        if not self.result or self.result.blind:
            return {}
        if any(self.result.answers[task.name].would_lose_finding(task) for task in self._tasks):
            return {}
        predictions = {task: self.result.answers[task].prediction for task in self._undecided_tasks()}
        return {
            task.name: prediction.suggested
            for task in self._tasks
            if (prediction := predictions.get(task.name)) and prediction.scores
        }

    def _on_loaded(self, key: int, report_detail: ReportDetail | None) -> None:
        # The list may move on to another report.
        self.report_loaded.emit(key, report_detail.result if report_detail else None)
        if key == self._requested_key:
            self._show(report_detail)

    def _show(self, report_detail: ReportDetail | None) -> None:
        before, self.result = self.result, report_detail.result if report_detail else None
        self._side_panel.setVisible(bool(report_detail))
        self.context.show_detail(report_detail)
        if not report_detail:
            for widget in (self.title, self.patient_label, self._subtitle, self.flags_and_notes, self.text):
                widget.clear()
            return
        result, report, self._tasks = report_detail.result, report_detail.result.report, report_detail.tasks
        is_new = not before or _content_version(before) != _content_version(result)
        if is_new or (before and before.blind != result.blind):  # Else keep the scroll position.
            self.text.show_result(result, self._tasks)
        if is_new:
            self._accepts_input_at = time.monotonic() + MIN_READING_SECONDS
            self._tasks_being_saved.clear()
            self.context.show_earlier_if_amended(result)
        self._tasks_being_saved = {task for task in self._tasks_being_saved if result.answers[task].reason}
        self.title.setText(wording.report_name(result))
        self.patient_label.setText(wording.patient_line(result.patient))
        self._subtitle.setText("  ·  ".join(filter(None, (report.collected, report.lab, report.file))))
        self.flags_and_notes.setText(
            "\n".join(filter(None, (joined_text(result.flags), result.notes and f"Note: {result.notes[-300:]}")))
        )
        self.flags_and_notes.setVisible(bool(self.flags_and_notes.text()))
        self._answers.show_result(result, self._tasks, self._undecided_tasks())
        suggested = escape_mnemonics(", ".join(self._acceptable_suggestions().values()))
        if len(suggested) > _MAX_ACCEPT_CHARACTERS:
            suggested = counted(len(self._acceptable_suggestions()), "suggestion")
        self.accept_button.setVisible(self._for_review)
        self.accept_button.setEnabled(bool(suggested))
        self.accept_button.setText(f"Accept {suggested} (Enter)" if suggested else "Choose your own answers")


def _content_version(result: Result) -> tuple[int, int, str]:
    """Identifies what the user has read. When it changes, the report must be read again before a decision."""
    return result.key, result.versions, result.model
