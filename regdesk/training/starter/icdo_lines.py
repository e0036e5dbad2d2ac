"""One-line diagnoses filled in from ICD-O-3's names, which teach the rare terms that no report happens to use."""

import csv
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from regdesk.intake.registry.grouping_table import load_grouping
from regdesk.training.example import Example
from regdesk.training.starter.corpus import labelled
from regdesk.training.starter.phrases import phrase

_UNKNOWN_SITE = "C809"
_BENIGN_WEIGHT, _RARE_WEIGHT = 0.12, 0.12
# Benign names that are reportable at their usual site, the pituitary or the nervous system, and not elsewhere.
_GROUP_DEPENDS_ON_SITE = {*range(8270, 8282), 8300, *range(9490, 9510), 9560, 9582}
# Names that say nothing definite, or that imply a metastasis or a flag.
_UNFIT = re.compile(r"(?i)metasta|neoplasm|tumor cells|unclassified|intraepithelial|dysplasia|borderline|secondary|\[")


class IcdoLines:
    def __init__(self, folder: Path) -> None:
        group = load_grouping().group
        sites = {
            code: re.sub(r",? NOS|Overlapping lesion of ", "", name) for code, name in _rows(folder, "primarySite")
        }
        names = defaultdict(list)
        for histology, behavior, name, *_ in _rows(folder, "histologicTypeIcdO3_allTerms"):
            if not _UNFIT.search(name):
                names[int(histology), int(behavior)].append(re.sub(r",? NOS|\(C[\d._, C]*\)", "", name))
        self._entries: list[tuple[str, list[str], str]] = []
        self._weights: list[float] = []
        for percent, site, histology, behavior, *_ in _rows(folder, "seer-site-histology-frequency-*"):
            code = int(histology), int(behavior)
            is_cancer_or_cns = code[1] >= 2 or group(site, *code) == "CNS"
            if names.get(code) and site in sites and site != _UNKNOWN_SITE and is_cancer_or_cns:
                self._add(sites[site], names[code], group(site, *code), float(percent) ** 0.5)
        for code, terms in names.items():
            anywhere = group(_UNKNOWN_SITE, *code)
            if code[1] == 0 and code[0] not in _GROUP_DEPENDS_ON_SITE:
                self._add("", terms, anywhere, _BENIGN_WEIGHT)
            elif code[1] == 3 and anywhere in ("LY", "LK", "ME", "SA", "CNS"):
                self._add("", terms, anywhere, _RARE_WEIGHT)

    def _add(self, site: str, names: list[str], group: str, weight: float) -> None:
        self._entries.append((site, names, group))
        self._weights.append(weight)

    def draw(self, rng: random.Random, count: int) -> Iterator[Example]:
        for site, names, group in rng.choices(self._entries, self._weights, k=count):
            # The first name is the preferred one; the others are sometimes peculiar to one organ.
            name = names[0] if site and rng.random() < 0.6 else rng.choice(names)
            specimen = f"{site}, {phrase(rng, 'procedure')}:".lstrip(", ")
            kind = (
                "affirmation" if group == "NONE" else rng.choices(("affirmation", "negation", "hedge"), (16, 3, 1))[0]
            )
            line = f"{specimen} [[{phrase(rng, kind, name)}]]."
            yield labelled(line, "NONE" if kind == "negation" else group, flag="hedged" if kind == "hedge" else "clear")


def _rows(folder: Path, pattern: str) -> Iterator[list[str]]:
    for path in sorted(folder.glob(f"{pattern}.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from (row for row in csv.reader(file) if row and not row[0].startswith("#"))
