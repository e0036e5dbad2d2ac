"""The step between choosing files and importing them: each layout of table is confirmed once."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from regdesk.domain.progress import Progress
from regdesk.domain.tally import Tally
from regdesk.intake.layout import Choices
from regdesk.intake.sources import Source, open_source, remember
from regdesk.intake.table_source import TableSource
from regdesk.operations.reading import open_sources
from regdesk.ui.desk import Desk
from regdesk.ui.jobs import Lane
from regdesk.ui.widgets.basics import STRETCH, button, column, label, row
from regdesk.ui.widgets.column_picker import ColumnPicker

_LOOKING = "Looking at the files"


class Confirming(QWidget):
    asking = Signal()
    confirmed = Signal(list, Tally)
    abandoned = Signal()

    def __init__(self, desk: Desk, action: str = "&Code these reports") -> None:
        super().__init__()
        self._desk, self._action = desk, action
        self._sources: list[Source] = []
        self._unconfirmed: dict[int, Choices] = {}  # By position in the sources. The first is on screen.
        self._tally = Tally()
        self._awaited: Choices | None = None
        self.heading = label("", "heading", cut=True)
        self.picker = ColumnPicker()
        self.picker.changed.connect(self._reopen)
        self.go = button("", self._confirm, "primary")
        advice = label("Only the report text is required. regdesk remembers these columns.", "quiet")
        self.setLayout(column(self.heading, self.picker, row(advice, STRETCH, button("&Back", self._abandon), self.go)))

    def start(self, paths: Sequence[Path], labels: Sequence[str] = ()) -> None:
        """`labels` are the headers of columns that may hold the right answers."""
        tally, plain = Tally(), Choices(labels=tuple(labels))

        def work(progress: Progress) -> list[Source]:
            sources = open_sources(paths, plain, tally)
            progress(_LOOKING, 1)  # Stops here if the user has cancelled.
            return sources

        def opened(sources: list[Source]) -> None:
            self._sources, self._tally = sources, tally
            self._desk.files_read += [source.path for source in sources]
            self._unconfirmed = {at: plain for at, source in enumerate(sources) if source.headers}
            self._next()

        self._desk.jobs.run_long(_LOOKING, work, opened)

    def enter(self) -> None:
        (self.go if self.go.isEnabled() else self.picker.question).setFocus()

    def _next(self) -> None:
        self._awaited = None
        if self._unconfirmed:
            self._show()
            self.asking.emit()
        else:
            self.confirmed.emit(self._sources, self._tally)
            self._let_go()

    def _show(self) -> None:
        (at, choices), *rest = self._unconfirmed.items()
        source = self._sources[at]
        more = f" ({len(self._sources):,} files in all)" if len(self._sources) > 1 else ""
        self.heading.setText(f"Check the columns of {source.path.name}{more}")
        self.picker.show_source(source, choices)
        last = all(_alike(source, self._sources[other]) for other, _ in rest)
        self.go.setText(self._action if last else "&Check the next file")
        self.go.setEnabled(not source.questions)

    def _reopen(self, choices: Choices) -> None:
        at = next(iter(self._unconfirmed))
        current, before = self._sources[at], self._unconfirmed[at]

        def show(source: Source, chosen: Choices) -> None:
            if self._awaited is choices:  # Else the user has gone on, perhaps to another file.
                self._sources[at], self._unconfirmed[at] = source, chosen
                self._show()
                if current.questions:
                    self.enter()

        def refused(error: Exception) -> None:
            show(current, before)
            self._desk.jobs.failed.emit(error)

        self._awaited = choices
        self.go.setEnabled(False)
        self._desk.jobs.run(
            Lane.LISTS, lambda: open_source(current.path, choices), lambda new: show(new, choices), refused
        )

    def _confirm(self) -> None:
        first, *rest = self._unconfirmed
        confirmed = self._sources[first]
        # Each file's dates speak for themselves, so their order is not carried over.
        carried = Choices(columns=confirmed.columns, labels=self._unconfirmed[first].labels)
        alike = {at: self._sources[at].path for at in rest if _alike(confirmed, self._sources[at])}

        def work(progress: Progress) -> dict[int, Source]:
            remember(confirmed)
            reopened = {at: open_source(path, carried) for at, path in alike.items()}
            progress(_LOOKING, 1)
            return reopened

        def done(reopened: dict[int, Source]) -> None:
            if self._awaited is not awaited:  # A column was changed meanwhile, so that is still to be confirmed.
                return
            del self._unconfirmed[first]
            for at, source in reopened.items():
                self._sources[at], self._unconfirmed[at] = source, carried
                if not source.questions:
                    del self._unconfirmed[at]
            self._next()

        awaited = self._awaited
        if self._desk.is_free():
            self._desk.jobs.run_long(_LOOKING, work, done)

    def _abandon(self) -> None:
        if self._desk.is_free():
            self.abandoned.emit()
            self._let_go()

    def _let_go(self) -> None:
        self._sources, self._unconfirmed, self._awaited = [], {}, None
        self.heading.clear()
        self.picker.preview.empty()


def _alike(one: Source, other: Source) -> bool:
    """Without column names, equal width proves nothing."""
    named = isinstance(one, TableSource) and one.layout.table.has_header
    return one.headers == other.headers and (named or one.columns == other.columns)
