"""Options and output that several commands share."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from regdesk.domain.progress import Progress, silent
from regdesk.domain.tally import Tally
from regdesk.intake.layout import Choices

if TYPE_CHECKING:
    from regdesk.intake.source import Source

_REJECTS_SHOWN = 5

Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Tables, HL7 files, or folders of TXT and PDF reports.")
]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The file to write: .xlsx or .csv.")]
ModelFolder = Annotated[Path | None, typer.Option("--model", metavar="DIR", help="A model other than the starter.")]
ByPatient = Annotated[bool, typer.Option("--by-patient", help="One row per patient, not per report.")]
WithText = Annotated[bool, typer.Option("--with-text", help="Add each report's full text.")]
KeepColumns = Annotated[bool, typer.Option("--keep-columns", help="Add the other columns of your files.")]
RejectsFile = Annotated[
    Path | None, typer.Option("--rejects", metavar="FILE", help="Save each rejected row's place and reason.")
]


@contextmanager
def progress_bar() -> Iterator[Progress]:
    # A scheduler's request to stop then cleans up as Ctrl+C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if not sys.stderr.isatty():
            yield silent
            return
        from rich.console import Console
        from rich.progress import Progress as Bar

        with Bar(console=Console(stderr=True), transient=True) as bar:
            line = bar.add_task("Starting", total=1)
            yield lambda doing, fraction: bar.update(line, description=doing, completed=fraction)
    finally:
        signal.signal(signal.SIGTERM, previous)


def open_reports(files: list[Path], choices: Choices, tally: Tally, *outputs: Path | None) -> list["Source"]:
    """Refuses, before any work is done, an open question or an output that would replace an input."""
    from regdesk.export.tables import check_destination
    from regdesk.intake.sources import find_files
    from regdesk.operations.reading import open_sources

    inputs = find_files(files)
    written = [path for path in outputs if path]
    for position, path in enumerate(written):
        check_destination(path, [*inputs, *written[:position]])
    sources = open_sources(inputs, choices, tally)
    for source in sources:
        source.check_settled()
    return sources


def account_for(tally: Tally, rejects_file: Path | None) -> None:
    print(tally.summary())
    for reject in tally.rejects[:_REJECTS_SHOWN]:
        print(f"Rejected: {reject.place}: {reject.reason}", file=sys.stderr)  # File names can be patient ids.
    if rejects_file:
        from regdesk.export.rows import reject_table
        from regdesk.export.tables import write_tables

        write_tables(rejects_file, [reject_table(tally.rejects)])
    elif tally.rejects:
        print("Add --rejects FILE.csv to save every reject with its file, place and reason.", file=sys.stderr)
