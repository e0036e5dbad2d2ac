"""The held-out reports that settings are chosen on."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from regdesk.domain.cohort import LabeledReport
from regdesk.domain.wording import counted
from regdesk.services.training.splits import Labelled, Patients
from regdesk.training.local.syllabus import Syllabus
from regdesk.training.local.tracing import Trace

FEWEST_LABELS = 30  # In each half of the held-out patients.


def stand_ins(cases: Sequence[LabeledReport], syllabus: Syllabus, patients: Patients, traced: Trace) -> Labelled:
    """Each code goes to its patient's most relevant report."""
    best = (
        (traced.best(patient, code), code) for patient in patients for code in syllabus.known(cases[patient[0]].codes)
    )
    return [(at, code) for at, code in best if at is not None]


@dataclass(frozen=True)
class Yardstick:
    texts: Sequence[str]  # The local reports, then any written ones.
    allowed: Tensor
    local: int
    labelled: bool = True  # Else the local ones are stand-ins.

    @property
    def in_words(self) -> str:
        if self.labelled:
            written = f" and {len(self.texts) - self.local:,} model-written ones" * (len(self.texts) > self.local)
            return f"{counted(self.local, 'labelled report')} of held-out patients{written}"
        return (
            f"{counted(self.local, 'report')} that best match held-out patients' codes, and "
            f"{len(self.texts) - self.local:,} model-written ones, since too few of your reports have labels"
        )

    def score(self, logits: Tensor) -> float:
        """Macro-F1 of the chances, not of the best guesses: a few hundred reports would tie too often on those."""
        parts = zip(logits.softmax(1).tensor_split([self.local]), self.allowed.tensor_split([self.local]), strict=True)
        scores = [_expected_macro_f1(chances, allowed) for chances, allowed in parts if allowed.any()]
        return sum(scores) / max(len(scores), 1)


def _expected_macro_f1(chances: Tensor, allowed: Tensor) -> float:
    # Where several classes may be right, the likeliest of them counts as the label.
    truth = torch.nn.functional.one_hot(chances.masked_fill(~allowed, -1).argmax(1), chances.shape[1])
    chances, truth = chances[allowed.any(1)], truth[allowed.any(1)]
    present = truth.any(0).bool()
    return float((2 * (chances * truth).sum(0) / (chances + truth).sum(0))[present].mean())
