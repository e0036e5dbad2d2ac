"""Makes diagnoses from ICD-O-3's names, which teach the rare terms that no report happens to use."""

import csv
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from regdesk.intake.registry.grouping_table import load_grouping
from regdesk.training.augmentation.diagnoses import Diagnosis, reworded
from regdesk.training.augmentation.phrases import draw_phrase
from regdesk.training.data.example import Example
from regdesk.training.data.screen import CLEAR
from regdesk.training.data.written_reports import parse_marked_text

_UNKNOWN_SITE, _MANDIBLE = "C809", "C411"
_ODONTOGENIC = range(9270, 9343)  # SEER has seen too few of these, and their neighbors in ICD-O are brain tumors.
_BENIGN, _UNCERTAIN, _IN_SITU, _METASTATIC = 0, 1, 2, 6  # ICD-O's behavior codes.
_GROUPS_OF_ANY_SITE = ("LY", "LK", "ME", "SA", "CNS")
# Benign histologies that are reportable at their usual site, the pituitary or the nervous system, and not elsewhere.
_GROUP_DEPENDS_ON_SITE = {*range(8270, 8282), 8300, *range(9490, 9510), 9560, 9582}
_PRECURSOR = re.compile(
    r"(?i)^(?!.*(carcinoma|melanoma|leuk|myel|cytopenia|anemia|lymphoma))"
    r".*(intraepithelial|dysplasia|borderline|\b[CVA]+IN\b|low malignant|uncertain"
    r"|adenoma, high grade|high grade.* adenoma)"
)
_SPREAD = re.compile(r"(?i)\bmetasta|\bsecondary|carcinomatosis|krukenberg")
_SOUNDS_MALIGNANT = re.compile(r"(?i)carcinoma|sarcoma|lymphoma|leuk[ae]+mia|melanoma|myeloma|blastoma|glioma")
# Only its whole name tells a reportable tumor such as a cylindroma from a benign one, so both are drawn more often.
_UNOBVIOUS_CANCER_DRAWS, _BENIGN_DRAWS = 4, 3
_AMBIGUOUS_DRAWS = 35  # For a cancer's name whose every word is in some benign one.
_ASIDE = re.compile(r"\(C[\d._, C-]*\)|\[.*?\]|\((see|except) .*?\)")

Morphology = tuple[int, int]  # A histology and a behavior.


@dataclass(frozen=True, slots=True)
class IcdoEntry:
    """One histology, at one site or at none."""

    site: str  # The site's name, or "" if the histology alone decides the group.
    names: Sequence[str]  # The histology's preferred name, and then its synonyms.
    group: str  # Its tumor group.
    weight: float  # How often it is drawn, relative to other entries.


@dataclass(frozen=True)
class IcdoNames:
    """ICD-O-3's names with likely sites, as `read_icdo` gives them."""

    common: Sequence[IcdoEntry]  # Each pair of site and cancer that SEER has seen.
    cumulative_weights: Sequence[float]  # Of `common`.
    every_name: Sequence[tuple[str, Sequence[IcdoEntry]]]  # Benign ones too, with where each may occur. Some repeat.

    def draw_diagnosis(self, rng: random.Random) -> Diagnosis:
        """A primary cancer and its specimen, in proportion to the root of how common they are."""
        (entry,) = rng.choices(self.common, cum_weights=self.cumulative_weights)
        # Synonyms are sometimes peculiar to one organ, so the preferred name is favored.
        name = entry.names[0] if rng.random() < 0.6 else rng.choice(entry.names)
        return Diagnosis(_specimen(entry.site, rng), name.replace(", NOS", ""), entry.group)

    def draw_name(self, rng: random.Random) -> Example:
        """A one-line report of any name, however rare. Some leave the site out, so their group is only likely."""
        name, entries = rng.choice(self.every_name)
        (entry,) = rng.choices(entries, [each.weight for each in entries])
        name = name.replace(", NOS", "") if rng.random() < 0.6 else name
        specimen = _specimen(entry.site, rng) if rng.random() < 0.6 else draw_phrase(rng, "unnamed_specimen")
        if entry.group != "NONE" and _is_plain(name) and rng.random() < 0.3:
            return reworded(Diagnosis(specimen, name, entry.group), rng)
        is_spread = bool(_SPREAD.search(name)) and entry.group == "OTHER"
        text = f"[[{draw_phrase(rng, 'affirmation', name)}]]{rng.choice(('.', '.', ''))}"
        return parse_marked_text(
            f"{specimen} {{{{ {text} }}}}" if is_spread else f"{specimen} {text}",
            entry.group,
            "positive" if is_spread else "negative",
            "borderline" if entry.group != "NONE" and _PRECURSOR.search(name) else CLEAR,
        )


