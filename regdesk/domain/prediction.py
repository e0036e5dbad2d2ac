"""What a model says about one report, for one task."""

from collections.abc import Sequence
from dataclasses import dataclass

UNSURE = "Not sure enough to code alone"


@dataclass(frozen=True, slots=True)
class Prediction:
    suggested: str
    confidence: float
    reason: str = ""  # Why a person must look; empty when the model is sure.
    firm: bool = False  # The reason is not low confidence, so no threshold lifts it.
    evidence: str = ""
    evidence_start: int = 0  # In the report's text, in code points.
    scores: Sequence[float] = ()  # Calibrated logits, in the order of the task's classes; none for an empty report.
    attention: float = 0.0  # Before the softmax over a patient's reports.

    @property
    def answer(self) -> str:
        return "" if self.reason else self.suggested


def stricter(threshold: float) -> float:
    """The least that "nothing found" needs, where a finding needs `threshold`: half the doubt."""
    return (1 + threshold) / 2
