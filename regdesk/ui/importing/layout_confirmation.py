"""The step between choosing files and importing them: each layout of table is confirmed once."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from regdesk.domain.progress import Progress
from regdesk.domain.wording import counted
from regdesk.intake.account import ReadAccount
from regdesk.intake.failures import UnreadableFileError
from regdesk.intake.opening import Source, open_source, remember
from regdesk.intake.options import LayoutOptions, Setting
from regdesk.intake.tables.table_source import TableSource
from regdesk.services.pipeline.reading import open_sources
from regdesk.ui.importing.column_picker import ColumnPicker
from regdesk.ui.jobs import Worker
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import button, label
from regdesk.ui.widgets.layouts import STRETCH, hbox, vbox

_LOOKING = "Looking at the files"


@dataclass(eq=False)
class _Entry:
    """A file, or one sheet of it."""

    source: Source
    choices: LayoutOptions
    confirmed: bool = False


class LayoutConfirmation(QWidget):
    asking = Signal()
    confirmed = Signal(list, ReadAccount)
    abandoned = Signal()

    def __init__(self, session: Session, action: str = "&Code these reports") -> None:
        super().__init__()
        self._session, self._action = session, action
        self._entries: list[_Entry] = []  # In the order of reading, which decides what amends what.
        self._account = ReadAccount()
        self._awaited: LayoutOptions | None = None
        self.heading = label("", "subject", elide=True)
        self.picker = ColumnPicker()
        self.picker.changed.connect(self._reopen)
        self.picker.all_sheets_requested.connect(self._add_sheets)
        self.go = button("", self._confirm, "primary")
        advice = label("Only the report text is required. regdesk remembers these columns.", "quiet", elide=True)
        foot = hbox(advice, STRETCH, button("&Back", self._abandon), self.go, spacing=6)
        self.setLayout(vbox(self.heading, self.picker, foot))

    def start(self, paths: Sequence[Path], labels: Sequence[str] = ()) -> None:
        """`labels` are the headers of columns that may hold the right answers."""
        account, plain = ReadAccount(), LayoutOptions(labels=tuple(labels))

        def work(progress: Progress) -> list[Source]:
            sources = open_sources(paths, plain, account)
            progress(_LOOKING, 1)  # Stops here if the user has cancelled.
            return sources

        def opened(sources: list[Source]) -> None:
            self._entries = [_Entry(each, _on_its_sheet(plain, each), not each.headers) for each in sources]
            self._account = account
            self._session.input_files += [source.path for source in sources]
            self._next()

        self._session.jobs.run_long(_LOOKING, work, opened)

    def take_focus(self) -> None:
        (self.go if self.go.isEnabled() else self.picker.asking.text_label).setFocus()

    @property
    def _unconfirmed(self) -> list[_Entry]:
        """The first is on screen."""
        return [entry for entry in self._entries if not entry.confirmed]

    def _next(self) -> None:
        self._awaited = None
        if self._unconfirmed:
            self._show()
            self.asking.emit()
        else:
            self.confirmed.emit([entry.source for entry in self._entries], self._account)
            self._let_go()

    def _show(self) -> None:
        entry, *rest = self._unconfirmed
        source, files = entry.source, len({each.source.path for each in self._entries})
        sheets = len(self._sheets_taken(source))
        counts = [counted(*each) for each in ((sheets, "sheet"), (files, "file")) if each[0] > 1]
        name = f"{source.path.name}, sheet {source.sheet}" if sheets > 1 else source.path.name
        self.heading.setText(f"Check the columns of {name}" + f" ({', '.join(counts)} in all)" * bool(counts))
        self.picker.show_source(source, entry.choices, self._sheets_left(source))
        differing = next((each.source for each in rest if not _alike(source, each.source)), None)
        following = "sheet" if differing and differing.path == source.path else "file"
        self.go.setText(f"&Check the next {following}" if differing else self._action)
        self.go.setEnabled(not source.questions)

    def _sheets_taken(self, source: Source) -> set[str | None]:
        return {each.source.sheet for each in self._entries if each.source.path == source.path}

    def _sheets_left(self, source: Source) -> list[str]:
        taken = self._sheets_taken(source)
        return [name for name in source.report_sheets if name not in taken]

    def _reopen(self, choices: LayoutOptions) -> None:
        entry = self._unconfirmed[0]

        def show(source: Source, chosen: LayoutOptions) -> None:
            if self._awaited is choices:  # Else the user has gone on, perhaps to another file.
                entry.source, entry.choices = source, chosen
                among_the_lists = self.picker.has_the_focus()
                self._show()
                if not among_the_lists:
                    self.take_focus()

        def refused(error: Exception) -> None:
            show(entry.source, entry.choices)
            self._session.jobs.failed.emit(error)

        self._awaited, path = choices, entry.source.path
        self.go.setEnabled(False)
        self._session.jobs.run(
            Worker.LISTS, lambda: open_source(path, choices), lambda new: show(new, choices), refused
        )

    def _add_sheets(self) -> None:
        entry = self._unconfirmed[0]
        source, left = entry.source, self._sheets_left(entry.source)
        own = replace(entry.choices, sheet=source.sheet)

        def work(progress: Progress) -> list[_Entry]:
            found = []
            for at, name in enumerate(source.sheets):
                choices = own if name == source.sheet else LayoutOptions(sheet=name, labels=own.labels)
                if name == source.sheet or name in left:
                    with suppress(UnreadableFileError):  # The import lists it as a reject.
                        found.append(_Entry(open_source(source.path, choices), choices))
                progress(_LOOKING, at / len(source.sheets))
            return found

        def done(found: list[_Entry]) -> None:
            at = self._entries.index(entry)
            self._entries[at : at + 1] = found or [entry]
            self._next()

        if self._session.check_idle():
            self._session.jobs.run_long(_LOOKING, work, done)

    def _confirm(self) -> None:
        first, *rest = self._unconfirmed
        confirmed = first.source
        # Each file's dates speak for themselves, so their order is not carried over.
        carried = LayoutOptions(columns=confirmed.columns, labels=first.choices.labels)
        alike = {each: _on_its_sheet(carried, each.source) for each in rest if _alike(confirmed, each.source)}

        def work(progress: Progress) -> list[Source]:
            remember(confirmed)
            reopened = [open_source(each.source.path, choices) for each, choices in alike.items()]
            progress(_LOOKING, 1)
            return reopened

        def done(reopened: list[Source]) -> None:
            if self._awaited is not awaited:  # A column was changed meanwhile, so that is still to be confirmed.
                return
            first.confirmed = True
            for (each, choices), source in zip(alike.items(), reopened, strict=True):
                each.source, each.choices, each.confirmed = source, choices, not source.questions
            self._next()

        awaited = self._awaited
        if self._session.check_idle():
            self._session.jobs.run_long(_LOOKING, work, done)

    def _abandon(self) -> None:
        if self._session.check_idle():
            self.abandoned.emit()
            self._let_go()

    def _let_go(self) -> None:
        self._entries, self._awaited = [], None
        self.heading.clear()
        self.picker.preview.clear()


def _on_its_sheet(choices: LayoutOptions, source: Source) -> LayoutOptions:
    """Unless the user is yet to be asked which that is."""
    asking = any(question.about is Setting.SHEET for question in source.questions)
    return choices if asking else replace(choices, sheet=source.sheet)


def _alike(one: Source, other: Source) -> bool:
    """Without column names, equal width proves nothing."""
    named = isinstance(one, TableSource) and one.layout.table.has_header
    return one.headers == other.headers and (named or one.columns == other.columns)
