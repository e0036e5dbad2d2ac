"""One model's or method's answers on labelled reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from regdesk.domain.cohort import LabeledReport
from regdesk.domain.prediction import Prediction
from regdesk.domain.task import Task


@dataclass(frozen=True, slots=True)
class LabeledPrediction:
    label: str  # It may be "undetermined", or a class that the model lacks.
    prediction: Prediction  # It may have no scores, and may suggest something that is not a class.
    patient_id: str = ""
    cancer_type: str = ""
    lab: str = ""
    fold: int = 0

    @classmethod
    def of(cls, case: LabeledReport, said: Prediction) -> Self:
        return cls(case.label, said, case.patient_id, case.cancer_type, case.lab)


@dataclass(frozen=True)
class ModelPredictions:
    name: str
    predictions: Sequence[LabeledPrediction]
    note: str = ""


def labelled_pairs(predictions: Sequence[LabeledPrediction]) -> list[tuple[str, Prediction]]:
    return [(each.label, each.prediction) for each in predictions]


def class_title(task: Task, code: str) -> str:
    title = task.classes.get(code, code)
    return code if title.casefold() == code.casefold() else f"{title} ({code})"
