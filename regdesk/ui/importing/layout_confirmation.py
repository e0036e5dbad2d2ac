"""The step between choosing files and reading their reports."""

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
from regdesk.intake.rows.table_source import TableSource
from regdesk.services.pipeline.reading import open_sources
from regdesk.ui.importing.column_picker import ColumnPicker
from regdesk.ui.jobs import ErrorHandler, Worker
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import button, label
from regdesk.ui.widgets.layouts import STRETCH, hbox, vbox

_PROGRESS_TEXT = "Looking at the files"


@dataclass(eq=False)
class _PendingSource:
    """A file, or one sheet of it, and the options that it was opened with."""

    source: Source
    options: LayoutOptions
    confirmed: bool = False


class LayoutConfirmation(QWidget):
    """Opens the chosen files, and has the user confirm each distinct layout of columns once."""

    confirmation_needed = Signal()  # A layout is ready to be shown.
    confirmed = Signal(list, ReadAccount)  # All the sources, and the account of the files that could not be opened.
    cancelled = Signal()

    def __init__(self, session: Session, confirm_text: str = "&Code these reports") -> None:
        super().__init__()
        self._session, self._confirm_text = session, confirm_text
        self._entries: list[_PendingSource] = []  # In the order of reading, which decides what amends what.
        self._account = ReadAccount()
        self._requested_options: LayoutOptions | None = None
        self.heading = label("", "subject", elide=True)
        self.picker = ColumnPicker()
        self.picker.changed.connect(self._reopen)
        self.picker.all_sheets_requested.connect(self._add_sheets)
        self.continue_button = button("", self._confirm, "primary")
        advice = label("Only the report text is required. regdesk remembers these columns.", "quiet", elide=True)
        footer = hbox(advice, STRETCH, button("&Back", self._cancel), self.continue_button, spacing=6)
        self.setLayout(vbox(self.heading, self.picker, footer))

    def start(
        self,
        paths: Sequence[Path],
        labels: Sequence[str] = (),
        to_store: bool = False,
        on_error: ErrorHandler | None = None,
    ) -> None:
        """Opens the files in the background. `labels` are the headers of columns that may hold the right answers.

        `to_store` is as in `open_sources`.
        """
        account, defaults = ReadAccount(), LayoutOptions(labels=tuple(labels))

        def work(progress: Progress) -> list[Source]:
            sources = open_sources(paths, defaults, account, to_store=to_store)
            progress(_PROGRESS_TEXT, 1)  # Stops here if the user has cancelled.
            return sources

        def on_opened(sources: list[Source]) -> None:
            self._entries = [_PendingSource(each, _with_sheet(defaults, each), not each.headers) for each in sources]
            self._account = account
            self._session.input_files += [source.path for source in sources]
            self._advance()

        self._session.jobs.run_long(_PROGRESS_TEXT, work, on_opened, on_error)

    def take_focus(self) -> None:
        (self.continue_button if self.continue_button.isEnabled() else self.picker.question_bar.text_label).setFocus()

    @property
    def _unconfirmed(self) -> list[_PendingSource]:
        """The sources that are still to be confirmed. The first is the one on screen."""
        return [entry for entry in self._entries if not entry.confirmed]

    def _advance(self) -> None:
        """Shows the next unconfirmed source, or emits `confirmed` if there is none."""
        self._requested_options = None
        if self._unconfirmed:
            self._show_current()
            self.confirmation_needed.emit()
        else:
            self.confirmed.emit([entry.source for entry in self._entries], self._account)
            self._clear()

    def _show_current(self) -> None:
        entry, *rest = self._unconfirmed
        source, files = entry.source, len({each.source.path for each in self._entries})
        sheets = len(self._sheets_read(source))
        counts = [counted(*each) for each in ((sheets, "sheet"), (files, "file")) if each[0] > 1]
        name = f"{source.path.name}, sheet {source.sheet}" if sheets > 1 else source.path.name
        totals = f" ({', '.join(counts)} in all)" if counts else ""
        self.heading.setText(f"Check the columns of {name}{totals}")
        self.picker.show_source(source, entry.options, self._unread_sheets(source))
        differing = next((each.source for each in rest if not _same_layout(source, each.source)), None)
        next_kind = "sheet" if differing and differing.path == source.path else "file"
        self.continue_button.setText(f"&Check the next {next_kind}" if differing else self._confirm_text)
        self.continue_button.setEnabled(not source.questions)

    def _sheets_read(self, source: Source) -> set[str | None]:
        return {each.source.sheet for each in self._entries if each.source.path == source.path}

    def _unread_sheets(self, source: Source) -> list[str]:
        read = self._sheets_read(source)
        return [name for name in source.report_sheets if name not in read]

    def _reopen(self, options: LayoutOptions) -> None:
        """Reads the source on screen again, with the options that the user has changed."""
        entry = self._unconfirmed[0]

        def show(source: Source, shown_options: LayoutOptions) -> None:
            if self._requested_options is options:  # Else the user has gone on, perhaps to another file.
                entry.source, entry.options = source, shown_options
                editing = self.picker.combo_box_has_focus()
                self._show_current()
                if not editing:
                    self.take_focus()

        def on_error(error: Exception) -> None:
            show(entry.source, entry.options)
            self._session.jobs.failed.emit(error)

        self._requested_options, path = options, entry.source.path
        self.continue_button.setEnabled(False)
        self._session.jobs.run(
            Worker.LISTS, lambda: open_source(path, options), lambda new: show(new, options), on_error
        )

    def _add_sheets(self) -> None:
        """Replaces the source on screen by one for each of its file's sheets that hold reports."""
        entry = self._unconfirmed[0]
        source, unread = entry.source, self._unread_sheets(entry.source)
        current_options = replace(entry.options, sheet=source.sheet)

        def work(progress: Progress) -> list[_PendingSource]:
            entries = []
            for index, name in enumerate(source.sheets):
                options = (
                    current_options
                    if name == source.sheet
                    else LayoutOptions(sheet=name, labels=current_options.labels)
                )
                if name == source.sheet or name in unread:
                    with suppress(UnreadableFileError):  # The import lists it as a reject.
                        entries.append(_PendingSource(open_source(source.path, options), options))
                progress(_PROGRESS_TEXT, index / len(source.sheets))
            return entries

        def on_done(entries: list[_PendingSource]) -> None:
            index = self._entries.index(entry)
            self._entries[index : index + 1] = entries or [entry]
            self._advance()

        if self._session.check_idle():
            self._session.jobs.run_long(_PROGRESS_TEXT, work, on_done)

    def _confirm(self) -> None:
        """Remembers the layout on screen, and applies it to the later sources that have the same layout."""
        first, *rest = self._unconfirmed
        confirmed = first.source
        # The date order is left out, since it is worked out or asked for each file.
        shared_options = LayoutOptions(
            columns=confirmed.columns, labels=first.options.labels, set_aside=tuple(confirmed.set_aside)
        )
        same_layout = {
            each: _with_sheet(shared_options, each.source) for each in rest if _same_layout(confirmed, each.source)
        }

        def work(progress: Progress) -> list[Source]:
            remember(confirmed)
            reopened = [open_source(each.source.path, options) for each, options in same_layout.items()]
            progress(_PROGRESS_TEXT, 1)
            return reopened

        def on_done(reopened: list[Source]) -> None:
            if (
                self._requested_options is not requested_options
            ):  # A column was changed meanwhile, so that is still to be confirmed.
                return
            first.confirmed = True
            for (each, options), source in zip(same_layout.items(), reopened, strict=True):
                each.source, each.options, each.confirmed = source, options, not source.questions
            self._advance()

        requested_options = self._requested_options
        if self._session.check_idle():
            self._session.jobs.run_long(_PROGRESS_TEXT, work, on_done)

    def _cancel(self) -> None:
        if self._session.check_idle():
            self.cancelled.emit()
            self._clear()

    def _clear(self) -> None:
        self._entries, self._requested_options = [], None
        self.heading.clear()
        self.picker.preview.clear()


def _with_sheet(options: LayoutOptions, source: Source) -> LayoutOptions:
    """`options` with the sheet that `source` was read from, unless the user has yet to choose the sheet."""
    sheet_undecided = any(question.about is Setting.SHEET for question in source.questions)
    return options if sheet_undecided else replace(options, sheet=source.sheet)


def _same_layout(one: Source, other: Source) -> bool:
    """Whether one confirmation covers both. Tables with no header row must also have the same guessed roles."""
    named = isinstance(one, TableSource) and one.layout.table.has_header
    return one.headers == other.headers and (named or one.columns == other.columns)
