"""What a blind random sample shows about the accuracy of auto-coded answers."""

from bisect import bisect_left
from dataclasses import dataclass

from regdesk.evaluation.thresholds import shows_accuracy

STANDARD = 0.97  # What the US SEER registries ask of auto-coding.
UNMEASURED = (
    "Accuracy on this registry's reports is unmeasured. Draw an audit sample on the Quality page to measure it."
)
_LARGEST_SAMPLE = 1_000_000


@dataclass(frozen=True)
class Audit:
    """How many auto-coded answers a person checked, and how many of them were wrong."""

    checked: int = 0
    errors: int = 0

    @property
    def accuracy(self) -> float:
        return 1 - self.errors / self.checked

    @property
    def lower_bound(self) -> float:
        """The exact, one-sided 95% lower bound on the accuracy, rounded down to a tenth of a percent."""

        def is_too_high(thousandths: int) -> bool:
            return not shows_accuracy(self.checked, self.errors, thousandths / 1000)

        return bisect_left(range(1, 1000), True, key=is_too_high) / 1000

    @property
    def more_needed(self) -> int:
        """How many more answers must be checked to show the STANDARD, if all of them turn out right."""

        def is_enough(more: int) -> bool:
            return shows_accuracy(self.checked + more, self.errors, STANDARD)

        return bisect_left(range(_LARGEST_SAMPLE), True, key=is_enough)

    def in_words(self) -> str:
        """The accuracy and its lower bound, as a sentence for a registrar."""
        if not self.checked:
            return UNMEASURED
        measured = (
            f"{self.checked - self.errors:,} of {self.checked:,} audited answers were right ({self.accuracy:.1%})"
        )
        return f"{measured}: at least {self.lower_bound:.1%}, with 95% confidence."
