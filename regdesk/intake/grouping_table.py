"""The editable table that maps ICD-O-3 codes to tumor groups."""

from pathlib import Path

from regdesk.bundled import RESOURCES
from regdesk.domain.grouping import Grouping, Rule, group_code, parse_ranges
from regdesk.intake.failures import Unreadable, system_errors
from regdesk.intake.kinds import find_kind
from regdesk.intake.table import open_tables

HEADERS = ("sites", "histologies", "behaviors", "group", "note")


def load_grouping(path: Path | None = None) -> Grouping:
    """The bundled table, or a registry's own. One bad row refuses it, since the rows below would take its tumors."""
    path = path or RESOURCES / "tumor_groups.csv"
    with system_errors(path):
        for table in open_tables(path, *find_kind(path)):
            columns = [table.find(header) for header in HEADERS]
            if None not in columns[:4]:
                rules = []
                for number, cells, fault in table.rows():
                    try:
                        if fault:
                            raise ValueError(fault.rstrip("."))
                        rules.append(_rule(*("" if column is None else cells[column] for column in columns)))
                    except ValueError as error:
                        raise Unreadable(path, f"Row {number}: {error}. Mend that row.") from None
                if rules:
                    return Grouping(tuple(rules))
    raise Unreadable(
        path, f"A group table needs rows under {', '.join(HEADERS[:4])}. Start from: regdesk groups -o groups.xlsx"
    )


def _rule(sites: str, histologies: str, behaviors: str, group: str, note: str) -> Rule:
    if not group.strip():
        raise ValueError("the group is empty")
    return Rule(
        parse_ranges("sites", sites),
        parse_ranges("histologies", histologies),
        parse_ranges("behaviors", behaviors),
        group_code(group),
        note.strip(),
    )
