"""Recombines reports, so that each epoch is new and the model learns what does and does not change an answer."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from regdesk.training.example import CAUTION, DIAGNOSIS, SPREAD, Example
from regdesk.training.starter.corpus import FLAG, GROUP, SPREADING, labelled
from regdesk.training.starter.icdo_lines import IcdoLines
from regdesk.training.starter.noise import garbled_text, roughened
from regdesk.training.starter.phrases import WRITTEN, phrase
from regdesk.training.starter.real_pieces import benign_parts, neutral_passages
from regdesk.training.starter.real_spread import NEVER_METASTATIC, RealSpread
from regdesk.training.starter.screen import CLEAR

_SHORT = 70  # Words.


@dataclass(frozen=True)
class Mix:
    """How much of each kind an epoch holds beside every written report once, as shares of their number."""

    real: float  # A share of the real reports.
    icdo: float
    contrasts: float


class Variations:
    """The real reports and ICD-O's names do not ship, so a registry's training varies the written reports alone."""

    def __init__(self, written: Sequence[Example], real: Sequence[Example], icdo: IcdoLines | None, rng: random.Random):
        self.written, self.real, self.icdo, self.rng = written, real, icdo, rng
        short = [report for report in written if report.labels[FLAG] == CLEAR and len(report.words) <= _SHORT]
        self.benign = [report for report in short if report.labels[GROUP] == "NONE"]
        self.cancers = [report for report in short if report.labels[GROUP] not in ("NONE", "OTHER")]
        self.sign_outs = [report for report in self.cancers if _is_plain_sign_out(report)]
        self.real_benign = list(benign_parts(real)) or self.benign
        self.real_spread = RealSpread(real, rng)
        self.flagged = [report for report in written if report.labels[FLAG] != CLEAR]
        self.written_filler = (WRITTEN / "neutral.txt").read_text(encoding="utf-8").splitlines()
        self.real_filler = neutral_passages(real) or self.written_filler

    def epoch(self, mix: Mix) -> list[Example]:
        rng, count = self.rng, len(self.written)
        contrasts: dict[Callable[[], Example], int] = {
            self._negated: 3,
            self._hedged: 1,
            self._overturned_by_addendum: 2,
            self._with_nodes: 6,
            self._two_cancers: 1,
            self._reassuring: 2,
            self._real_benign: 3,
            self._unreadable: 2,
            lambda: rng.choice(self.flagged): 4,
        }
        everyday = [
            *self.written,
            *(self.icdo.draw(rng, int(count * mix.icdo)) if self.icdo else ()),
            *(make() for make in rng.choices(list(contrasts), list(contrasts.values()), k=int(count * mix.contrasts))),
        ]
        real = [self._varied_real(report) for report in rng.sample(self.real, int(len(self.real) * mix.real))]
        real += [self.real_spread.spliced() for _ in range(int(len(self.real) * mix.real))]
        return [roughened(example, rng) for example in (*map(self._in_context, everyday), *real)]

    def _in_context(self, report: Example) -> Example:
        """Adds what must not change the answer: a history, benign parts, a letterhead, a gross description."""
        rng = self.rng
        if GROUP in report.labels:
            # A history could tell the origin of a metastasis, and so change its group.
            if rng.random() < 0.16 and report.labels[GROUP] != "OTHER":
                report = self._with_history(report)
            if rng.random() < 0.12:
                other = rng.choice(self.benign if rng.random() < 0.7 else self.real_benign).keeping_marks()
                first, second = rng.sample([report, other], 2)
                report = Example.joined([first, self._phrase("part"), second], report.labels)
        if rng.random() < 0.2:
            passages = [self._filler() for _ in range(rng.choice((1, 1, 1, 1, 2, 2, 3, 8)))]
            passages.insert(rng.randint(0, len(passages)), report)
            report = Example.joined(passages, report.labels)
        if report.labels.get(SPREADING) == "negative" and report.marked_span(SPREAD).stop == 0:
            # With no word on spread, the diagnosis itself is the evidence that there is none.
            report = replace(report, marks=bytes(m | (m >> DIAGNOSIS & 1) << SPREAD for m in report.marks))
        return report

    def _with_history(self, report: Example) -> Example:
        past = self.rng.choice(self.cancers)
        spans = (past.marked_span(DIAGNOSIS), past.marked_span(SPREAD))
        told = past.text if len(past.words) < 25 else " ".join(dict.fromkeys(past[span].text for span in spans))
        if self.rng.random() < 0.2:
            return Example.joined([report, self._phrase("history_afterwards", told)], report.labels)
        history = self._phrase("history", told.rstrip(" .") + ".")
        return Example.joined([history, self._phrase("diagnosis_heading"), report], report.labels)

    def _negated(self) -> Example:
        return labelled(self._reworded(self.rng.choice(self.sign_outs), "negation"), "NONE")

    def _hedged(self) -> Example:
        report = self.rng.choice(self.sign_outs)
        return labelled(self._reworded(report, "hedge"), report.labels[GROUP], flag="hedged")

    def _reworded(self, report: Example, kind: str) -> str:
        span = report.marked_span(DIAGNOSIS)
        return f"{report[: span.start].text} [[{phrase(self.rng, kind, report[span].text.rstrip('.,;'))}]]."

    def _overturned_by_addendum(self) -> Example:
        cancer = self.rng.choice(self.sign_outs)
        if self.rng.random() < 0.5:
            first = labelled(self._reworded(cancer, self.rng.choice(("negation", "hedge"))), "NONE")
            cancer = cancer[cancer.marked_span(DIAGNOSIS).start :]
        else:
            first, cancer = self.rng.choice(self.benign), self.rng.choice(self.cancers)
        return Example.joined([first.keeping_marks(), self._phrase("addendum_heading"), cancer], cancer.labels)

    def _with_nodes(self) -> Example:
        return self._adding_nodes(self.rng.choice(self.cancers), at_end=True)

    def _adding_nodes(self, report: Example, at_end: bool) -> Example:
        if report.labels[GROUP] in NEVER_METASTATIC:
            return report
        rng, labels = self.rng, dict(report.labels)
        if rng.random() < 0.5:
            if labels.get(SPREADING) != "positive":
                report = report.keeping_marks(DIAGNOSIS, CAUTION)
            nodes = labelled("{{" + phrase(rng, "nodes_positive") + " }}", "NONE")
            labels[SPREADING] = "positive"
        else:
            nodes = self._phrase("nodes_negative")
        if at_end:
            heading = self._phrase(rng.choice(("addendum_heading", "part")))
            return Example.joined([report, heading, nodes], labels)
        cut = rng.choice([0] + [at + 1 for at, word in enumerate(report.words) if word.endswith(".")])
        return Example.joined([report[:cut], nodes, report[cut:]], labels)

    def _two_cancers(self) -> Example:
        first, second = self.rng.sample(self.cancers, 2)
        labels = {SPREADING: max(first.labels[SPREADING], second.labels[SPREADING]), FLAG: "two_cancers"}
        if first.labels[GROUP] == second.labels[GROUP]:
            labels |= {GROUP: first.labels[GROUP], FLAG: CLEAR}
        return Example.joined([first, self._phrase("part"), second], labels)

    def _reassuring(self) -> Example:
        kind, group = ("benign_in_cns", "CNS") if self.rng.random() < 0.6 else ("benign_not_reportable", "NONE")
        return labelled(phrase(self.rng, kind), group)

    def _real_benign(self) -> Example:
        return self.rng.choice(self.real_benign)

    def _unreadable(self) -> Example:
        if self.rng.random() < 0.4:
            return replace(self._filler(), labels={FLAG: "no_diagnosis"})
        return Example.unmarked(garbled_text(self.rng.choice(self.written), self.rng), {FLAG: "garbled"})

    def _varied_real(self, report: Example) -> Example:
        rng = self.rng
        if rng.random() < 0.1:
            return self._adding_nodes(report, at_end=rng.random() < 0.3)
        if rng.random() < 0.15 and len(report.words) > 200:
            # Without a piece, the report still shows its organ, but may have lost its one positive node.
            start = rng.randrange(60, len(report.words))
            labels = {task: label for task, label in report.labels.items() if task != SPREADING}
            return Example.joined([report[:start], report[start + rng.randrange(len(report.words)) :]], labels)
        return self.real_spread.varied(report)

    def _phrase(self, kind: str, about: str = "") -> Example:
        return Example.unmarked(phrase(self.rng, kind, about))

    def _filler(self) -> Example:
        return Example.unmarked(self.rng.choice(self.rng.choice((self.real_filler, self.written_filler))))


def _is_plain_sign_out(report: Example) -> bool:
    """A specimen and then a named cancer, with nothing before it that would contradict a negation."""
    span = report.marked_span(DIAGNOSIS)
    diagnosis = report[span].text.lower()
    return (
        report.labels[SPREADING] == "negative"
        and 0 < span.start <= 10
        and span.stop - span.start <= 7
        and report.words[span.start - 1].endswith((":", "-"))
        and any(ending in diagnosis for ending in ("oma", "emia"))
        and not any(word in diagnosis for word in (" is ", "positive", "consistent", "with ", "involve", " no "))
    )
