"""The held-out reports that methods and settings are chosen on, and the score that chooses."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from regdesk.domain.wording import counted


@dataclass(frozen=True)
class ValidationSet:
    """Held-out texts with their targets.

    Attributes:
        texts: The local reports, followed by any written ones.
        targets: The allowed classes of each text: Boolean, of shape (texts, classes).
        local_count: How many of the texts are local.
        has_report_labels: False if the local targets are proxy labels, made from patients' codes.
    """

    texts: Sequence[str]
    targets: Tensor
    local_count: int
    has_report_labels: bool

    @property
    def description(self) -> str:
        """A noun phrase for the evaluation report."""
        written_count = len(self.texts) - self.local_count
        if self.has_report_labels:
            written = f" and {written_count:,} model-written ones" if written_count else ""
            return f"{counted(self.local_count, 'labelled report')} of held-out patients{written}"
        return (
            f"{counted(self.local_count, 'report')} that best match held-out patients' codes, and "
            f"{written_count:,} model-written ones, since too few of your reports have labels"
        )

    def score(self, logits: Tensor) -> float:
        """The mean of `expected_macro_f1` on the local and on the written texts, from `logits` (texts, classes)."""
        parts = (slice(self.local_count), slice(self.local_count, None))
        scores = [expected_macro_f1(logits[part], self.targets[part]) for part in parts if self.targets[part].any()]
        return sum(scores) / max(len(scores), 1)


def expected_macro_f1(logits: Tensor, targets: Tensor) -> float:
    """Macro-F1 over the classes that occur, counting each prediction by its probability.

    The usual F1, of the best guesses, would tie too often on a few hundred reports. Both tensors have shape
    (reports, classes). Unlabelled reports are ignored, and the score is 0 if there are no others.
    """
    is_labeled = targets.any(1)
    if not is_labeled.any():
        return 0.0
    probabilities = logits.softmax(1)
    # Where several classes may be right, the likeliest of them counts as the label.
    truth = torch.nn.functional.one_hot(probabilities.masked_fill(~targets, -1).argmax(1), probabilities.shape[1])
    probabilities, truth = probabilities[is_labeled], truth[is_labeled]
    f1_by_class = 2 * (probabilities * truth).sum(0) / (probabilities + truth).sum(0)
    return float(f1_by_class[truth.any(0).bool()].mean())
