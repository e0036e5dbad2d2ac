"""Notices text that a database or a spreadsheet has cut off at the most characters that a cell holds."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from regdesk.domain.messages import Message, Reason

_USUAL_LIMITS = frozenset({255, 256, 4000, 8000})
_OTHER_LIMITS = frozenset(
    {100, 200, 250, 254, 500, 512, 1000, 1024, 2000, 2048, 3000, 4096, 5000, 8192, 10_000, 32_000}
)
_FULL_CELL = range(32_700, 32_768)  # Excel's limit, less room for a mark that shows the cut.
_SHORTEST_LIMIT = 100
_CUT_MARK = re.compile(r"(?i) ?(\.\.\.|…|\W?truncated\W?)$")
_TRIMMED = 2  # An export may have taken this much white space off the end.


class CutOffCheck:
    """Judges the cells of one column. `sample` is its first cells, as they are written."""

    def __init__(self, sample: Iterable[str]) -> None:
        cells = set(map(_unpadded, sample))
        self._longest = max(map(len, cells), default=0)
        endings = Counter(cell[-20:] for cell in cells if len(cell) == self._longest and _stops_midway(cell))
        # A limit of any other length shows in several different texts that stop there.
        self._own_limit = (
            self._longest if len(endings) >= 3 - (self._longest % 10 == 0) and self._longest >= _SHORTEST_LIMIT else 0
        )

    def problem(self, cell: str) -> Message | None:
        """The reason for review, if the cell seems cut off."""
        if len(cell) < _SHORTEST_LIMIT:
            return None
        cell = _unpadded(cell)
        mark = _CUT_MARK.search(cell, max(len(cell) - 20, 0))
        if mark and ("trunc" in mark[0].lower() or _lengths(cell[: mark.start()]) & _USUAL_LIMITS):
            return Reason.TEXT_CUT_OFF(length=mark.start())
        if len(cell) > _FULL_CELL.start // 2 and len(cell.encode("utf-16-le", "replace")) // 2 in _FULL_CELL:
            return Reason.CELL_FULL()
        lengths, is_longest = _lengths(cell), len(cell) >= self._longest * 0.9
        if limits := lengths & _USUAL_LIMITS:
            is_cut = is_longest or _stops_midway(cell)
        else:
            trimmed = {length + lost for length in lengths for lost in range(1, _TRIMMED + 1)}
            limits = (lengths & {*_OTHER_LIMITS, self._own_limit}) | (trimmed & {*_USUAL_LIMITS, self._own_limit})
            is_cut = bool(limits) and min(limits) >= self._longest and _stops_midway(cell)
        return Reason.TEXT_CUT_OFF(length=min(limits)) if is_cut else None


def rejoined(pieces: Sequence[tuple[str, CutOffCheck]]) -> tuple[list[str], Message | None]:
    """Joins a full cell to the next where that goes on with it. Any other full cell gives a reason for review."""
    texts: list[str] = []
    open_problem = problem = None
    for cell, check in pieces:
        if open_problem and cell and not cell[0].isupper():
            texts[-1] += cell
        elif open_problem and not cell.strip():
            continue
        else:
            problem = problem or open_problem
            texts.append(cell)
        open_problem = check.problem(cell)
    return texts, problem or open_problem


def _unpadded(cell: str) -> str:
    """A column of fixed width fills each text up with spaces."""
    return cell.rstrip(" ") if cell.endswith("   ") else cell


def _lengths(cell: str) -> set[int]:
    """What the cell's length was where it was cut: in characters or in bytes, and with either kind of line end."""
    changes = (0, -cell.count("\r\n") or cell.count("\n"))
    sizes = (len(cell),) if cell.isascii() else (len(cell), len(cell.encode(errors="replace")))
    return {size + change for size in sizes for change in changes}


def _stops_midway(cell: str) -> bool:
    end = cell.rstrip()
    return not end.endswith((".", "!", ")")) or end.endswith("...")
