"""Results as a file to hand on: one table in a CSV file, or a workbook with Summary, Results and Needs review."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from regdesk.domain.progress import Progress, tracked
from regdesk.export.rows import Coded, Columns, RowLayout
from regdesk.export.summary import Counts, add_summary_sheet, write_summary
from regdesk.export.tables import Cell, OutputTable, add_tables, check_destination, further_sheets, is_csv, write_tables
from regdesk.export.workbook import Workbook, write_workbook
from regdesk.storage.sqlite.spool import Spool


def write_results(
    path: Path,
    layout: RowLayout[Coded],
    coded: Iterable[Coded],
    total: int,
    columns: Columns,
    facts: Mapping[str, str],
    progress: Progress,
    appendices: Sequence[OutputTable] = (),
) -> Counts:
    """Saves a row for each report or patient in `coded`, which is read once, and returns how many there were.

    `layout` is REPORTS or PATIENTS, to match `coded`, and `total` is its length. Only a workbook holds `facts`, as
    labelled lines of its Summary, and `appendices`, as its last sheets.
    """
    check_destination(path)
    in_workbook = not is_csv(path)
    counts = Counts()
    review_rows = Spool[list[Cell]]()

    def rows() -> Iterator[list[Cell]]:
        for each in tracked(coded, total, "Writing the results", progress):
            row, waiting = layout.row(each, columns), each.waiting
            counts.total += 1
            counts.waiting += waiting
            if in_workbook:
                for task, answer in each.answers.items():
                    counts.answers[task, answer.likely, answer.status] += 1
                if waiting:
                    review_rows.append(row)
            yield row

    headers = layout.headers(columns)
    results = OutputTable("Results", headers, rows(), columns.widths)
    if note := further_sheets(path, total).strip():
        facts = {**facts, "Sheets": f"{note} The counts below are of them all."}

    def fill(workbook: Workbook) -> None:
        summary = add_summary_sheet(workbook)  # It comes first, but is filled last, once the rows have been counted.
        add_tables(workbook, [results, OutputTable("Needs review", headers, review_rows, columns.widths), *appendices])
        write_summary(workbook, summary, layout.name, columns.tasks, counts, facts)

    if in_workbook:
        write_workbook(path, fill, progress)
    else:
        write_tables(path, [results])
    return counts
