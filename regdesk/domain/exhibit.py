"""A table of results, perhaps with a plot, that the window and a workbook can both show."""

from collections.abc import Sequence
from dataclasses import dataclass

Value = str | int | float | None


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float] | Sequence[str]  # Names make a bar chart.
    y: Sequence[float | None]


@dataclass(frozen=True)
class Plot:
    x_title: str
    y_title: str
    series: Sequence[Series]


@dataclass(frozen=True)
class Exhibit:
    """It holds no report text and no ids."""

    title: str
    note: str  # What it shows, and how to read it.
    headers: Sequence[str]
    rows: Sequence[Sequence[Value]]  # A float is a share, from 0 to 1.
    plot: Plot | None = None
