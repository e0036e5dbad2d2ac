"""What a PDF page draws beside its text: tick boxes, lines through words, and pictures that may hold more text."""

from ctypes import c_float, c_int, c_uint
from dataclasses import dataclass

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from regdesk.intake.formats.pdf.annotations import TICKED, UNTICKED
from regdesk.intake.formats.pdf.words import Box, Word

_TICK_SIZES = (7.5, 20.0)  # In points, as are the next three. Bullets are smaller.
_THICKEST_LINE, _SHORTEST_STRIKE, _SAME_PLACE = 3.5, 4.0, 1.5
_SQUARE, _ROUND = (4, 5, 6), (13, 14)  # How many segments such an outline has.
_CROSSES = frozenset("xX✓✔✗✘*•●")
_MARGIN = 0.12  # The share of a page's height, at its top and bottom, that holds letterheads and fax stamps.
_LARGEST_LOGO, _WIDEST_LOGO = 0.03, 0.4  # As shares of the page, as is the next. A signature is smaller too.
_STRAY_INK = 0.0003
_OUTLINED_TEXT_SEGMENTS = 600  # Some printers draw each letter as a shape.
_STAMP_CHARACTERS = 40
_RENDERED_POINTS = 600  # The longer side of the picture in which ink is counted.


@dataclass(frozen=True, slots=True)
class _Shape:
    box: Box
    segments: int
    is_solid: bool  # Whether it is filled with a color.


