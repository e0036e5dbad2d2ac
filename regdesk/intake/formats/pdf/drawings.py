"""What a PDF page draws beside its text: tick boxes, lines through words, and pictures that may hold more text."""

from ctypes import c_int, c_uint
from dataclasses import dataclass

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from regdesk.intake.formats.pdf.annotations import TICKED, UNTICKED
from regdesk.intake.formats.pdf.words import Box, Word

_TICK_SIZES = (5.5, 20.0)  # In points, as are the next two.
_THICKEST_LINE, _SAME_PLACE = 3.5, 1.5
_OUTLINE_SEGMENTS = (4, 5, 6, 13, 14)  # Of a square or a circle.
_CROSSES = frozenset("xX✓✔✗✘*•●")
_MARGIN = 0.12  # The share of a page's height, at its top and bottom, that holds letterheads and fax stamps.
_LARGEST_LOGO = 0.02  # As a share of the page, as is the next. A signature is smaller too.
_STRAY_INK = 0.002
_OUTLINED_TEXT_SEGMENTS = 600  # Some printers draw each letter as a shape.
_STAMP_CHARACTERS = 40
_RENDERED_POINTS = 600  # The longer side of the picture in which ink is counted.


@dataclass(frozen=True, slots=True)
class _Shape:
    box: Box
    segments: int
    is_solid: bool  # Whether it is filled with a dark color.


class Drawings:
    """One page's shapes and pictures."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page, self._bounds = page, Box(*page.get_bbox())
        self._shapes: list[_Shape] = []
        self._pictures: list[Box] = []
        for each in page.get_objects([raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE]):
            if each.type == raw.FPDF_PAGEOBJ_IMAGE:
                self._pictures.append(_place(each))
            else:
                self._shapes.append(_Shape(_place(each), raw.FPDFPath_CountSegments(each), _is_solid(each)))

    def without_struck(self, words: list[Word], turns: int) -> list[Word]:
        """`words`, less those with a line through their middle. A line that runs on past them is a table's."""
        lines = [box for each in self._shapes if (box := each.box.turned(turns)).height < _THICKEST_LINE < box.width]
        boxes = [word.box.turned(turns) for word in words] if lines else []
        struck = set()
        for line in lines:
            y = line.center[1]
            crossed = [
                at
                for at, box in enumerate(boxes)
                if abs(y - box.center[1]) < box.height * 0.2 and line.left < box.center[0] < line.right
            ]
            if crossed:
                covered = sum(boxes[at].width + boxes[at].height for at in crossed)
                struck |= set(crossed) if line.width < covered + boxes[crossed[0]].height else set()
        return [word for at, word in enumerate(words) if at not in struck]

    def with_ticks(self, words: list[Word], turns: int) -> list[Word]:
        """`words`, with one more for each drawn tick box, which takes the place of a cross that is typed in it."""
        small = [each for each in self._shapes if max(each.box.width, each.box.height) <= _TICK_SIZES[1]]
        if len(small) > _OUTLINED_TEXT_SEGMENTS:
            return words
        done: list[Box] = []
        for outline in sorted(filter(_is_tick_box, small), key=lambda each: -each.box.width):
            if any(box.holds(outline.box) for box in done):
                continue
            done.append(outline.box)
            typed = [word for word in words if outline.box.holds(word.box)]
            if all(word.text in _CROSSES for word in typed):
                inside = [each for each in small if outline.box.holds(each.box)]
                is_ticked = typed or any(each.is_solid or not _is_same_outline(each, outline) for each in inside)
                words = [word for word in words if word not in typed]
                words.append(Word(TICKED if is_ticked else UNTICKED, outline.box, turns))
        return words

    def may_hide_text(self, words: list[Word]) -> bool:
        """Whether the body of the page has a picture, or shapes, that `words` do not account for."""
        bounds, margin = self._bounds, self._bounds.height * _MARGIN
        body = bounds._replace(bottom=bounds.bottom + margin, top=bounds.top - margin)
        pictures = [overlap for each in self._pictures if (overlap := _overlap(each, body))]
        if sum(box.width * box.height for box in pictures) > _LARGEST_LOGO * bounds.width * bounds.height:
            over = (word for word in words if any(box.holds(word.box) for box in pictures))
            if sum(len(word.text) for word in over) < _STAMP_CHARACTERS:
                return True
        elif sum(each.segments for each in self._shapes if each.segments > 14) < _OUTLINED_TEXT_SEGMENTS:
            return False
        return self._has_stray_ink(words, body)

    def _has_stray_ink(self, words: list[Word], body: Box) -> bool:
        """Tells a scan from printed stationery, and from a scan whose text has been recognized."""
        bounds = self._bounds
        scale = _RENDERED_POINTS / max(bounds.width, bounds.height)
        picture = self._page.render(scale, rotation=-self._page.get_rotation() % 360, grayscale=True, draw_annots=False)
        is_ink = np.atleast_3d(picture.to_numpy())[..., 0] < 170

        def area(box: Box) -> tuple[slice, slice]:
            edges = (bounds.top - box.top, bounds.top - box.bottom, box.left - bounds.left, box.right - bounds.left)
            top, bottom, left, right = (max(int(edge * scale), 0) for edge in edges)
            return slice(max(top - 2, 0), bottom + 3), slice(max(left - 2, 0), right + 3)

        all_ink = int(is_ink[area(body)].sum())
        for word in words:
            is_ink[area(word.box)] = False
        stray = int(is_ink[area(body)].sum())
        return stray > max(_STRAY_INK * is_ink.size, all_ink / 4)


def _is_tick_box(shape: _Shape) -> bool:
    box = shape.box
    return box.width >= _TICK_SIZES[0] and abs(box.width - box.height) < _SAME_PLACE and shape.segments >= 4


def _is_same_outline(shape: _Shape, outline: _Shape) -> bool:
    """A box is often drawn twice: once filled with white, and once as a line."""
    return shape.segments in _OUTLINE_SEGMENTS and abs(shape.box.width - outline.box.width) < 2 * _SAME_PLACE


def _overlap(one: Box, other: Box) -> Box | None:
    box = Box(max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3]))
    return box if box.width > 0 and box.height > 0 else None


def _place(drawn: pdfium.PdfObject) -> Box:
    bounds, group = drawn.get_bounds(), drawn
    while group := group.container:  # Bounds are measured within the group that holds the object.
        bounds = group.get_matrix().on_rect(*bounds)
    return Box(*bounds)


def _is_solid(path: pdfium.PdfObject) -> bool:
    fill, color = c_int(), [c_uint() for _ in "rgba"]
    raw.FPDFPath_GetDrawMode(path, fill, c_int())
    return bool(fill.value and raw.FPDFPageObj_GetFillColor(path, *color) and sum(c.value for c in color[:3]) < 400)
