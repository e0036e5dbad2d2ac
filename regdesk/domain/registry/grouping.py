"""From ICD-O-3 codes to a tumor group, by ordered rules."""

import re
from dataclasses import dataclass

from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem
from regdesk.domain.task import TUMOR_GROUP

Ranges = tuple[range, ...]  # Empty means any code.

_UNKNOWN_SITE, _METASTATIC = 809, 6
_CODE_PATTERNS = {"sites": r"C?(\d\d\.?\d)", "histologies": r"([89]\d{3})", "behaviors": r"(\d)"}
_GROUP_CODES = {word.casefold(): code for code, name in TUMOR_GROUP.classes.items() for word in (code, name)}
_EXAMPLES = {"sites": "C500-C509, C619", "histologies": "8720-8790, 9140", "behaviors": "2, 3"}


@dataclass(frozen=True)
class GroupingRule:
    sites: Ranges
    histologies: Ranges
    behaviors: Ranges
    group: str
    note: str = ""

    def covers(self, site: int, histology: int, behavior: int) -> bool:
        tests = ((site, self.sites), (histology, self.histologies), (behavior, self.behaviors))
        return all(not ranges or any(code in span for span in ranges) for code, ranges in tests)

    def cells(self) -> list[str]:
        """As a row of the table that a registrar edits."""
        codes = (_spell(self.sites, "C{:03}"), _spell(self.histologies, "{}"), _spell(self.behaviors, "{}"))
        return [*codes, self.group, self.note]


@dataclass(frozen=True)
class Grouping:
    rules: tuple[GroupingRule, ...]

    def group(self, site: str, histology: int, behavior: int) -> str:
        """The group of the first rule that covers a tumor such as ("C504", 8500, 3), or "" if none does."""
        # With behavior 6, the site is that of a metastasis, and tells nothing of the primary.
        topography = _UNKNOWN_SITE if behavior == _METASTATIC else int(site[1:])
        return next((rule.group for rule in self.rules if rule.covers(topography, histology, behavior)), "")


def group_code(written: str) -> str:
    """The code of a group that is given by code or by name. A registry's own groups stay as written."""
    return _GROUP_CODES.get(written.strip().casefold(), written.strip())


def parse_ranges(column: str, cell: str) -> Ranges:
    """Reads a list such as "C500-C509, C619". Raises UserError for anything else."""
    code = _CODE_PATTERNS[column]
    spans = []
    for part in re.findall(r"[^,;\s]+", re.sub(r"\s*[-–]\s*", "-", cell.upper())):
        match = re.fullmatch(f"{code}(?:-{code})?", part)
        ends = [int(end.replace(".", "")) for end in match.groups() if end] if match else []
        if not ends or ends[0] > ends[-1]:
            raise UserError(FileProblem.BAD_CODE_RANGE(written=part, column=column, example=_EXAMPLES[column]))
        spans.append(range(ends[0], ends[-1] + 1))
    return tuple(spans)


def _spell(ranges: Ranges, form: str) -> str:
    return ", ".join("-".join(form.format(end) for end in sorted({span[0], span[-1]})) for span in ranges)
