"""What a blind random sample shows about the accuracy of auto-coded answers."""

from bisect import bisect_left
from dataclasses import dataclass

from regdesk.evaluation.thresholds import shows_accuracy

STANDARD = 0.97  # What the US SEER registries ask of auto-coding.
UNMEASURED = (
    "Accuracy on this registry's reports is unmeasured. Draw an audit sample on the Quality page to measure it."
)
_FARTHEST = 1_000_000


@dataclass(frozen=True)
class Audit:
    checked: int = 0
    errors: int = 0

    @property
    def accuracy(self) -> float:
        return 1 - self.errors / self.checked

    @property
    def lower_bound(self) -> float:
        """Exact, one-sided, at 95%; rounded down to a tenth of a percent."""
        shares = range(1, 1000)
        return bisect_left(shares, True, key=lambda n: not shows_accuracy(self.checked, self.errors, n / 1000)) / 1000

    @property
    def more_needed(self) -> int:
        """Reports still to check to show the standard, if all of them are right."""
        return bisect_left(
            range(_FARTHEST), True, key=lambda n: shows_accuracy(self.checked + n, self.errors, STANDARD)
        )

    def in_words(self) -> str:
        if not self.checked:
            return UNMEASURED
        measured = (
            f"{self.checked - self.errors:,} of {self.checked:,} audited answers were right ({self.accuracy:.1%})"
        )
        return f"{measured}: at least {self.lower_bound:.1%}, with 95% confidence."
