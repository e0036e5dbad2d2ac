"""Joins the registry's tumors to reports by one id."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from regdesk.domain.identity.ids import id_key
from regdesk.domain.registry.tumor import ReportField, Tumor
from regdesk.domain.report import Report
from regdesk.domain.wording import counted


@dataclass(frozen=True)
class TumorMatch:
    key: str
    field: ReportField
    tumors_of: list[tuple[Tumor, ...]]  # For each report, in the order given.
    unmatched_tumors: list[Tumor]
    tumor_count: int
    respelled: int  # Reports that matched only when letter case, spaces and leading zeros were set aside.

    @property
    def matched_reports(self) -> int:
        return sum(map(bool, self.tumors_of))

    def summary(self) -> str:
        reports = _share(self.matched_reports, len(self.tumors_of), "report")
        tumors = _share(self.tumor_count - len(self.unmatched_tumors), self.tumor_count, "tumor")
        words = f"Matched {reports} and {tumors}, by {self.key} and the reports' {self.field}."
        if self.respelled:
            words += f" For {self.respelled:,} of the reports the ids differ in leading zeros, spaces or letter case."
        return words


def join(reports: Sequence[Report], tumors: Sequence[Tumor], key: str, field: ReportField) -> TumorMatch:
    """Matches each report's `field` with the id that tumors have under `key`."""
    ids = [report.patient if field is ReportField.PATIENT_ID else report.report_id for report in reports]
    positions: defaultdict[str, list[int]] = defaultdict(list)
    for position, tumor in enumerate(tumors):
        for value in set(tumor.keys.get(key, ())) - {""}:
            positions[value].append(position)
    # A spreadsheet drops zeros from one file and not the other. That is forgiven unless two tumors' ids collide.
    theirs, ours = _by_bare_form(positions), _by_bare_form(ids)
    twins = {value: theirs[bare][0] for bare in ours if len(theirs.get(bare, ())) == 1 for value in ours[bare]}
    found = [positions.get(twins.get(value, value), []) for value in ids]
    matched = {position for each in found for position in each}
    return TumorMatch(
        key,
        field,
        [tuple(tumors[position] for position in each) for each in found],
        [tumor for position, tumor in enumerate(tumors) if position not in matched],
        len(tumors),
        sum(twins.get(value, value) != value for value in ids),
    )


def _by_bare_form(ids: Iterable[str]) -> dict[str, list[str]]:
    spellings = defaultdict(list)
    for value in set(ids):
        if bare := id_key(value):
            spellings[bare].append(value)
    return spellings


def _share(part: int, whole: int, noun: str) -> str:
    """Rounded down, so that 100% means all."""
    return f"{part:,} of {counted(whole, noun)} ({part * 1000 // max(whole, 1) / 10:g}%)"
