"""Opens a PDF, and puts the text of each page together."""

import re
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pypdfium2 as pdfium
from pypdfium2 import raw

from regdesk.domain.messages import FileProblem, Reason
from regdesk.intake import limits
from regdesk.intake.failures import UnreadableFileError, damaged, password_protected
from regdesk.intake.formats.documents import Document
from regdesk.intake.formats.pdf.annotations import Annotations, read_annotations
from regdesk.intake.formats.pdf.drawings import Drawings
from regdesk.intake.formats.pdf.layout import reading_order
from regdesk.intake.formats.pdf.words import Word, page_words, usual_turns

_UNREADABLE_WORD = re.compile("[\ufffd\x00\x01\x03-\x08\x0e-\x1f\ue000-\uefff]{4}")  # From a font with its own codes.
_XFA_FORMS = (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND)


def read_pdf(path: Path, content: bytes | None = None) -> Document:
    """Reads the file at `path`, or the `content` of a PDF that came inside that file."""
    try:
        with path.open("rb") as stream, closing(pdfium.PdfDocument(stream if content is None else content)) as pdf:
            if len(pdf) > limits.PDF_PAGES:
                raise UnreadableFileError(path, FileProblem.TOO_MANY_PAGES(limit=limits.PDF_PAGES))
            return _read_pages(path, pdf)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise password_protected(path) if locked else damaged(path) from None


def _read_pages(path: Path, pdf: pdfium.PdfDocument) -> Document:
    has_more = pdf.count_attachments() > 0 or pdf.get_formtype() in _XFA_FORMS
    if pdf.get_formtype() not in _XFA_FORMS:
        pdf.init_forms()
    pages, problems, scans, length = [], {}, [], 0
    for number in range(len(pdf)):
        with closing(pdf[number]) as page:
            words, drawings = page_words(page), Drawings(page)
            turns = usual_turns(words)
            annotations = read_annotations(page, turns)
            if drawings.may_hide_text(words):
                scans.append(number)
        words = [word for word in words if not any(box.holds(word.box) for box in annotations.struck)]
        words = drawings.without_struck(words, turns)
        words = drawings.with_ticks([*words, *_labelled_entries(annotations, words)], turns)
        pages.append(text := "\n".join(filter(None, [reading_order(words), *annotations.notes])))
        if has_more or not annotations.is_whole or drawings.is_unclear or _UNREADABLE_WORD.search(text):
            problems[number] = Reason.PART_NOT_READ()
        if (length := length + len(text)) > limits.DOCUMENT_CHARACTERS:
            raise UnreadableFileError(path, FileProblem.DOCUMENT_TOO_LONG(limit=limits.DOCUMENT_CHARACTERS))
    return Document(pages or [""], problems, scans if any(map(str.strip, pages)) else range(max(len(pages), 1)))


def _on_its_labels_line(entry: Word, printed: list[Word]) -> Word:
    """A field may be much taller than a line. It then goes on the first printed line that it spans."""
    turns = entry.turns or 0
    box = entry.box.turned(turns)
    beside = (each for word in printed if box.bottom < (each := word.box.turned(turns)).center[1] < box.top)
    if label := max(beside, key=lambda each: (each.left < box.left, each.top), default=None):
        return replace(entry, box=box._replace(bottom=label.bottom, top=label.top).turned(-turns))
    return entry


def _labelled_entries(annotations: Annotations, printed: list[Word]) -> list[Word]:
    """The form's entries. On a page with nothing printed, each field's name stands in for its label."""
    if printed:
        return [_on_its_labels_line(each, printed) for each in annotations.entries]
    return [
        replace(each, text=f"{annotations.names.get(each, '')}: {each.text}".lstrip(": "))
        for each in annotations.entries
    ]
