"""What was typed, ticked or struck out on top of a PDF page."""

from collections.abc import Callable
from ctypes import POINTER, cast, create_string_buffer
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from regdesk.intake.formats.pdf.words import Box, Word
from regdesk.intake.prose import findings_in

TICKED, UNTICKED = "[x]", "[ ]"
_TICK_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_FIELDS_WITHOUT_TEXT = (raw.FPDF_FORMFIELD_PUSHBUTTON, raw.FPDF_FORMFIELD_SIGNATURE)
# These show nothing of their own. Any other kind, such as handwriting or a stamp, may say what its Contents do not.
_MERE_MARKS = (
    *(raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_HIGHLIGHT),
    *(raw.FPDF_ANNOT_UNDERLINE, raw.FPDF_ANNOT_SQUIGGLY, raw.FPDF_ANNOT_STRIKEOUT, raw.FPDF_ANNOT_CARET),
)
_LINE_HEIGHT = 14.0  # In points.


@dataclass
class Annotations:
    """One page's."""

    entries: list[Word] = field(default_factory=list)  # The form's values and ticks, each in its place.
    names: dict[Word, str] = field(default_factory=dict)  # Their fields' names, for those that have no printed label.
    notes: list[str] = field(default_factory=list)  # Text boxes and comments.
    struck: list[Box] = field(default_factory=list)
    is_whole: bool = True  # False if one of them could not be read.


def read_annotations(page: pdfium.PdfPage, turns: int) -> Annotations:
    """`turns` is how the page's text is turned. The document's forms must have been initialized."""
    found = Annotations()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_WIDGET:
                _add_field(found, page.formenv, annotation, turns)
            else:
                _add_mark(found, annotation)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    return found


def _add_field(found: Annotations, form: Any, annotation: Any, turns: int) -> None:
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation) if form else raw.FPDF_FORMFIELD_UNKNOWN
    if kind in _FIELDS_WITHOUT_TEXT:
        return
    if kind in _TICK_FIELDS:
        text = TICKED if raw.FPDFAnnot_IsChecked(form, annotation) else UNTICKED
    elif state := _entry(annotation, b"AS"):  # A tick box that the form does not list.
        text = UNTICKED if state == "Off" else TICKED
    else:
        text = _shown_value(form, annotation) if kind > raw.FPDF_FORMFIELD_UNKNOWN else _entry(annotation, b"V")
    if raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
        found.is_whole &= not findings_in(text)
    elif text.strip():
        found.entries.append(word := Word(text.strip(), _box(annotation), turns))
        found.names[word] = _entry(annotation, b"TU") or _entry(annotation, b"T")
    else:  # It may show text that is not its value.
        found.is_whole &= not _draws_text(annotation)


def _shown_value(form: Any, annotation: Any) -> str:
    """A list stores a code for each choice, and shows its label."""
    options = range(max(raw.FPDFAnnot_GetOptionCount(form, annotation), 0))
    chosen = [index for index in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, index)]
    labels = [_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, index) for index in chosen]
    return ", ".join(labels) or _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _add_mark(found: Annotations, annotation: Any) -> None:
    kind, contents = raw.FPDFAnnot_GetSubtype(annotation), _entry(annotation, b"Contents").strip()
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        found.struck += _quadrilaterals(annotation) or [_box(annotation)]
        found.is_whole &= not findings_in(contents)  # That may be a correction, or a copy of the words struck out.
    elif kind == raw.FPDF_ANNOT_FREETEXT and contents and (box := _box(annotation)).height < 2 * _LINE_HEIGHT:
        found.entries.append(Word(contents, box))  # Typed beside a printed label, perhaps.
    elif contents and kind != raw.FPDF_ANNOT_POPUP:
        found.notes.append(contents)
    found.is_whole &= kind in _MERE_MARKS or (kind == raw.FPDF_ANNOT_FREETEXT and bool(contents))


def _draws_text(annotation: Any) -> bool:
    shown = _string(raw.FPDFAnnot_GetAP, annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL)
    return ("Tj" in shown or "TJ" in shown) and not any(empty in shown for empty in ("()", "<>", "( )"))


def _quadrilaterals(annotation: Any) -> list[Box]:
    boxes, points = [], raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, points)
        xs, ys = ([getattr(points, f"{axis}{corner}") for corner in "1234"] for axis in "xy")
        boxes.append(Box(min(xs), min(ys), max(xs), max(ys)))
    return boxes


def _box(annotation: Any) -> Box:
    raw.FPDFAnnot_GetRect(annotation, rectangle := raw.FS_RECTF())
    (left, right), (bottom, top) = sorted((rectangle.left, rectangle.right)), sorted((rectangle.bottom, rectangle.top))
    return Box(left, bottom, right, top)


def _entry(annotation: Any, key: bytes) -> str:
    return _string(raw.FPDFAnnot_GetStringValue, annotation, key)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """Calls one of PDFium's functions that fill a buffer with UTF-16, and first give its size."""
    buffer = create_string_buffer(size := getter(*arguments, None, 0))
    getter(*arguments, cast(buffer, POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
