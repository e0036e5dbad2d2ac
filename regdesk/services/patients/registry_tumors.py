"""Reads the registry's coded tumors, and joins them to reports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem, text_of
from regdesk.domain.registry.labels import task_name
from regdesk.domain.registry.tumor import Tumor, TumorFile
from regdesk.domain.registry.tumor_matching import TumorMatch, join
from regdesk.domain.report import Reject, Report
from regdesk.export.tables import Cell, OutputTable, write_tables
from regdesk.intake.column_names import squeeze
from regdesk.intake.failures import system_errors
from regdesk.intake.formats.detection import FileFormat, detect_format
from regdesk.intake.options import LabelLayoutOptions
from regdesk.intake.registry.grouping_table import HEADERS, load_grouping
from regdesk.intake.registry.naaccr import read_naaccr
from regdesk.intake.registry.tumor_table import read_tumor_table
from regdesk.intake.tables.table import open_tables


@dataclass(frozen=True)
class LabelsFile:
    path: Path
    choices: LabelLayoutOptions = field(default_factory=LabelLayoutOptions)
    groups: Path | None = None

    def read(self, task: str) -> TumorFile:
        return read_tumors(self.path, replace(self.choices, task=task_name(task)), self.groups)


def read_tumors(path: Path, choices: LabelLayoutOptions, groups: Path | None = None) -> TumorFile:
    """`groups` is the registry's own group table. It outranks a tumor group column."""
    grouping = load_grouping(groups)
    with system_errors(path):
        kind, encoding = detect_format(path)
        if kind in (FileFormat.NAACCR, FileFormat.ARCHIVE):
            return read_naaccr(path, grouping)
        return read_tumor_table(open_tables(path, kind, encoding), choices, grouping, regroup=groups is not None)


def possible_joins(reports: Sequence[Report], labels: TumorFile) -> list[TumorMatch]:
    """One for each id that the tumors have, the best first."""
    joins = [
        max((join(reports, labels.tumors, key, each) for each in fields), key=lambda found: found.matched_reports)
        for key, fields in labels.keys.items()
    ]
    return sorted(joins, key=lambda each: -each.matched_reports)


def join_tumors(reports: Sequence[Report], labels: TumorFile, join_on: str | None = None) -> TumorMatch:
    """Asks when two ids give different matches: a registry's own numbers can equal a lab's by chance."""
    if not labels.tumors:
        raise UserError(FileProblem.NO_TUMORS(file=labels.name, summary=labels.summary()))
    joins = possible_joins(reports, labels)
    if join_on is not None:
        chosen = [each for each in joins if squeeze(each.key) == squeeze(join_on)]
        if not chosen:
            raise UserError(
                FileProblem.NO_SUCH_JOIN_ID(file=labels.name, name=join_on, ids=tuple(labels.keys) or "none")
            )
        return chosen[0]
    if not joins:
        raise UserError(FileProblem.NO_JOIN_ID(file=labels.name))
    best = joins[0]
    rivals = [each for each in joins[1:] if each.matched_reports and each.tumors_of != best.tumors_of]
    if rivals:
        ids, counts = zip(*((each.key, each.matched_reports) for each in (best, *rivals)), strict=True)
        raise UserError(FileProblem.WHICH_JOIN_ID(file=labels.name, candidates=ids, matched_reports=counts))
    return best


def save_match(
    path: Path, reports: Sequence[Report], labels: TumorFile, joined: TumorMatch, rejects: Sequence[Reject]
) -> int:
    """One table, so that a CSV file holds it all: what did not match, what was rejected, then what matched."""
    headers = ["result", "report_id", "patient_id", "collected", "report_place", joined.key + " (labels)"]
    headers += ["tumor_group", "site", "morphology", "diagnosed", "tumor_place", "reason"]

    def row(result: str, report: Report | None, tumor: Tumor | None) -> list[Cell]:
        cells: list[Cell] = [result, *[None] * 4]
        if report:
            cells[1:] = report.report_id, report.patient_id, report.collected, f"{report.file}, {report.place}"
        if tumor:
            cells += ", ".join(filter(None, tumor.keys[joined.key])), tumor.group, tumor.site, tumor.morphology
            cells += tumor.diagnosed, f"{labels.name}, {tumor.place}", text_of(tumor.problem)
        return cells + [None] * (len(headers) - len(cells))

    def rows() -> Iterator[list[Cell]]:
        pairs = list(zip(reports, joined.tumors_of, strict=True))
        yield from (row("report with no tumor", report, None) for report, tumors in pairs if not tumors)
        yield from (row("tumor with no report", None, tumor) for tumor in joined.unmatched_tumors)
        for result, place, each in (("report", "report_place", rejects), ("tumor", "tumor_place", labels.rejects)):
            for reject in each:
                cells = {
                    "result": f"{result} rejected",
                    place: f"{reject.file}, {reject.place}",
                    "reason": str(reject.reason),
                }
                yield [cells.get(header) for header in headers]
        yield from (row("matched", report, tumor) for report, tumors in pairs for tumor in tumors)

    listed = list(rows())
    write_tables(path, [OutputTable("Match", headers, listed)])
    return len(listed)


def save_grouping(path: Path, groups: Path | None = None) -> int:
    """Gives the number of rules."""
    rules = load_grouping(groups).rules
    write_tables(path, [OutputTable("Tumor groups", HEADERS, [rule.cells() for rule in rules])])
    return len(rules)
