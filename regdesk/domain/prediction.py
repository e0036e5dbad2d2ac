"""What a model says about one report or one patient, for one task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self


class Status(StrEnum):
    AUTO = "auto"
    REVIEW = "review"
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"


@dataclass(frozen=True, slots=True)
class Prediction:
    suggested: str
    confidence: float
    reason: str = ""  # Why a person must look; empty when the model is sure.
    evidence: str = ""
    evidence_start: int = 0  # In the report's text, in code points.
    scores: Sequence[float] = ()  # Calibrated logits, in the order of the task's classes.
    attention: float = 0.0  # Before the softmax over a patient's reports.

    @property
    def status(self) -> Status:
        return Status.REVIEW if self.reason else Status.AUTO

    @property
    def answer(self) -> str:
        """Empty while it waits for review, so that no guess passes for a code."""
        return "" if self.reason else self.suggested

    def deferred(self, reason: str) -> Self:
        return replace(self, reason=reason)
