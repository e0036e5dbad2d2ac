"""The step between choosing files and importing them: each new layout of table is confirmed once."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from regdesk.domain.tally import Tally
from regdesk.intake.layout import Choices
from regdesk.intake.sources import Source, open_source, remember
from regdesk.operations.reading import open_sources
from regdesk.ui.desk import Desk
from regdesk.ui.jobs import Lane
from regdesk.ui.widgets.basics import STRETCH, button, column, label, row
from regdesk.ui.widgets.column_picker import ColumnPicker


class Confirming(QWidget):
    asking = Signal()
    confirmed = Signal(list, Tally)
    abandoned = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._sources: list[Source] = []
        self._unconfirmed: list[int] = []
        self._tally = Tally()
        self._choices = Choices()
        self._file = label("", "heading")
        self.picker = ColumnPicker()
        self.picker.changed.connect(self._reopen)
        self.go = button("&Code these reports", self._confirm, "primary")
        advice = label("Only the report text is required. regdesk remembers these columns for next time.", "quiet")
        self.setLayout(column(self._file, self.picker, row(advice, STRETCH, button("&Back", self._abandon), self.go)))

    def start(self, paths: Sequence[Path]) -> None:
        tally = Tally()

        def opened(sources: list[Source]) -> None:
            self._sources, self._tally = sources, tally
            self._desk.files_read += [source.path for source in sources]
            self._unconfirmed = [at for at, source in enumerate(sources) if source.headers]
            self._next()

        self._desk.jobs.run_long("Looking at the files", lambda _: open_sources(paths, Choices(), tally), opened)

    def _next(self) -> None:
        if self._unconfirmed:
            self.asking.emit()
            self._show(self._sources[self._unconfirmed[0]], Choices())
            (self.go if self.go.isEnabled() else self.picker.question).setFocus()
        else:
            self.confirmed.emit(self._sources, self._tally)

    def _show(self, source: Source, choices: Choices) -> None:
        was_asking = not self.go.isEnabled() and bool(self._sources[self._unconfirmed[0]].questions)
        self._sources[self._unconfirmed[0]], self._choices = source, choices
        more = f" ({len(self._sources):,} files in all)" if len(self._sources) > 1 else ""
        self._file.setText(f"Check the columns of {source.path.name}{more}")
        self.picker.show_source(source, choices)
        self.go.setEnabled(not source.questions)
        if was_asking:
            (self.picker.question if source.questions else self.go).setFocus()

    def _reopen(self, choices: Choices) -> None:
        current = self._sources[self._unconfirmed[0]]

        def refused(error: Exception) -> None:
            shown(current, self._choices)
            self._desk.jobs.failed.emit(error)

        def shown(source: Source, chosen: Choices) -> None:
            if self._unconfirmed:
                self._show(source, chosen)

        self.go.setEnabled(False)
        self._desk.jobs.run(
            Lane.LISTS, lambda: open_source(current.path, choices), lambda new: shown(new, choices), refused
        )

    def _confirm(self) -> None:
        if not self._desk.is_free():
            return
        model, *rest = self._unconfirmed
        confirmed = self._sources[model]

        def work(_: object) -> dict[int, Source]:
            remember(confirmed)
            alike = (at for at in rest if self._sources[at].headers == confirmed.headers)
            # Each file's dates speak for themselves, so an order is never carried over.
            return {at: open_source(self._sources[at].path, Choices(columns=confirmed.columns)) for at in alike}

        def done(reopened: dict[int, Source]) -> None:
            for at, source in reopened.items():
                self._sources[at] = source
            self._unconfirmed = [at for at in rest if at not in reopened or reopened[at].questions]
            self._next()

        self._desk.jobs.run_long("Looking at the files", work, done)

    def _abandon(self) -> None:
        if self._desk.is_free():
            self._unconfirmed = []
            self.abandoned.emit()
