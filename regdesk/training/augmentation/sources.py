"""Sorts the written and real reports by how augmentation may use them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.training.augmentation.diagnoses import Diagnosis, plain_diagnoses
from regdesk.training.augmentation.forms import answered_lines
from regdesk.training.augmentation.icdo_diagnoses import IcdoNames
from regdesk.training.augmentation.metastasis_statements import (
    NEVER_METASTATIC_GROUPS,
    MetastasisStatements,
    collect_statements,
)
from regdesk.training.augmentation.passages import benign_passages, neutral_passages
from regdesk.training.data.example import METASTASIS_CHANNEL, Example
from regdesk.training.data.screen import CLEAR, SCREEN
from regdesk.training.data.written_reports import WRITTEN_FOLDER

_SHORT_REPORT_WORDS, _PART_WORDS = 70, 40
# Beside another report, such words would seem to speak of that one too.
_REFERS_BACK = re.compile(r"(?i)adden|amend|correct|revis|supplement|withdr|supersed|histor|clinical|pre-?op|original")
_SPEAKS_OF_SPREAD = re.compile(r"(?i)nod|meta|\bln|n[0-3x]\b|dukes|stage")


@dataclass(frozen=True)
class AugmentationSources:
    """The texts that examples are made from, sorted by use. `collect_sources` makes it."""

    written: Sequence[Example]
    real: Sequence[Example]
    icdo: IcdoNames | None
    benign_parts: Sequence[Example]  # Written, short and clear of the screen, as are the next two.
    short_cancers: Sequence[Example]
    silent_on_spread: Sequence[Example]  # Those of `short_cancers` that can metastasize, and do not say if they have.
    plain_diagnoses: Sequence[Diagnosis]
    answered_lines: Mapping[str, Sequence[str]]
    flagged: Sequence[Example]  # Written reports that the screen must object to.
    flagged_parts: Sequence[Example]  # Those that are short, and hedged or borderline.
    real_benign: Sequence[Example]
    metastasis_statements: MetastasisStatements
    written_filler: Sequence[Example]  # Filler is text that says nothing of any label.
    real_filler: Sequence[Example]


def collect_sources(
    written: Sequence[Example], real: Sequence[Example] = (), icdo: IcdoNames | None = None
) -> AugmentationSources:
    """Only the starter's build has `real` and `icdo`, which do not ship. Without them, written text stands in."""
    clear = [report for report in written if report.labels[SCREEN.name] == CLEAR]
    flagged = [report for report in written if report.labels[SCREEN.name] != CLEAR]
    benign = [report for report in clear if report.labels[TUMOR_GROUP.name] == "NONE" and _can_be_a_part(report)]
    cancers = [report for report in clear if report.labels[TUMOR_GROUP.name] not in ("NONE", "OTHER")]
    short_cancers = [report for report in cancers if len(report.words) <= _SHORT_REPORT_WORDS]
    undecided = [report for report in flagged if report.labels[SCREEN.name] in ("hedged", "borderline")]
    filler = (WRITTEN_FOLDER / "neutral.txt").read_text(encoding="utf-8").splitlines()
    return AugmentationSources(
        written=written,
        real=real,
        icdo=icdo,
        benign_parts=benign,
        short_cancers=short_cancers,
        silent_on_spread=list(filter(_is_silent_on_spread, short_cancers)),
        plain_diagnoses=plain_diagnoses(short_cancers),
        answered_lines=answered_lines(cancers),
        flagged=flagged,
        flagged_parts=list(filter(_can_be_a_part, undecided)),
        real_benign=list(benign_passages(real)) or benign,
        metastasis_statements=collect_statements(real),
        written_filler=list(map(Example.from_text, filler)),
        real_filler=list(map(Example.from_text, neutral_passages(real, TUMOR_GROUP.name) or filler)),
    )


def _can_be_a_part(report: Example) -> bool:
    return len(report.words) <= _PART_WORDS and not _REFERS_BACK.search(report.text)


def _is_silent_on_spread(report: Example) -> bool:
    return (
        report.labels[TUMOR_GROUP.name] not in NEVER_METASTATIC_GROUPS
        and report.labels[METASTASIS.name] == "negative"
        and not report.evidence_spans(METASTASIS_CHANNEL)
        and not _SPEAKS_OF_SPREAD.search(report.text)
    )
