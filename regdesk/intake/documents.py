"""A text or PDF file that is one report."""

from collections.abc import Iterator
from pathlib import Path

from regdesk.domain.report import Reject, Report
from regdesk.intake import limits
from regdesk.intake.column_guess import ACCESSION
from regdesk.intake.failures import Unreadable
from regdesk.intake.kinds import Kind
from regdesk.intake.source import Source
from regdesk.intake.text import open_text, tidy


class DocumentSource(Source):
    def __init__(self, path: Path, kind: Kind, encoding: str) -> None:
        super().__init__(path, kind if kind is Kind.PDF else "Text document")
        self._encoding = encoding

    def _read(self) -> Iterator[Report | Reject]:
        if self.kind == Kind.PDF:
            from regdesk.intake.pdf import read_pdf

            text, problem = read_pdf(self.path)
        else:
            with open_text(self.path, self._encoding) as stream:
                text, problem = stream.read(limits.REPORT_CHARACTERS + 1), ""
        if len(text) > limits.REPORT_CHARACTERS:
            raise Unreadable(self.path, limits.TOO_LONG)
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
