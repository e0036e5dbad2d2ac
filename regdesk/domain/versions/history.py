"""A report's versions, and the text that they give together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from regdesk.domain.report import Report
from regdesk.domain.versions.addenda import is_addendum, repeats
from regdesk.domain.versions.lab_time import is_later


@dataclass(frozen=True, slots=True)
class Version:
    """One sending of a report."""

    report: Report  # As it reads with this version: with the text that it adds to, and the details that it left out.
    digest: bytes  # `Report.version` of what the lab sent.
    own: tuple[int, int] | None = None  # Where in the text that stands, unless it is all of it.
    key: int = 0  # Its row in a workspace.

    @classmethod
    def of(cls, report: Report) -> Self:
        return cls(report, report.version)

    @property
    def sent(self) -> Report:
        """The report with only the text that the lab sent this time."""
        return replace(self.report, text=self.report.text[slice(*self.own)]) if self.own else self.report


@dataclass(frozen=True, slots=True)
class KnownReport:
    """A report that was read before."""

    key: int
    versions: tuple[Version, ...]  # In the order that they came.
    current: Version


def in_lab_order(versions: Sequence[Version]) -> list[Version]:
    """Oldest first, by the lab's own times. Where those do not tell, the order of arrival does."""
    ordered: list[Version] = []
    for version in versions:
        later = (at for at, each in enumerate(ordered) if is_later(each.report.issued, version.report.issued))
        ordered.insert(next(later, len(ordered)), version)
    return ordered


def in_effect(ordered: Sequence[Version]) -> tuple[list[Version], str]:
    """The last whole report with the addenda and statuses that follow it, and the text that they give."""
    parts: list[Version] = []
    pieces: list[str] = []
    is_blank = False
    for version in ordered:
        sent, so_far = version.sent, "\n\n".join(pieces)
        adds = sent.keeps_text or (is_addendum(sent) and not repeats(sent.text, so_far))
        is_blank = not (adds or sent.text)  # A later status may still bring the text before it back.
        parts = [*parts, version] if adds else [version]
        if adds and sent.text not in so_far:
            pieces = [*(each for each in pieces if each not in sent.text), sent.text]
        elif not adds and sent.text:
            pieces = [sent.text]
    return parts, "" if is_blank else "\n\n".join(pieces)
