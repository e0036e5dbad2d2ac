"""A table of results, perhaps with a plot, that the window and a workbook can both show."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from regdesk.domain.provenance import Provenance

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

    @property
    def categories(self) -> list[str]:
        """The names of a bar chart's bars; none for lines."""
        return list(dict.fromkeys(x for series in self.series for x in series.x if isinstance(x, str)))

    @property
    def x_is_share(self) -> bool:
        return _are_shares(x for series in self.series for x in series.x)

    @property
    def y_is_share(self) -> bool:
        return _are_shares(y for series in self.series for y in series.y)

    def bars(self, series: Series) -> list[float | None]:
        """Its values in the order of `categories`."""
        return list(map(dict(zip(map(str, series.x), series.y, strict=True)).get, self.categories))


@dataclass(frozen=True)
class ResultTable:
    """It holds no report text and no ids."""

    title: str
    note: str  # What it shows, and how to read it.
    headers: Sequence[str]
    rows: Sequence[Sequence[Value]]  # A float is a share, from 0 to 1.
    plot: Plot | None = None

    def is_figures(self, column: int) -> bool:
        """Whether it holds only numbers and ranges, which line up on the right."""
        return column > 0 and not any(isinstance(cell := row[column], str) and cell[-1:] != "%" for row in self.rows)


@dataclass(frozen=True)
class EvaluationReport:
    summary: Sequence[str]  # Sentences for a registrar, with no ids.
    result_tables: Sequence[ResultTable]  # The first is the headline: the new model beside the current one.
    provenance: Provenance = field(default_factory=Provenance)


def decimals(share: float) -> int:
    """Of its percentage. A few errors among thousands must not read as none."""
    return 2 if 0 < min(share, 1 - share) <= 0.0005 else 1


def format_value(value: Value) -> str:
    if isinstance(value, float):
        return f"{value:.{decimals(value)}%}"
    return f"{value:,}" if isinstance(value, int) else value or ""


def tables_to_json(result_tables: Sequence[ResultTable]) -> str:
    return json.dumps([asdict(result_table) for result_table in result_tables])


def tables_from_json(text: str) -> list[ResultTable]:
    """Every sequence comes back as a list."""
    return [ResultTable(**{**each, "plot": each["plot"] and _plot(each["plot"])}) for each in json.loads(text)]


def _plot(stored: dict[str, Any]) -> Plot:
    return Plot(**{**stored, "series": [Series(**each) for each in stored["series"]]})


def _are_shares(values: Iterable[Value]) -> bool:
    return all(isinstance(value, float) and 0 <= value <= 1 for value in values if value is not None)
