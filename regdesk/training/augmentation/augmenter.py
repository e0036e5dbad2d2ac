"""Recombines written and real reports into a new set of examples for each epoch."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.training.augmentation.icdo_diagnoses import IcdoEntry, draw_diagnoses
from regdesk.training.augmentation.metastasis_statements import (
    NEVER_METASTATIC_GROUPS,
    MetastasisStatements,
    collect_statements,
)
from regdesk.training.augmentation.noise import add_noise, garble
from regdesk.training.augmentation.passages import benign_passages, neutral_passages
from regdesk.training.augmentation.phrases import draw_phrase
from regdesk.training.data.example import DIAGNOSIS_CHANNEL, METASTASIS_CHANNEL, SCREEN_CHANNEL, Example
from regdesk.training.data.screen import CLEAR, SCREEN
from regdesk.training.data.written_reports import WRITTEN_FOLDER, parse_marked_text

_SHORT_REPORT_WORDS = 70


@dataclass(frozen=True)
class EpochMix:
    """What an epoch holds, beside every written report once."""

    real: float  # The share of the real reports. As many spliced texts on metastasis come with them.
    icdo: float  # One-line diagnoses, for each written report.
    contrasts: float  # Contrast examples, such as a negated diagnosis, for each written report.


@dataclass(frozen=True)
class AugmentationSources:
    """The texts that examples are made from, sorted by use. `collect_sources` makes it."""

    written: Sequence[Example]
    real: Sequence[Example]
    icdo: Sequence[IcdoEntry]
    short_benign: Sequence[Example]  # Written, and clear of the screen, as are the next two.
    short_cancers: Sequence[Example]
    plain_diagnoses: Sequence[Example]  # Those of `short_cancers` whose diagnosis can be negated or hedged.
    flagged: Sequence[Example]  # Written reports that the screen must object to.
    real_benign: Sequence[Example]
    metastasis_statements: MetastasisStatements
    written_filler: Sequence[str]  # Filler is text that says nothing of any label.
    real_filler: Sequence[str]


def collect_sources(
    written: Sequence[Example], real: Sequence[Example] = (), icdo: Sequence[IcdoEntry] = ()
) -> AugmentationSources:
    """Only the starter's build has `real` and `icdo`, which do not ship. Without them, written text stands in."""
    clear = (report for report in written if report.labels[SCREEN.name] == CLEAR)
    short = [report for report in clear if len(report.words) <= _SHORT_REPORT_WORDS]
    benign = [report for report in short if report.labels[TUMOR_GROUP.name] == "NONE"]
    cancers = [report for report in short if report.labels[TUMOR_GROUP.name] not in ("NONE", "OTHER")]
    filler = (WRITTEN_FOLDER / "neutral.txt").read_text(encoding="utf-8").splitlines()
    return AugmentationSources(
        written=written,
        real=real,
        icdo=icdo,
        short_benign=benign,
        short_cancers=cancers,
        plain_diagnoses=list(filter(_is_plain_diagnosis, cancers)),
        flagged=[report for report in written if report.labels[SCREEN.name] != CLEAR],
        real_benign=list(benign_passages(real)) or benign,
        metastasis_statements=collect_statements(real),
        written_filler=filler,
        real_filler=neutral_passages(real, TUMOR_GROUP.name) or filler,
    )


