"""The list of pairs of patients that wait for a person, or that a person has decided, beside the current pair."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QApplication, QWidget

from regdesk.domain.identity.changes import PatientChange
from regdesk.domain.identity.doubts import Doubt, DoubtKind
from regdesk.domain.identity.person import PatientRecord
from regdesk.domain.result import Result
from regdesk.services.patients import merging
from regdesk.storage.workspace import Workspace
from regdesk.ui import wording
from regdesk.ui.jobs import Worker
from regdesk.ui.patients import actions
from regdesk.ui.patients.pair_card import PairCard
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import add_shortcut, label, set_kind, shortcut_button
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, splitter, vbox
from regdesk.ui.widgets.record_table import RecordTable, TableColumn
from regdesk.ui.widgets.report import pane
from regdesk.ui.widgets.report.columns import COLLECTED_COLUMN, REPORT_COLUMN
from regdesk.ui.widgets.report.text_view import ReportTextView

_Pair = Doubt | PatientChange
_KINDS = {DoubtKind.DUPLICATE: "Duplicate?", DoubtKind.CONFLICT: "Same id"}
_QUESTIONS = {
    DoubtKind.DUPLICATE: "Are these two records one person?",
    DoubtKind.CONFLICT: "These two records have the same id. Are they one person?",
}
_PLAINLY_TWO = "Two labs gave this id to two people. They stay apart, with nothing to do."
_COLUMNS = [
    TableColumn[_Pair]("Why", lambda pair: _KINDS[pair.kind] if isinstance(pair, Doubt) else pair.kind.capitalize(), 9),
    TableColumn[_Pair]("Patient", lambda pair: wording.patient_name(pair.first), 17),
    TableColumn[_Pair]("Other patient", lambda pair: wording.patient_name(pair.second), 17),
]


class _ReportsOfOne(QWidget):
    """One side's reports, over the text of the current one. No answer is shown, so an audit stays blind."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.table, self._text = (
            RecordTable[Result](name, [COLLECTED_COLUMN, REPORT_COLUMN]),
            ReportTextView(f"{name}: text"),
        )
        self.table.current_changed.connect(
            lambda: self._text.show_text(self.table.current.report.text if self.table.current else "")
        )
        self.setLayout(vbox(splitter((self.table, 2), (self._text, 3), vertical=True)))

    def show_reports(self, results: list[Result]) -> None:
        self.table.record_model.reset(results)
        self.table.set_current_row(0)


class PatientPairs(QWidget):
    """One key decides the pair on screen: M merges it, and S keeps it as two people."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._decided = session, False
        self._accepts_input_at = 0.0
        self._shown: tuple[PatientRecord, PatientRecord] | None = None
        self.table = RecordTable[_Pair]("Pairs of patients", _COLUMNS, "There are none.")
        self.table.current_changed.connect(self._show_pair)
        self.question, self.card = label("", "subject", elide=True), PairCard()
        self._sides = [_ReportsOfOne(name) for name in ("The first patient's reports", "The other patient's reports")]
        self._deciding = [
            shortcut_button("One person: merge (M)", lambda: self._decide(merging.merge, "Merged")),
            shortcut_button("Two people: keep separate (S)", lambda: self._decide(merging.keep_apart, "Kept apart")),
        ]
        self._undo_button = shortcut_button("Undo (Ctrl+Z)", self.undo)
        self._reports = frame(hbox(*self._sides))
        self._reports.setMinimumHeight(1)  # So that it shrinks on a small screen.
        buttons = hbox(*self._deciding, self._undo_button, STRETCH, spacing=6)
        self._detail = frame(vbox(self.question, self.card, buttons, self._reports, STRETCH, stretch=self._reports))
        self.setLayout(vbox(splitter((self.table, 4), (self._detail, 6))))
        for key, deciding in zip("MS", self._deciding, strict=True):
            add_shortcut(key, self, deciding.click)
        add_shortcut("Ctrl+Z", self, self.undo)
        session.cleared.connect(self.table.clear)

    def refresh(self, decided: bool) -> None:
        """Lists the decisions that stand or, if not `decided`, the pairs that wait."""
        if decided != self._decided:
            self.table.clear()
        self._decided = decided
        page: Callable[[Workspace, Any], Any] = merging.change_page if decided else merging.doubt_page
        self.table.load_pages(self._session, page, lambda pair: (pair.first.key, pair.second.key))

    def undo(self) -> None:
        """Takes back the decision on screen or, in the list of those that wait, the latest."""
        pair = self.table.current
        actions.undo_change(self._session, pair.entry if isinstance(pair, PatientChange) else None)

    def _decide(self, decide: Callable[[Workspace, int, int], int], done: str) -> None:
        pair = self.table.current
        if not isinstance(pair, Doubt):
            return
        if time.monotonic() < self._accepts_input_at:
            self._session.status_message.emit("That came before the pair could be read, and was not saved.")
            QApplication.beep()
            return
        # The list moves on at once, so that a second key cannot reach the same pair.
        row = self.table.currentIndex().row()
        self.table.record_model.remove(row)
        self.table.set_current_row(row)
        actions.change_patients(
            self._session, lambda workspace: decide(workspace, pair.first.key, pair.second.key), done
        )

    def _show_pair(self) -> None:
        pair = self.table.current
        self._detail.setVisible(bool(pair))
        self._session.jobs.discard_result(self)
        if not pair:
            return
        is_open, shown = isinstance(pair, Doubt), (pair.first, pair.second)
        if shown != self._shown:
            self._shown, self._accepts_input_at = shown, time.monotonic() + pane.MIN_READING_SECONDS
        self.card.show_pair(*shown)
        for each in (*self._deciding, self._reports):
            each.setVisible(is_open)
        self._undo_button.setText("Undo the last (Ctrl+Z)" if is_open else "Undo this (Ctrl+Z)")
        self._show_reports([[], []])
        if isinstance(pair, PatientChange):
            self.question.setText(f"{pair.kind.capitalize()} by {pair.user} on {pair.at:%Y-%m-%d %H:%M}")
            return
        self.question.setText(_QUESTIONS[pair.kind] if pair.waits else _PLAINLY_TWO)
        for each, is_likely in zip(self._deciding, (pair.likeness > 0, pair.likeness <= 0), strict=True):
            set_kind(each, "primary" if is_likely else "")
        keys = [each.key for each in shown]
        self._session.read(
            Worker.DECISIONS, self, lambda workspace: merging.latest_reports_of(workspace, keys), self._show_reports
        )

    def _show_reports(self, reports: list[list[Result]]) -> None:
        for side, results in zip(self._sides, reports, strict=True):
            side.show_reports(results)
