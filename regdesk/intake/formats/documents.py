"""A file that is one report, such as a text or PDF file."""

from collections.abc import Callable, Iterator
from pathlib import Path

from regdesk.domain.messages import FileProblem, Message
from regdesk.domain.report import Reject, Report
from regdesk.intake import limits
from regdesk.intake.column_names import ACCESSION_VALUE
from regdesk.intake.failures import UnreadableFileError
from regdesk.intake.formats.text import open_text, tidy
from regdesk.intake.source import Source

# Takes a file. Gives its text, and the reason why a person must look at it, if there is one.
DocumentReader = Callable[[Path], tuple[str, Message | None]]


class DocumentSource(Source):
    """Gives the whole file as one report, whose id is the file's name."""

    def __init__(self, path: Path, format_name: str, read_document: DocumentReader) -> None:
        super().__init__(path, format_name)
        self._read_document = read_document

    def _read(self) -> Iterator[Report | Reject]:
        text, problem = self._read_document(self.path)
        if len(text) > limits.REPORT_CHARACTERS:
            raise UnreadableFileError(self.path, FileProblem.REPORT_TOO_LONG(limit=limits.REPORT_CHARACTERS))
        name = tidy(self.path.stem.encode(errors="replace").decode())
        yield Report(
            tidy(text),
            report_id=name,
            file=self.path.name,
            place="whole file",
            file_digest=self._digest,
            problem=problem,
            named_by_file=not ACCESSION_VALUE.fullmatch(name),
        )


def read_plain_text(path: Path, encoding: str) -> tuple[str, None]:
    """Reads one character past the limit at most, which is enough to refuse a longer file."""
    with open_text(path, encoding) as stream:
        return stream.read(limits.REPORT_CHARACTERS + 1), None
