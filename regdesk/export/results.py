"""Results as a file to hand on: one table in a CSV file, or a workbook with Summary, Results and Needs review."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from regdesk.domain.progress import Progress, tracked
from regdesk.export.rows import Coded, Columns, RowLayout
from regdesk.export.summary import Counts, add_summary
from regdesk.export.tables import Cell, OutputTable, further_sheets, is_csv, write_tables
from regdesk.storage.sqlite.spool import Spool


def write_results(
    path: Path,
    unit: RowLayout[Coded],
    coded: Iterable[Coded],
    total: int,
    columns: Columns,
    facts: Mapping[str, str],
    progress: Progress,
    appendices: Sequence[OutputTable] = (),
) -> Counts:
    counts, for_review, in_workbook = Counts(), Spool[list[Cell]](), not is_csv(path)

    def rows() -> Iterator[list[Cell]]:
        for each in tracked(coded, total, "Writing the results", progress):
            row, waiting = unit.row(each, columns), each.waiting
            counts.total += 1
            counts.waiting += waiting
            if in_workbook:
                for task, answer in each.answers.items():
                    counts.answers[task, answer.likely, answer.status] += 1
                if waiting:
                    for_review.append(row)
            yield row

    if note := further_sheets(path, total).strip():
        facts = {**facts, "Sheets": f"{note} The counts below are of them all."}
    headers = unit.headers(columns)
    tables = [
        OutputTable("Results", headers, rows(), columns.widths),
        OutputTable("Needs review", headers, for_review, columns.widths),
        *appendices,
    ]
    write_tables(path, tables, lambda book: add_summary(book, unit.name, columns.tasks, counts, facts), progress)
    return counts
