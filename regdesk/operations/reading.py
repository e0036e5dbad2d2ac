"""Reads files of reports, and accounts for every row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from regdesk.domain.progress import Progress, silent
from regdesk.domain.report import Reject, Report
from regdesk.domain.tally import Outcome, Tally
from regdesk.intake.failures import Unreadable
from regdesk.intake.layout import Choices
from regdesk.intake.sources import Source, find_files, open_source


@dataclass(frozen=True, slots=True)
class Arrival:
    report: Report
    amended: bool  # It takes the place of the earlier report with the same identity.
    fraction_read: float  # Of all the files together.


def open_sources(paths: Iterable[Path], choices: Choices, tally: Tally) -> list[Source]:
    """Opens files and folders. A file that cannot be read becomes a reject, unless none can be."""
    files = find_files(paths)
    if len(files) > 1:
        tally.file_numbers = {path: number for number, path in enumerate(files, 1)}
    sources, failures = [], []
    for path in files:
        try:
            first = open_source(path, choices)
            more = (choices.more_sheets or first.continued_on) if first.sheets else ()
            sources += [first, *(open_source(path, replace(choices, sheet=name)) for name in more)]
        except Unreadable as failure:
            failures.append(failure)
            tally.reject(path, "whole file", failure.reason)
    if failures and not sources:
        raise _nothing_read(failures)
    return sources


def read_reports(sources: Sequence[Source], tally: Tally, progress: Progress = silent) -> Iterator[Arrival]:
    """Gives new and amended reports; duplicates and rejects go into the tally only.

    A file that breaks off becomes a reject too. Raises UserError if that leaves nothing read at all.
    """
    for source in sources:
        source.check_settled()  # Before any work is done that an answer would repeat.
    total, done = max(sum(source.size for source in sources), 1), 0
    failures, anything_read = [], False
    _reject_unread_sheets(sources, tally)
    for source in sources:
        last: Report | Reject | None = None
        number = tally.file_numbers.get(source.path, 0)
        try:
            for last in tally.ledger.ahead(source.read()):
                fraction = (done + source.size * source.fraction_read) / total
                if isinstance(last, Reject):
                    tally.rejects.append(replace(last, file_number=number))
                elif (outcome := tally.count(last, number)) is not Outcome.DUPLICATE:
                    yield Arrival(last, outcome is Outcome.AMENDED, fraction)
                elif tally.duplicate % 256 == 0:  # The caller sees none of these, and could not cancel a run of them.
                    progress("Passing over duplicates", fraction)
        except Unreadable as failure:
            failures.append(failure)
            place = f"everything after {last.place}" if last else "whole file"
            tally.reject(source.path, place, failure.reason)
        anything_read = anything_read or last is not None
        done += source.size
    if failures and not anything_read:
        raise _nothing_read(failures)


def latest_reports(sources: Sequence[Source], tally: Tally, progress: Progress, ids_only: bool = False) -> list[Report]:
    latest = {}
    for arrival in read_reports(sources, tally, progress):
        report = arrival.report
        latest[report.identity] = replace(report, text="", extra={}) if ids_only else report
        progress("Reading reports", arrival.fraction_read)
    return list(latest.values())


def _reject_unread_sheets(sources: Sequence[Source], tally: Tally) -> None:
    read = {(source.path, source.sheet) for source in sources}
    for path, sheet in dict.fromkeys((source.path, sheet) for source in sources for sheet in source.report_sheets):
        if (path, sheet) not in read:
            tally.reject(
                path, f"sheet {sheet}", "It may hold reports, and was not read. Choose it as the sheet (--sheet)."
            )


def _nothing_read(failures: list[Unreadable]) -> Unreadable:
    first = failures[0]
    if len(failures) == 1:
        return first
    return Unreadable(first.path, f"{first.reason} None of the {len(failures):,} files could be read.")
