"""A text or PDF file that is one report."""

from collections.abc import Iterator
from pathlib import Path

from regdesk.domain.messages import FileProblem
from regdesk.domain.report import Reject, Report
from regdesk.intake import limits
from regdesk.intake.columns.guessing import ACCESSION
from regdesk.intake.failures import UnreadableFileError
from regdesk.intake.formats.detection import FileFormat
from regdesk.intake.formats.text import open_text, tidy
from regdesk.intake.source import Source


class DocumentSource(Source):
    def __init__(self, path: Path, kind: FileFormat, encoding: str) -> None:
        super().__init__(path, kind if kind is FileFormat.PDF else "Text document")
        self._encoding = encoding

    def _read(self) -> Iterator[Report | Reject]:
        if self.kind == FileFormat.PDF:
            from regdesk.intake.formats.pdf import read_pdf

            text, problem = read_pdf(self.path)
        else:
            with open_text(self.path, self._encoding) as stream:
                text, problem = stream.read(limits.REPORT_CHARACTERS + 1), None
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
            named_by_file=not ACCESSION.fullmatch(name),
        )