class Drawings:
    """One page's shapes and pictures. `is_unclear` is set once one of them may change what its words mean."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page, self._bounds = page, Box(*page.get_bbox())
        self._shapes: list[_Shape] = []
        self._pictures: list[Box] = []
        self._lines: list[Box] = []  # Around each straight line, or thin bar.
        self.is_unclear = False
        for each in page.get_objects([raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE]):
            if each.type == raw.FPDF_PAGEOBJ_IMAGE:
                self._pictures.append(_place(each))
            else:
                self._shapes.append(shape := _Shape(_place(each), raw.FPDFPath_CountSegments(each), _is_solid(each)))
                is_thin = min(shape.box.width, shape.box.height) < _THICKEST_LINE
                self._lines += [shape.box] if is_thin else _separate_lines(each, shape.segments)

    def without_struck(self, words: list[Word], turns: int) -> list[Word]:
        """`words`, less those with a line through their middle."""
        boxes, struck = [word.box.turned(turns) for word in words] if self._lines else [], set[int]()
        for line in (each.turned(turns) for each in self._lines):
            if line.width < _SHORTEST_STRIKE or line.height > max(line.width / 8, _THICKEST_LINE):
                continue
            crossed = {
                at: share
                for at, box in enumerate(boxes)
                if abs(line.center[1] - box.center[1]) < box.height * 0.2 + line.height / 2
                and (share := (min(line.right, box.right) - max(line.left, box.left)) / (box.width or 1)) > 0.12
            }
            # A line that slants, stops within a word or runs on past the words may as well be a table's.
            spanned = sum(boxes[at].width + 1.5 * boxes[at].height for at in crossed)
            if line.height < _THICKEST_LINE and line.width < spanned and min(crossed.values()) > 0.7:
                struck |= crossed.keys()
            elif crossed:
                self.is_unclear = True
        return [word for at, word in enumerate(words) if at not in struck]

    def with_ticks(self, words: list[Word], turns: int) -> list[Word]:
        """`words`, with one more for each drawn tick box, which takes the place of a cross that is typed in it."""
        small = [each for each in self._shapes if max(each.box.width, each.box.height) <= _TICK_SIZES[1]]
        if len(small) > _OUTLINED_TEXT_SEGMENTS:
            return words
        boxes: dict[Box, bool] = {}  # Whether each is ticked.
        for outline in sorted(filter(_is_tick_box, small), key=lambda each: -each.box.width):
            typed = [word for word in words if outline.box.holds(word.box)]
            if not any(box.holds(outline.box) for box in boxes) and all(word.text in _CROSSES for word in typed):
                inside = (each for each in small if outline.box.holds(each.box))
                boxes[outline.box] = bool(typed) or not all(_is_same_outline(each, outline) for each in inside)
        if not any(boxes.values()):  # They are bullets, or a form whose ticks cannot be seen.
            self.is_unclear |= bool(boxes) or self._has_other_marks(small, words)
            return words
        kept = [word for word in words if not any(box.holds(word.box) for box in boxes)]
        return [*kept, *(Word(TICKED if is_ticked else UNTICKED, box, turns) for box, is_ticked in boxes.items())]

    def may_hide_text(self, words: list[Word]) -> bool:
        """Whether the body of the page has a picture, or shapes, that `words` do not account for."""
        bounds, margin = self._bounds, self._bounds.height * _MARGIN
        if not words:
            return bool(self._pictures) or sum(each.segments for each in self._shapes) > _OUTLINED_TEXT_SEGMENTS / 6
        body = bounds._replace(bottom=bounds.bottom + margin, top=bounds.top - margin)
        pictures = [overlap for each in self._pictures if (overlap := _overlap(each, body))]
        is_wide = any(box.width > _WIDEST_LOGO * bounds.width and box.height > _TICK_SIZES[0] for box in pictures)
        if is_wide or sum(box.width * box.height for box in pictures) > _LARGEST_LOGO * bounds.width * bounds.height:
            over = (word for word in words if any(box.holds(word.box) for box in pictures))
            if sum(len(word.text) for word in over) < _STAMP_CHARACTERS:
                return True
        elif sum(each.segments for each in self._shapes if each.segments > 14) < _OUTLINED_TEXT_SEGMENTS:
            return False
        return self._has_stray_ink(words, body)

    def _has_other_marks(self, small: list[_Shape], words: list[Word]) -> bool:
        """Whether answers seem to be chosen by small pictures, by boxes of loose lines, or by a ring around a word."""
        icons = [box for box in self._pictures if _TICK_SIZES[0] < box.width < _TICK_SIZES[1] > box.height]
        crosses = [each for each in small if not each.is_solid and min(each.box.width, each.box.height) > 4]
        rings = [each.box for each in self._shapes if each.segments in _ROUND and not each.is_solid]
        is_ringed = any(0 < sum(ring.holds(word.box) for word in words) < 4 for ring in rings if ring.height < 30)
        return len(icons) > 1 or any(each.segments < 5 for each in crosses) or is_ringed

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
        return stray > max(_STRAY_INK * is_ink.size, all_ink / 20)


def _is_tick_box(shape: _Shape) -> bool:
    box = shape.box
    is_square = box.width >= _TICK_SIZES[0] and abs(box.width - box.height) < _SAME_PLACE
    return is_square and shape.segments > 4 and not shape.is_solid


def _is_same_outline(shape: _Shape, outline: _Shape) -> bool:
    """A box is often drawn twice: once filled with white, and once as a line."""
    is_outline = shape.segments in (*_SQUARE, *_ROUND) and not shape.is_solid
    return is_outline and abs(shape.box.width - outline.box.width) < 2 * _SAME_PLACE


def _overlap(one: Box, other: Box) -> Box | None:
    box = Box(max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3]))
    return box if box.width > 0 and box.height > 0 else None


def _separate_lines(path: pdfium.PdfObject, segments: int) -> list[Box]:
    """The places of the lines in a path that is nothing but separate lines."""
    points, x, y = [], c_float(), c_float()
    for index in range(segments if segments <= 200 else 0):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        if raw.FPDFPathSegment_GetType(segment) != (raw.FPDF_SEGMENT_MOVETO, raw.FPDF_SEGMENT_LINETO)[index % 2]:
            return []
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append((x.value, y.value))
    ends = zip(points[::2], points[1::2], strict=False)
    return [_place(path, path.get_matrix().on_rect(*start, *end)) for start, end in ends]


def _place(drawn: pdfium.PdfObject, part: tuple[float, ...] = ()) -> Box:
    """Where an object, or a `part` of it, is on the page."""
    bounds, group = part or drawn.get_bounds(), drawn
    while group := group.container:  # Bounds are measured within the group that holds the object.
        bounds = group.get_matrix().on_rect(*bounds)
    return Box(*bounds)


def _is_solid(path: pdfium.PdfObject) -> bool:
    fill, color = c_int(), [c_uint() for _ in "rgba"]
    raw.FPDFPath_GetDrawMode(path, fill, c_int())
    return bool(fill.value and raw.FPDFPageObj_GetFillColor(path, *color) and sum(c.value for c in color[:3]) < 700)
