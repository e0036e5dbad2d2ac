"""A text or PDF file that is one report."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from regdesk.domain.report import Reject, Report
from regdesk.intake import limits
from regdesk.intake.column_guess import ACCESSION
from regdesk.intake.failures import Unreadable, damaged, password_protected
from regdesk.intake.kinds import Kind
from regdesk.intake.source import Source
from regdesk.intake.text import open_text, tidy

_STAMP_CHARACTERS = 200  # A fax header or a page number can be the only text on a scanned page.


class DocumentSource(Source):
    def __init__(self, path: Path, kind: Kind, encoding: str) -> None:
        super().__init__(path, kind if kind is Kind.PDF else "Text document")
        self._encoding = encoding

    def _read(self) -> Iterator[Report | Reject]:
        if self.kind == Kind.PDF:
            text, problem = _read_pdf(self.path)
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


def _read_pdf(path: Path) -> tuple[str, str]:
    """The text, and what a person must know about pages that gave none."""
    import pypdfium2 as pdfium
    from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY, FPDF_PAGEOBJ_IMAGE

    pages, scans, length = [], 0, 0
    try:
        with path.open("rb") as stream, closing(pdfium.PdfDocument(stream)) as document:
            if len(document) > limits.PDF_PAGES:
                raise Unreadable(path, f"The PDF has more than the limit of {limits.PDF_PAGES:,} pages.")
            for page in document:
                with closing(page):
                    # PDFium marks a hyphen at the end of a line with this code, and joins the two lines.
                    text = page.get_textpage().get_text_range().replace("\ufffe", "-").replace("\x02", "-")
                    if len(text.strip()) < _STAMP_CHARACTERS:
                        pictured = sum(_area(*image.get_bounds()) for image in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
                        scans += pictured > _area(*page.get_bbox()) / 4
                pages.append(text)
                if (length := length + len(text)) > limits.REPORT_CHARACTERS:
                    break
    except pdfium.PdfiumError as error:
        locked = error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY)
        raise password_protected(path) if locked else damaged(path) from None
    text = "\n".join(pages)
    if not text.strip():
        return "", "The PDF has no text layer: it is a scan or a picture. Read it in the original."
    return text, f"The PDF has no text layer on {scans} of its {len(pages)} pages. Read the original." if scans else ""


def _area(left: float, bottom: float, right: float, top: float) -> float:
    return (right - left) * (top - bottom)
