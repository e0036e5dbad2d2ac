"""The editable table that maps ICD-O-3 codes to tumor groups."""

import csv
from pathlib import Path

from regdesk.bundled import RESOURCES
from regdesk.domain.grouping import Grouping, Rule, parse_ranges

HEADERS = ("sites", "histologies", "behaviors", "group", "note")


def load_grouping(path: Path | None = None) -> Grouping:
    with (path or RESOURCES / "tumor_groups.csv").open(encoding="utf-8-sig", newline="") as stream:
        rules = []
        for row in csv.DictReader(stream):
            sites, histologies, behaviors = (parse_ranges(name, row[name]) for name in HEADERS[:3])
            rules.append(Rule(sites, histologies, behaviors, row["group"], row["note"]))
    return Grouping(tuple(rules))
