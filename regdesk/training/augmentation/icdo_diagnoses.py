"""Makes one-line diagnoses from ICD-O-3's names, which teach the rare terms that no report happens to use."""

import csv
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from regdesk.intake.registry.grouping_table import load_grouping
from regdesk.training.augmentation.phrases import draw_phrase
from regdesk.training.data.example import Example
from regdesk.training.data.screen import CLEAR
from regdesk.training.data.written_reports import parse_marked_text

_UNKNOWN_SITE = "C809"
_BENIGN, _IN_SITU, _MALIGNANT = 0, 2, 3  # ICD-O's behavior codes.
_WEIGHT_WITHOUT_SITE = 0.12
# Benign histologies that are reportable at their usual site, the pituitary or the nervous system, and not elsewhere.
_GROUP_DEPENDS_ON_SITE = {*range(8270, 8282), 8300, *range(9490, 9510), 9560, 9582}
# Names that say nothing definite, or that imply a metastasis or one of the screen's classes.
_UNUSABLE_NAME = re.compile(
    r"(?i)metasta|neoplasm|tumor cells|unclassified|intraepithelial|dysplasia|borderline|secondary|\["
)


@dataclass(frozen=True, slots=True)
class IcdoEntry:
    """One histology, at one site or at none."""

    site: str  # The site's name, or "" if the histology alone decides the group.
    names: Sequence[str]  # The histology's preferred name, and then its synonyms.
    group: str  # Its tumor group.
    weight: float  # How often it is drawn, relative to other entries.


def read_icdo_entries(folder: Path) -> list[IcdoEntry]:
    """Reads the tables of sites, histologies and SEER frequencies that docs/model-card.md names.

    Gives each pair of site and cancer that SEER has seen, weighted by the root of its frequency. After those come the
    benign histologies, and the cancers whose group needs no site.
    """
    group_of = load_grouping().group
    sites = {
        code: re.sub(r",? NOS|Overlapping lesion of ", "", name) for code, name in _read_rows(folder, "primarySite")
    }
    names = defaultdict(list)
    for histology, behavior, name, *_ in _read_rows(folder, "histologicTypeIcdO3_allTerms"):
        if not _UNUSABLE_NAME.search(name):
            names[int(histology), int(behavior)].append(re.sub(r",? NOS|\(C[\d._, C]*\)", "", name))
    entries = []
    for percent, site, histology, behavior, *_ in _read_rows(folder, "seer-site-histology-frequency-*"):
        morphology = int(histology), int(behavior)
        group = group_of(site, *morphology)
        is_reportable = int(behavior) >= _IN_SITU or group == "CNS"
        if is_reportable and morphology in names and site in sites and site != _UNKNOWN_SITE:
            entries.append(IcdoEntry(sites[site], names[morphology], group, float(percent) ** 0.5))
    for (histology_code, behavior_code), synonyms in names.items():
        group = group_of(_UNKNOWN_SITE, histology_code, behavior_code)
        is_benign_anywhere = behavior_code == _BENIGN and histology_code not in _GROUP_DEPENDS_ON_SITE
        if is_benign_anywhere or (behavior_code == _MALIGNANT and group in ("LY", "LK", "ME", "SA", "CNS")):
            entries.append(IcdoEntry("", synonyms, group, _WEIGHT_WITHOUT_SITE))
    return entries


def draw_diagnoses(entries: Sequence[IcdoEntry], count: int, rng: random.Random) -> Iterator[Example]:
    """Yields `count` labelled lines such as "Breast, excision: duct carcinoma.", or none if there are no `entries`.

    A fifth of the cancers are negated or hedged, and labelled accordingly.
    """
    if not entries:
        return
    for entry in rng.choices(entries, [entry.weight for entry in entries], k=count):
        # Synonyms are sometimes peculiar to one organ, so with a site the preferred name is favored.
        name = entry.names[0] if entry.site and rng.random() < 0.6 else rng.choice(entry.names)
        specimen = f"{entry.site}, {draw_phrase(rng, 'procedure')}:".lstrip(", ")
        kind = "affirmation"
        if entry.group != "NONE":
            (kind,) = rng.choices(("affirmation", "negation", "hedge"), (16, 3, 1))
        yield parse_marked_text(
            f"{specimen} [[{draw_phrase(rng, kind, name)}]].",
            "NONE" if kind == "negation" else entry.group,
            screen="hedged" if kind == "hedge" else CLEAR,
        )


def _read_rows(folder: Path, pattern: str) -> Iterator[list[str]]:
    for path in sorted(folder.glob(f"{pattern}.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from (row for row in csv.reader(file) if row and not row[0].startswith("#"))