@dataclass(frozen=True)
class ReportAugmenter:
    """Draws epochs of examples, labelled for the starter's tasks: tumor group, metastasis and the screen."""

    sources: AugmentationSources
    rng: random.Random

    def draw_epoch(self, mix: EpochMix) -> list[Example]:
        """A new epoch, not shuffled."""
        sources, rng = self.sources, self.rng
        contrast_weights: dict[Callable[[], Example], int] = {
            self._negated: 3,
            self._hedged: 1,
            self._overturned_by_addendum: 2,
            self._cancer_with_nodes: 6,
            self._two_cancers: 1,
            self._benign_tumor: 2,
            lambda: rng.choice(sources.real_benign): 3,
            self._unreadable: 2,
            lambda: rng.choice(sources.flagged): 4,
        }
        synthetic = [*sources.written, *draw_diagnoses(sources.icdo, int(len(sources.written) * mix.icdo), rng)]
        contrast_count = int(len(sources.written) * mix.contrasts)
        makers = rng.choices(list(contrast_weights), list(contrast_weights.values()), k=contrast_count)
        synthetic += [make() for make in makers]

        real_count = int(len(sources.real) * mix.real)
        real = [self._augment_real(report) for report in rng.sample(sources.real, real_count)]
        real += [sources.metastasis_statements.draw_spliced(rng) for _ in range(real_count)]
        return [add_noise(example, rng) for example in (*map(self._add_context, synthetic), *real)]

    def _add_context(self, report: Example) -> Example:
        """May add what must not change the answer: a history, benign parts, a letterhead, a gross description."""
        sources, rng = self.sources, self.rng
        if TUMOR_GROUP.name in report.labels:
            # A history could tell the origin of a metastasis, and so change its group.
            if rng.random() < 0.16 and report.labels[TUMOR_GROUP.name] != "OTHER":
                report = self._add_history(report)
            if rng.random() < 0.12:
                benign = rng.choice(sources.short_benign if rng.random() < 0.7 else sources.real_benign)
                first, second = rng.sample([report, benign.without_marks()], 2)
                report = Example.concatenate([first, self._phrase("part"), second], report.labels)
        if rng.random() < 0.2:
            passages = [self._filler() for _ in range(rng.choice((1, 1, 1, 1, 2, 2, 3, 8)))]
            passages.insert(rng.randint(0, len(passages)), report)
            report = Example.concatenate(passages, report.labels)
        if report.labels.get(METASTASIS.name) == "negative" and not report.evidence_spans(METASTASIS_CHANNEL):
            # With no word on metastasis, the diagnosis itself is the evidence that there is none.
            diagnosis, metastasis = 1 << DIAGNOSIS_CHANNEL, 1 << METASTASIS_CHANNEL
            marks = bytes(mark | metastasis if mark & diagnosis else mark for mark in report.marks)
            report = replace(report, marks=marks)
        return report

    def _add_history(self, report: Example) -> Example:
        """Mentions another report's cancer as the patient's history."""
        past = self.rng.choice(self.sources.short_cancers)
        spans = (past.first_evidence_span(DIAGNOSIS_CHANNEL), past.first_evidence_span(METASTASIS_CHANNEL))
        summary = past.text if len(past.words) < 25 else " ".join(dict.fromkeys(past[span].text for span in spans))
        if self.rng.random() < 0.2:
            return Example.concatenate([report, self._phrase("history_afterwards", summary)], report.labels)
        history = self._phrase("history", summary.rstrip(" .") + ".")
        return Example.concatenate([history, self._phrase("diagnosis_heading"), report], report.labels)

    def _negated(self) -> Example:
        report = self.rng.choice(self.sources.plain_diagnoses)
        return parse_marked_text(self._reword_diagnosis(report, "negation"), "NONE")

    def _hedged(self) -> Example:
        report = self.rng.choice(self.sources.plain_diagnoses)
        text = self._reword_diagnosis(report, "hedge")
        return parse_marked_text(text, report.labels[TUMOR_GROUP.name], screen="hedged")

    def _reword_diagnosis(self, report: Example, phrase_kind: str) -> str:
        """Marked text: the report up to its diagnosis, and then the diagnosis inside a stock phrase."""
        span = report.first_evidence_span(DIAGNOSIS_CHANNEL)
        diagnosis = draw_phrase(self.rng, phrase_kind, report[span].text.rstrip(".,;"))
        return f"{report[: span.start].text} [[{diagnosis}]]."

    def _overturned_by_addendum(self) -> Example:
        """A benign, negated or hedged report, with an addendum that finds cancer."""
        sources, rng = self.sources, self.rng
        cancer = rng.choice(sources.plain_diagnoses)
        if rng.random() < 0.5:
            original = parse_marked_text(self._reword_diagnosis(cancer, rng.choice(("negation", "hedge"))), "NONE")
            cancer = cancer[cancer.first_evidence_span(DIAGNOSIS_CHANNEL).start :]
        else:
            original, cancer = rng.choice(sources.short_benign), rng.choice(sources.short_cancers)
        return Example.concatenate([original.without_marks(), self._phrase("addendum_heading"), cancer], cancer.labels)

    def _cancer_with_nodes(self) -> Example:
        return self._add_nodes(self.rng.choice(self.sources.short_cancers), at_end=True)

    def _add_nodes(self, report: Example, at_end: bool) -> Example:
        """Adds a sentence on lymph nodes. Half are positive, which makes the metastasis label so."""
        if report.labels[TUMOR_GROUP.name] in NEVER_METASTATIC_GROUPS:
            return report
        rng, labels = self.rng, dict(report.labels)
        if rng.random() < 0.5:
            if labels.get(METASTASIS.name) != "positive":
                report = report.without_marks(keep=(DIAGNOSIS_CHANNEL, SCREEN_CHANNEL))
            nodes = parse_marked_text("{{" + draw_phrase(rng, "nodes_positive") + " }}", "NONE")
            labels[METASTASIS.name] = "positive"
        else:
            nodes = self._phrase("nodes_negative")
        if at_end:
            heading = self._phrase(rng.choice(("addendum_heading", "part")))
            return Example.concatenate([report, heading, nodes], labels)
        cut = rng.choice([0] + [index + 1 for index, word in enumerate(report.words) if word.endswith(".")])
        return Example.concatenate([report[:cut], nodes, report[cut:]], labels)

    def _two_cancers(self) -> Example:
        """Two reports as parts of one. The screen must object unless they are of the same group."""
        first, second = self.rng.sample(self.sources.short_cancers, 2)
        metastasis = max(first.labels[METASTASIS.name], second.labels[METASTASIS.name])  # "positive" if either is.
        labels = {METASTASIS.name: metastasis, SCREEN.name: "two_cancers"}
        if first.labels[TUMOR_GROUP.name] == second.labels[TUMOR_GROUP.name]:
            labels |= {TUMOR_GROUP.name: first.labels[TUMOR_GROUP.name], SCREEN.name: CLEAR}
        return Example.concatenate([first, self._phrase("part"), second], labels)

    def _benign_tumor(self) -> Example:
        """A tumor that is called benign. It is reportable in the nervous system, and not elsewhere."""
        kind, group = ("benign_in_cns", "CNS") if self.rng.random() < 0.6 else ("benign_not_reportable", "NONE")
        return parse_marked_text(draw_phrase(self.rng, kind), group)

    def _unreadable(self) -> Example:
        if self.rng.random() < 0.4:
            return replace(self._filler(), labels={SCREEN.name: "no_diagnosis"})
        return Example.from_text(garble(self.rng.choice(self.sources.written), self.rng), {SCREEN.name: "garbled"})

    def _augment_real(self, report: Example) -> Example:
        """Adds nodes, cuts a piece out, or changes the statements on metastasis."""
        rng = self.rng
        if rng.random() < 0.1:
            return self._add_nodes(report, at_end=rng.random() < 0.3)
        if rng.random() < 0.15 and len(report.words) > 200:
            # Without a piece, the report still shows its organ, but may have lost its one positive node.
            start = rng.randrange(60, len(report.words))
            labels = {task: label for task, label in report.labels.items() if task != METASTASIS.name}
            return Example.concatenate([report[:start], report[start + rng.randrange(len(report.words)) :]], labels)
        return self.sources.metastasis_statements.augment(report, rng)

    def _phrase(self, kind: str, subject: str = "") -> Example:
        return Example.from_text(draw_phrase(self.rng, kind, subject))

    def _filler(self) -> Example:
        passages = self.rng.choice((self.sources.real_filler, self.sources.written_filler))
        return Example.from_text(self.rng.choice(passages))


def _is_plain_diagnosis(report: Example) -> bool:
    """Whether it is a specimen and then a named cancer, with nothing before it that would contradict a negation."""
    span = report.first_evidence_span(DIAGNOSIS_CHANNEL)
    diagnosis = report[span].text.lower()
    return (
        report.labels[METASTASIS.name] == "negative"
        and 0 < span.start <= 10
        and span.stop - span.start <= 7
        and report.words[span.start - 1].endswith((":", "-"))
        and any(ending in diagnosis for ending in ("oma", "emia"))
        and not any(word in diagnosis for word in (" is ", "positive", "consistent", "with ", "involve", " no "))
    )
