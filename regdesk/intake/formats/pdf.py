"""The text of a PDF file."""

from contextlib import closing
from pathlib import Path

import pypdfium2 as pdfium
from pypdfium2 import raw

from regdesk.domain.messages import FileProblem, Message, Reason
from regdesk.intake import limits
from regdesk.intake.failures import UnreadableFileError, damaged, password_protected

_STAMP_CHARACTERS = 200  # A fax header or a page number can be the only text on a scanned page.


def read_pdf(path: Path) -> tuple[str, Message | None]:
    """Gives the text of all pages, and a reason for review if some or all of them are scans with no text."""
    pages, scans, length = [], 0, 0
    try:
        with path.open("rb") as stream, closing(pdfium.PdfDocument(stream)) as document:
            document.init_forms()
            if len(document) > limits.PDF_PAGES:
                raise UnreadableFileError(path, FileProblem.TOO_MANY_PAGES(limit=limits.PDF_PAGES))
            for number in range(len(document)):
                with closing(_page_as_shown(document, number)) as page:
                    # PDFium marks a hyphen at the end of a line with this code, and joins the two lines.
                    text = page.get_textpage().get_text_range().replace("\ufffe", "-").replace("\x02", "-")
                    scans += len(text.strip()) < _STAMP_CHARACTERS and _looks_scanned(page)
                pages.append(text)
                if (length := length + len(text)) > limits.REPORT_CHARACTERS:
                    break
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise password_protected(path) if locked else damaged(path) from None
    text = "\n".join(pages)
    if not text.strip():
        return "", Reason.PDF_WITHOUT_TEXT()
    return text, Reason.PDF_PAGES_WITHOUT_TEXT(scanned=scans, pages=len(pages)) if scans else None


def _page_as_shown(document: pdfium.PdfDocument, number: int) -> pdfium.PdfPage:
    """Loads a page with what was typed into its forms and text boxes.

    That is not part of the page's text until the page has been flattened, and loaded again.
    """
    page = document[number]
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) != raw.FLATTEN_SUCCESS:
        return page
    page.close()
    return document[number]


def _looks_scanned(page: pdfium.PdfPage) -> bool:
    """Whether images cover more than a quarter of the page."""
    covered = 0.0
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        bounds, group = image.get_bounds(), image
        while group := group.container:  # Bounds are measured within the group that holds the image.
            bounds = group.get_matrix().on_rect(*bounds)
        covered += _area(*bounds)
    return covered > _area(*page.get_bbox()) / 4


def _area(left: float, bottom: float, right: float, top: float) -> float:
    return (right - left) * (top - bottom)
