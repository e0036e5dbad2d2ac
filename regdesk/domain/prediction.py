"""What a model says about one report, for one task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from regdesk.domain.messages import Message, Reason
from regdesk.domain.task import Task


@dataclass(frozen=True, slots=True)
class Prediction:
    suggested: str
    confidence: float
    reason: Message | None = None  # Why a person must look; None when the model is sure.
    forced_review: bool = False  # The reason is not low confidence, so no threshold lifts it.
    evidence: str = ""
    evidence_start: int = 0  # In the report's text, in code points.
    scores: Sequence[float] = ()  # Calibrated logits, in the order of the task's classes; none for an empty report.
    attention: float = 0.0  # Before the softmax over a patient's reports.

    @property
    def answer(self) -> str:
        return "" if self.reason else self.suggested

    def with_threshold(self, task: Task, threshold: float | None) -> Self:
        """With a registry's own threshold, if it has one, in place of the model's."""
        if threshold is None or self.forced_review:
            return self
        sure = self.confidence >= needed_confidence(task, self.suggested, threshold)
        return replace(self, reason=None if sure else self.reason or Reason.UNSURE())


def needed_confidence(task: Task, code: str, threshold: float) -> float:
    """Nobody looks again at "nothing found", so it is allowed half the doubt of a finding."""
    return (1 + threshold) / 2 if code == task.nothing_found else threshold