def read_icdo(folder: Path) -> IcdoNames:
    """Reads the tables of sites, histologies and SEER frequencies that docs/model-card.md names."""
    group_of = load_grouping().group
    sites = {code: re.sub(r",? NOS|Overlapping lesion of ", "", name) for code, name in _rows(folder, "primarySite")}
    names = read_morphology_names(folder)
    sites_seen = defaultdict(list)
    for percent, site, histology, behavior, *_ in _rows(folder, "seer-site-histology-frequency-*"):
        if site in sites and site != _UNKNOWN_SITE:
            sites_seen[int(histology), int(behavior)].append((site, float(percent)))

    common = [
        IcdoEntry(sites[site], plain_names, group, percent**0.5)
        for morphology, seen in sites_seen.items()
        if (plain_names := list(filter(_is_plain, names.get(morphology, ()))))
        for site, percent in seen
        if (group := group_of(site, *morphology)) == "CNS" or morphology[1] >= _IN_SITU
    ]

    def where_it_occurs(histology: int, behavior: int) -> list[IcdoEntry]:
        group = group_of(_UNKNOWN_SITE, histology, behavior)
        if behavior == _UNCERTAIN and group != "CNS":
            return []
        if behavior >= _METASTATIC or group in _GROUPS_OF_ANY_SITE:
            return [IcdoEntry("", (), group, 1)]
        if behavior == _BENIGN:
            return [] if histology in _GROUP_DEPENDS_ON_SITE else [IcdoEntry("", (), group, 1)]
        if histology in _ODONTOGENIC:
            return [IcdoEntry(sites[_MANDIBLE], (), group_of(_MANDIBLE, histology, behavior), 1)]
        # ICD-O keeps like tumors together, so one that SEER has not seen takes the sites of the nearest that it has.
        nearest = min(sites_seen, key=lambda seen: (seen[1] < _IN_SITU, abs(seen[0] - histology), seen[1] != behavior))
        return [
            IcdoEntry(sites[site], (), group_of(site, histology, behavior), share)
            for site, share in sites_seen[nearest]
        ]

    # A name of two behaviors takes the higher.
    every_name = {
        name.lower(): (name, entries)
        for morphology in sorted(names, key=lambda each: each[1])
        if (entries := where_it_occurs(*morphology))
        for name in names[morphology]
    }
    benign = [_words(name) for name, entries in every_name.values() if entries[0].group == "NONE"]
    repeated = [each for each in every_name.values() for _ in range(_draws(each[0], each[1][0].group, benign))]
    return IcdoNames(common, list(accumulate(entry.weight for entry in common)), repeated)


def read_morphology_names(folder: Path) -> dict[Morphology, list[str]]:
    """Each morphology's preferred name, and then its synonyms."""
    names = defaultdict(list)
    for histology, behavior, name, *_ in _rows(folder, "histologicTypeIcdO3_allTerms"):
        names[int(histology), int(behavior)].append(_ASIDE.sub("", name).strip())
    return dict(names)


def _draws(name: str, group: str, benign_names: Sequence[set[str]]) -> int:
    """How often a name is drawn, relative to one that is plainly a cancer's."""
    if group == "NONE":
        return _BENIGN_DRAWS
    if _SOUNDS_MALIGNANT.search(name):
        return 1
    words = _words(name)
    is_ambiguous = group != "CNS" and any(words <= each for each in benign_names)
    return _AMBIGUOUS_DRAWS if is_ambiguous else _UNOBVIOUS_CANCER_DRAWS


def _words(name: str) -> set[str]:
    return set(re.findall(r"\w+", name.lower())) - {"nos"}


def _is_plain(name: str) -> bool:
    """Whether a name implies neither a metastasis nor one of the screen's classes."""
    return not _PRECURSOR.search(name) and not _SPREAD.search(name)


def _specimen(site: str, rng: random.Random) -> str:
    return f"{site}, {draw_phrase(rng, 'procedure')}:".lstrip(", ")


def _rows(folder: Path, pattern: str) -> Iterator[list[str]]:
    for path in sorted(folder.glob(f"{pattern}.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from (row for row in csv.reader(file) if row and not row[0].startswith("#"))
