"""Recombines written and real reports into a new set of examples for each epoch."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.training.augmentation import diagnoses, forms, nodes, parts
from regdesk.training.augmentation.diagnoses import Diagnosis
from regdesk.training.augmentation.house_style import restyle
from regdesk.training.augmentation.metastasis_statements import NEVER_METASTATIC_GROUPS
from regdesk.training.augmentation.noise import add_noise, drop_passages, garble
from regdesk.training.augmentation.phrases import draw_phrase
from regdesk.training.augmentation.sources import AugmentationSources
from regdesk.training.data.example import DIAGNOSIS_CHANNEL, METASTASIS_CHANNEL, Example
from regdesk.training.data.kinds import as_structured, with_kind
from regdesk.training.data.screen import CLEAR, SCREEN
from regdesk.training.data.written_reports import parse_marked_text


@dataclass(frozen=True)
class EpochMix:
    """How many examples of each source an epoch holds."""

    written: int
    generated: int  # Forms, reports of many parts, negated diagnoses and so on.
    icdo: int = 0  # One-line diagnoses, spread evenly over ICD-O's names.
    real: int = 0  # Half as many spliced texts on metastasis come with them.


@dataclass(frozen=True)
class ReportAugmenter:
    """Draws epochs of examples, labelled for the starter's tasks: tumor group, metastasis and the screen."""

    sources: AugmentationSources
    rng: random.Random

    def draw_epoch(self, mix: EpochMix) -> list[Example]:
        """A new epoch, not shuffled."""
        sources, rng = self.sources, self.rng
        weights: dict[Callable[[], Example], int] = {
            lambda: diagnoses.reworded(self._diagnosis(), rng): 12,
            lambda: as_structured(diagnoses.with_history(self._diagnosis(), self._diagnosis(), rng)): 9,
            lambda: as_structured(diagnoses.with_addendum(self._diagnosis(), rng)): 7,
            self._diagnosis_form: 8,
            self._synoptic_report: 18,
            lambda: as_structured(nodes.add_node_logic(self._solid_cancer(), rng.random() < 0.5, rng)): 3,
            self._clear_node_count: 14,  # It takes many examples to learn whether two numbers are the same.
            lambda: nodes.add_nodes(self._solid_cancer(), True, rng): 7,
            self._among_benign_parts: 12,
            self._among_node_parts: 6,
            self._beside_a_benign_diagnosis: 11,
            self._two_cancers: 3,
            self._benign_tumor: 2,
            self._real_benign: 4,
            self._unreadable: 2,
            lambda: rng.choice(sources.flagged): 5,
        }
        synthetic = rng.sample(sources.written, min(mix.written, len(sources.written)))
        synthetic += [make() for make in rng.choices(list(weights), list(weights.values()), k=mix.generated)]
        if sources.icdo:
            synthetic += [sources.icdo.draw_name(rng) for _ in range(mix.icdo)]

        real = [self._augment_real(report) for report in rng.sample(sources.real, min(mix.real, len(sources.real)))]
        real += [sources.metastasis_statements.draw_spliced(rng) for _ in range(len(real) // 2)]
        return [with_kind(restyle(add_noise(each, rng), rng)) for each in (*map(self._add_context, synthetic), *real)]

    def _diagnosis(self) -> Diagnosis:
        if self.sources.icdo and self.rng.random() < 0.45:
            return self.sources.icdo.draw_diagnosis(self.rng)
        return self.rng.choice(self.sources.plain_diagnoses)

    def _solid_cancer(self) -> Example:
        """A short report of a cancer that can metastasize, which says nothing on whether it has."""
        diagnosis = self._diagnosis()
        if diagnosis.group in NEVER_METASTATIC_GROUPS or self.rng.random() < 0.6:
            return self.rng.choice(self.sources.silent_on_spread)
        return diagnosis.report(self.rng, "diagnosis_line", "cancer_result")

    def _diagnosis_form(self) -> Example:
        others = [self._diagnosis() for _ in range(self.rng.randint(0, 3))]
        return as_structured(forms.diagnosis_form(self._diagnosis(), others, self.rng))

    def _synoptic_report(self) -> Example:
        is_positive = self.rng.random() < 0.45
        return as_structured(
            forms.add_synoptic_list(self._solid_cancer(), is_positive, self.sources.answered_lines, self.rng)
        )

    def _clear_node_count(self) -> Example:
        return as_structured(nodes.add_clear_node_count(self._solid_cancer(), self.rng.random() < 0.5, self.rng))

    def _among_benign_parts(self) -> Example:
        """One report, of any kind that a part can be, among benign ones."""
        sources, rng = self.sources, self.rng
        kind = rng.random()
        if kind < 0.3:
            report = rng.choice(sources.benign_parts)
        elif kind < 0.42 and sources.icdo:
            report = sources.icdo.draw_name(rng)
        elif kind < 0.6:
            report = diagnoses.reworded(self._diagnosis(), rng)
        else:
            report = rng.choice(sources.short_cancers if kind < 0.94 else sources.flagged_parts)
        others = [part.without_marks() for part in rng.choices(sources.benign_parts, k=parts.draw_part_count(rng))]
        return parts.as_parts([report, *others], report.labels, rng)

    def _beside_a_benign_diagnosis(self) -> Example:
        """What stands above the diagnosis is not always the history."""
        sources, rng = self.sources, self.rng
        if rng.random() < 0.6:
            finding = self._diagnosis().report(rng, "other_section", diagnoses.draw_result(rng))
        else:
            finding = rng.choice(sources.short_cancers if rng.random() < 0.75 else sources.benign_parts)
        return as_structured(parts.as_sections(finding, rng.choice(sources.benign_parts), rng))

    def _among_node_parts(self) -> Example:
        rng = self.rng
        if rng.random() < 0.1:
            return parts.with_node_parts(rng.choice(self.sources.benign_parts), "tumor", False, rng)
        report = self._solid_cancer()
        is_carcinoma = "carcinoma" in report.text.lower()
        return parts.with_node_parts(report, "carcinoma" if is_carcinoma else "tumor", rng.random() < 0.5, rng)

    def _add_context(self, report: Example) -> Example:
        """May add what must not change the answer: a history, a benign part, a letterhead, a gross description."""
        sources, rng = self.sources, self.rng
        if TUMOR_GROUP.name in report.labels:
            # A history could tell the origin of a metastasis, and so change its group.
            if rng.random() < 0.08 and report.labels[TUMOR_GROUP.name] != "OTHER":
                report = self._add_history(report)
            if rng.random() < 0.08:
                benign = rng.choice(sources.benign_parts if rng.random() < 0.7 else sources.real_benign)
                report = parts.as_parts([report, benign.without_marks()], report.labels, rng)
        if rng.random() < 0.2:
            passages = [self._filler() for _ in range(rng.choice((1, 1, 1, 1, 2, 2, 3, 8, 16)))]
            passages.insert(rng.randint(0, len(passages)), report)
            report = Example.stack(passages, report.labels, rng.choice(("", "\n", "\n\n")))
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
        summary = " ".join(summary.split())
        if self.rng.random() < 0.2:
            return Example.stack([report, self._phrase("history_afterwards", summary)], report.labels)
        history = self._phrase("history", summary.rstrip(" .") + ".")
        return Example.stack([history, self._phrase("diagnosis_heading"), report], report.labels)

    def _two_cancers(self) -> Example:
        """Two reports as parts of one. The screen must object unless they are of the same group."""
        rng = self.rng
        first, second = rng.sample(self.sources.short_cancers, 2)
        metastasis = max(first.labels[METASTASIS.name], second.labels[METASTASIS.name])  # "positive" if either is.
        labels = {METASTASIS.name: metastasis, SCREEN.name: "two_cancers"}
        if first.labels[TUMOR_GROUP.name] == second.labels[TUMOR_GROUP.name]:
            labels |= {TUMOR_GROUP.name: first.labels[TUMOR_GROUP.name], SCREEN.name: CLEAR}
        benign = rng.choices(self.sources.benign_parts, k=rng.choice((0, 0, 0, 1, 3, 8)))
        return parts.as_parts([first, second, *(part.without_marks() for part in benign)], labels, rng)

    def _benign_tumor(self) -> Example:
        """A tumor that is called benign. It is reportable in the nervous system, and not elsewhere."""
        kind, group = ("benign_in_cns", "CNS") if self.rng.random() < 0.6 else ("benign_not_reportable", "NONE")
        return parse_marked_text(draw_phrase(self.rng, kind), group)

    def _real_benign(self) -> Example:
        passages = self.rng.choices(self.sources.real_benign, k=self.rng.choice((1, 1, 2, 4, 8)))
        return Example.concatenate(passages, passages[0].labels)

    def _unreadable(self) -> Example:
        if self.rng.random() < 0.4:
            return replace(self._filler(), labels={SCREEN.name: "no_diagnosis"})
        return Example.from_text(garble(self.rng.choice(self.sources.written), self.rng), {SCREEN.name: "garbled"})

    def _augment_real(self, report: Example) -> Example:
        """Changes the statements on metastasis. May also drop passages, or add some from other organs' reports."""
        rng = self.rng
        if rng.random() < 0.1:
            report = nodes.add_nodes(report, rng.random() < 0.3, rng)
        else:
            report = self.sources.metastasis_statements.augment(report, rng)
        if rng.random() < 0.5:
            report = drop_passages(report, rng)
        for _ in range(rng.choice((0, 0, 1, 2, 4))):
            foreign = rng.choice(self.sources.real_benign).without_marks() if rng.random() < 0.4 else self._filler()
            cut = rng.choice(report.sentence_starts())
            report = Example.concatenate([report[:cut], foreign, report[cut:]], report.labels)
        return report

    def _phrase(self, kind: str, subject: str = "") -> Example:
        return Example.from_text(draw_phrase(self.rng, kind, subject))

    def _filler(self) -> Example:
        return self.rng.choice(self.rng.choice((self.sources.real_filler, self.sources.written_filler)))
