"""Places the reports of one run among those that are known, and keeps the account of what became of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from regdesk.domain.messages import FileProblem, Message
from regdesk.domain.report import Change, Reject, Report
from regdesk.domain.versions.history import KnownReport, Version
from regdesk.domain.versions.placing import MOST_VERSIONS, Placement, place_report
from regdesk.intake.account import ReadAccount
from regdesk.intake.source import Source


@dataclass(frozen=True, slots=True)
class ReadReport:
    """A report as a file gave it."""

    report: Report
    source: Source
    fraction_read: float  # Of all the files together.
    is_repeat: bool | None = None  # As in `place_report`.


class ReportPlacer:
    """An earlier wording with no time is held back until all else is read.

    A lab's export often repeats a report's whole history. If the current wording follows, the earlier one is no news.
    """

    def __init__(self, account: ReadAccount) -> None:
        self._account = account
        self._held: list[
            tuple[ReadReport, int, Version]
        ] = []  # Each with its report's key, and the version it repeats.
        self._restated: dict[int, int] = {}  # By a held report's key: how many were held when it last came as current.

    def place(self, read: ReadReport, candidates: Sequence[KnownReport]) -> Placement:
        """The caller passes the outcome to `count`, or else to `reject`."""
        placement = place_report(read.report, candidates, read.is_repeat)
        if known := placement.known:
            if placement.change is Change.UNDECIDED:
                self._held.append((read, known.key, placement.version))
                self._restated.setdefault(known.key, 0)
            elif known.key in self._restated and (
                placement.change.becomes_current or placement.version.digest == known.current.digest
            ):
                self._restated[known.key] = len(self._held)
        return placement

    def count(self, read: ReadReport, placement: Placement) -> None:
        if placement.change is Change.REFUSED:
            self.reject(read, FileProblem.TOO_MANY_VERSIONS(limit=MOST_VERSIONS))
        elif placement.change is not Change.UNDECIDED:
            self._account.count(read.report, placement.change, self._number(read), read.source.sheets)

    def reject(self, read: ReadReport, reason: Message) -> None:
        report = read.report
        self._account.rejects.append(Reject(report.file, report.place, reason, self._number(read), read.source.sheets))

    def release(self, was_seen: Callable[[ReadReport, Version], bool]) -> list[ReadReport]:
        """The reports that were held back, to be placed again.

        `was_seen` says whether one comes from a file that was read before. It also gets the version that it repeats.
        """
        held, self._held = self._held, []
        return [
            replace(read, is_repeat=self._restated[key] > position or was_seen(read, version))
            for position, (read, key, version) in enumerate(held)
        ]

    def _number(self, read: ReadReport) -> int:
        return self._account.file_numbers.get(read.source.path, 0)
