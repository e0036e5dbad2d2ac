"""Reads files of reports, and accounts for every row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from regdesk.domain.messages import FileProblem
from regdesk.domain.progress import Progress, silent
from regdesk.domain.report import REST_OF_FILE, WHOLE_FILE, Reject, Report
from regdesk.intake.account import ReadAccount, ReadOutcome
from regdesk.intake.failures import FileError, UnreadableFileError
from regdesk.intake.opening import Source, find_files, open_source
from regdesk.intake.options import LayoutOptions


@dataclass(frozen=True, slots=True)
class IncomingReport:
    report: Report
    amended: bool  # It takes the place of the earlier report with the same identity.
    fraction_read: float  # Of all the files together.


def open_sources(
    paths: Iterable[Path], choices: LayoutOptions, account: ReadAccount, unattended: bool = False
) -> list[Source]:
    """Opens files and folders. A file that cannot be read becomes a reject, unless none can be.

    `unattended` is for an import with nobody to ask. A file that needs a question then becomes a reject too, and a
    folder or a table may be empty.
    """
    files = find_files(paths, may_be_empty=unattended)
    if len(files) > 1:
        account.file_numbers = {path: number for number, path in enumerate(files, 1)}
    sources, failures = [], []
    for path in files:
        try:
            first = open_source(path, choices)
            more = (choices.more_sheets or first.continued_on) if first.sheets else ()
            opened = [first, *(open_source(path, replace(choices, sheet=name)) for name in more)]
            account.quotable_files |= {path.name} if unattended and first.has_quotable_name else set()
            for source in opened if unattended else ():
                source.check_settled(before_storing=True)
            sources += opened
        except FileError as failure:
            if not (unattended or isinstance(failure, UnreadableFileError)):
                raise
            if unattended and failure.reason.code is FileProblem.TABLE_WITHOUT_ROWS:  # A quiet day.
                continue
            failures.append(failure)
            account.reject(path, WHOLE_FILE, failure.reason)
    if failures and not sources:
        raise _nothing_read(failures)
    return sources


def read_reports(
    sources: Sequence[Source], account: ReadAccount, progress: Progress = silent, unattended: bool = False
) -> Iterator[IncomingReport]:
    """Gives new and amended reports; duplicates and rejects go into the account only.

    A file that breaks off becomes a reject too and, if `unattended`, so does one that turns out to need a question.
    Raises UserError if that leaves nothing read at all.
    """
    for source in sources:
        source.check_settled()  # Before any work is done that an answer would repeat.
    total, done = max(sum(source.size for source in sources), 1), 0
    failures, anything_read = [], False
    _reject_unread_sheets(sources, account)
    for source in sources:
        last: Report | Reject | None = None
        number, kept_before = account.file_numbers.get(source.path, 0), account.read - account.rejected
        try:
            for last in account.seen.prefetch(source.read()):
                fraction = (done + source.size * source.fraction_read) / total
                if isinstance(last, Reject):
                    account.rejects.append(replace(last, file_number=number, sheets=source.sheets))
                elif not (report := account.with_earlier_text(last) if last.keeps_text else last):
                    account.duplicate += 1
                elif (outcome := account.count(report, number, source.sheets)) is not ReadOutcome.DUPLICATE:
                    yield IncomingReport(report, outcome is ReadOutcome.AMENDED, fraction)
                elif account.duplicate % 256 == 0:  # The caller sees none of these, and could not cancel a run of them.
                    progress("Passing over duplicates", fraction)
        except FileError as failure:
            if not (unattended or isinstance(failure, UnreadableFileError)):
                raise
            failures.append(failure)
            place = f"{REST_OF_FILE} {last.place}" if last else WHOLE_FILE
            account.reject(source.path, place, failure.reason, source.sheets)
        account.files_all_rejected += last is not None and account.read - account.rejected == kept_before
        account.remarks |= dict.fromkeys(source.remarks())
        anything_read = anything_read or last is not None
        done += source.size
    if failures and not anything_read:
        raise _nothing_read(failures)


def latest_reports(
    sources: Sequence[Source], account: ReadAccount, progress: Progress, ids_only: bool = False
) -> list[Report]:
    """The last version of every report, all in memory. With `ids_only`, their text and other columns are dropped."""
    latest = {}
    for incoming in read_reports(sources, account, progress):
        report = incoming.report
        latest[report.identity] = replace(report, text="", extra={}) if ids_only else report
        progress("Reading reports", incoming.fraction_read)
    return list(latest.values())


def _reject_unread_sheets(sources: Sequence[Source], account: ReadAccount) -> None:
    read = {(source.path, source.sheet) for source in sources}
    others = {(each.path, sheet): each.sheets for each in sources for sheet in each.report_sheets}
    for path, sheet in others:
        if (path, sheet) not in read:
            account.reject(path, f"sheet {sheet}", FileProblem.SHEET_NOT_READ(), others[path, sheet])


def _nothing_read(failures: list[FileError]) -> FileError:
    first = failures[0]
    if len(failures) == 1:
        return first
    return UnreadableFileError(first.path, FileProblem.NO_FILE_READABLE(problem=first.reason, files=len(failures)))
