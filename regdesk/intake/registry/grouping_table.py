"""The editable table that maps ICD-O-3 codes to tumor groups."""

from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem
from regdesk.domain.registry.grouping import Grouping, GroupingRule, group_code, parse_ranges
from regdesk.intake.failures import UnreadableFileError, system_errors
from regdesk.intake.formats.detection import detect_format
from regdesk.intake.tables.table import open_tables
from regdesk.paths import RESOURCES

HEADERS = ("sites", "histologies", "behaviors", "group", "note")


def load_grouping(path: Path | None = None) -> Grouping:
    """Reads a registry's own table, or the bundled one if `path` is None.

    One bad row refuses the whole table, since the rows below it would take its tumors.
    """
    path = path or RESOURCES / "tumor_groups.csv"
    with system_errors(path):
        for table in open_tables(path, *detect_format(path)):
            columns = [table.find(header) for header in HEADERS]
            if None not in columns[:4]:
                rules = []
                for number, cells, fault in table.rows():
                    try:
                        if fault:
                            raise UserError(fault)
                        rules.append(_rule(*("" if column is None else cells[column] for column in columns)))
                    except UserError as error:
                        raise UnreadableFileError(
                            path, FileProblem.BAD_GROUP_ROW(row=number, problem=error.message)
                        ) from None
                if rules:
                    return Grouping(tuple(rules))
    raise UnreadableFileError(path, FileProblem.NOT_A_GROUP_TABLE(headers=tuple(HEADERS[:4])))


def _rule(sites: str, histologies: str, behaviors: str, group: str, note: str) -> GroupingRule:
    if not group.strip():
        raise UserError(FileProblem.GROUP_MISSING())
    return GroupingRule(
        parse_ranges("sites", sites),
        parse_ranges("histologies", histologies),
        parse_ranges("behaviors", behaviors),
        group_code(group),
        note.strip(),
    )
