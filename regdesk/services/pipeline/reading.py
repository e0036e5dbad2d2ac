"""Reads files of reports, and accounts for every row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from regdesk.domain.messages import FileProblem
from regdesk.domain.progress import Progress, silent
from regdesk.domain.report import REST_OF_FILE, WHOLE_FILE, Change, Reject, Report
from regdesk.domain.versions.history import Version
from regdesk.intake.account import ReadAccount
from regdesk.intake.failures import FileError, UnreadableFileError
from regdesk.intake.opening import Source, find_files, open_source
from regdesk.intake.options import LayoutOptions
from regdesk.services.pipeline.known_in_memory import KnownInMemory
from regdesk.services.pipeline.placing import ReadReport, ReportPlacer


@dataclass(frozen=True, slots=True)
class IncomingReport:
    report: Report  # With the text of the report that it adds to, if it is an addendum.
    fraction_read: float  # Of all the files together.
    change: Change = Change.NEW
    key: int = 0  # The same for all versions of a report. Reports count from 0, in the order that they first came.


def open_sources(
    paths: Iterable[Path],
    choices: LayoutOptions,
    account: ReadAccount,
    unattended: bool = False,
    to_store: bool = False,
) -> list[Source]:
    """Opens files and folders. A file that cannot be read becomes a reject, unless none can be.

    `unattended` is for an import with nobody to ask. A file that needs a question then becomes a reject too, and a
    folder or a table may be empty. If the reports are `to_store`, regdesk's own exports count as unreadable.
    """
    files = find_files(paths, may_be_empty=unattended)
    if len(files) > 1:
        account.file_numbers = {path: number for number, path in enumerate(files, 1)}
    sources, failures = [], []
    for path in files:
        try:
            first = open_source(path, choices)
            if to_store and first.not_to_import:
                raise UnreadableFileError(path, first.not_to_import)
            more = (choices.more_sheets or first.continued_on) if first.sheets else ()
            opened = [first, *(open_source(path, replace(choices, sheet=name)) for name in more)]
            account.quotable_files |= {path.name} if unattended and first.has_quotable_name else set()
            for source in opened if unattended else ():
                source.check_settled(before_storing=True)
            sources += opened
        except FileError as failure:
            if not _sets_aside(failure, unattended):
                raise
            if unattended and failure.reason.code is FileProblem.TABLE_WITHOUT_ROWS:  # A quiet day.
                continue
            failures.append(failure)
            account.reject(path, WHOLE_FILE, failure.reason)
    if failures and not sources:
        raise _nothing_read(failures)
    return sources


def read_sources(sources: Sequence[Source], account: ReadAccount, unattended: bool = False) -> Iterator[ReadReport]:
    """Gives every report as it stands in its file. Rejects go into the account.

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
        number, has_reports = account.file_numbers.get(source.path, 0), False
        try:
            for last in source.read():
                if isinstance(last, Reject):
                    account.rejects.append(replace(last, file_number=number, sheets=source.sheets))
                else:
                    has_reports = True
                    yield ReadReport(last, source, (done + source.size * source.fraction_read) / total)
        except FileError as failure:
            if not _sets_aside(failure, unattended):
                raise
            failures.append(failure)
            place = f"{REST_OF_FILE} {last.place}" if last else WHOLE_FILE
            account.reject(source.path, place, failure.reason, source.sheets)
        account.files_all_rejected += last is not None and not has_reports
        account.remarks |= dict.fromkeys(source.remarks())
        anything_read = anything_read or last is not None
        done += source.size
    if failures and not anything_read:
        raise _nothing_read(failures)


def read_reports(
    sources: Sequence[Source], account: ReadAccount, progress: Progress = silent
) -> Iterator[IncomingReport]:
    """As `read_sources`, for a run without a workspace. Duplicates go into the account only."""
    known, placer = KnownInMemory(), ReportPlacer(account)
    account.shared_accessions = known.shared_accessions
    first_with: dict[str, Source] = {}

    def was_seen(read: ReadReport, _: Version) -> bool:
        first_with.update(first_with or {each.content_key: each for each in reversed(sources)})
        return first_with[read.source.content_key] is not read.source

    def every_read() -> Iterator[ReadReport]:
        yield from read_sources(sources, account)
        yield from (replace(each, fraction_read=1.0) for each in placer.release(was_seen))

    for read in every_read():
        identity = read.report.identity
        placer.count(read, placement := placer.place(read, known.candidates(identity)))
        if placement.change.alters_report:
            key = known.apply(placement, identity)
            yield IncomingReport(placement.version.report, read.fraction_read, placement.change, key)
        elif account.duplicate % 256 == 0:  # The caller sees none of these, and could not cancel a run of them.
            progress("Passing over duplicates", read.fraction_read)


def latest_reports(
    sources: Sequence[Source], account: ReadAccount, progress: Progress, ids_only: bool = False
) -> list[Report]:
    """The last version of every report, all in memory. With `ids_only`, their text and other columns are dropped."""
    latest = {}
    for incoming in read_reports(sources, account, progress):
        if incoming.change is not Change.SUPERSEDED:
            latest[incoming.key] = replace(incoming.report, text="", extra={}) if ids_only else incoming.report
        progress("Reading reports", incoming.fraction_read)
    return list(latest.values())


def _sets_aside(failure: FileError, unattended: bool) -> bool:
    """Whether the other files are still read. A question stops them all, unless there is nobody to ask."""
    return unattended or isinstance(failure, UnreadableFileError)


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
