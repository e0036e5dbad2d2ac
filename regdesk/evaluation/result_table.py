"""A table of results, perhaps with a plot, that the window and a workbook can both show.

Workspaces store these tables as JSON, under the field names of ResultTable, Plot and Series.
Throughout, an int is a count and a float is a share from 0 to 1, which is shown as a percentage.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field

import msgspec

from regdesk.domain.registry.provenance import Provenance

Value = str | int | float | None


@dataclass(frozen=True)
class Series:
    """One line, or one set of bars, of a plot. `x` and `y` have the same length."""

    name: str
    x: Sequence[str | int | float]  # Names make bars, and numbers make a line.
    y: Sequence[int | float | None]


@dataclass(frozen=True)
class Plot:
    """A bar chart if its series have names for `x`, and otherwise a line chart."""

    x_title: str
    y_title: str
    series: Sequence[Series]

    @property
    def categories(self) -> list[str]:
        """The names of a bar chart's bars, each once. A line chart has none."""
        return list(dict.fromkeys(x for series in self.series for x in series.x if isinstance(x, str)))

    @property
    def x_is_share(self) -> bool:
        return _are_shares(x for series in self.series for x in series.x)

    @property
    def y_is_share(self) -> bool:
        return _are_shares(y for series in self.series for y in series.y)

    def bars(self, series: Series) -> list[float | None]:
        """The series' value for each of `categories`, or None where it has none."""
        by_category = dict(zip(series.x, series.y, strict=True))
        return [by_category.get(category) for category in self.categories]


@dataclass(frozen=True)
class ResultTable:
    """A titled table of figures. It holds no report text and no ids."""

    title: str
    note: str  # What it shows, and how to read it.
    headers: Sequence[str]
    rows: Sequence[Sequence[Value]]  # Each has a value for every header.
    plot: Plot | None = None

    def is_figures(self, column: int) -> bool:
        """Whether the column holds only numbers and ranges of percentages, which line up on the right."""
        cells = (row[column] for row in self.rows)
        return column > 0 and all(cell.endswith("%") for cell in cells if isinstance(cell, str))


@dataclass(frozen=True)
class EvaluationReport:
    """All that an evaluation or a training run has to show."""

    summary: Sequence[str]  # Sentences for a registrar, with no ids.
    result_tables: Sequence[ResultTable]  # The first is the headline: the new model beside the current one.
    provenance: Provenance = field(default_factory=Provenance)


def decimals(share: float) -> int:
    """How many decimal places the share needs as a percentage. A few errors among thousands must not read as none."""
    return 2 if 0 < min(share, 1 - share) <= 0.0005 else 1


def format_value(value: Value) -> str:
    """A cell as it is shown: 0.5 as "50.0%", 1200 as "1,200", and None as ""."""
    if isinstance(value, float):
        return f"{value:.{decimals(value)}%}"
    return f"{value:,}" if isinstance(value, int) else value or ""


def tables_to_json(result_tables: Sequence[ResultTable]) -> str:
    """The tables in the form that workspaces store."""
    return json.dumps([asdict(result_table) for result_table in result_tables])


def tables_from_json(text: str) -> list[ResultTable]:
    """The tables that `tables_to_json` stored, with every sequence as a list. Raises ValueError for any other text."""
    # A stored score can be NaN, which json reads and msgspec's own decoder refuses.
    return msgspec.convert(json.loads(text), list[ResultTable])


def _are_shares(values: Iterable[Value]) -> bool:
    return all(isinstance(value, float) and 0 <= value <= 1 for value in values if value is not None)
