"""A model's predictions beside the known labels, which is what every table of an evaluation is made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from regdesk.domain.prediction import Prediction
from regdesk.domain.registry.cohort import LabeledReport

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, slots=True)
class LabeledPrediction:
    """One report's true label and a model's prediction for it, with the groups that figures are broken down by."""

    label: str  # It may be "undetermined", or a class that the model lacks.
    prediction: Prediction  # It may have no scores, and may suggest something that is not a class.
    patient_id: str = ""
    cancer_type: str = ""
    lab: str = ""
    fold: int = 0  # In cross-validation, the fold that held the report out.

    @classmethod
    def of(cls, report: LabeledReport, prediction: Prediction) -> Self:
        return cls(report.label, prediction, report.patient_id, report.cancer_type, report.lab)


@dataclass(frozen=True)
class ModelPredictions:
    """The predictions of one model, or of one training method, under the name that tables show."""

    name: str
    predictions: Sequence[LabeledPrediction]
    note: str = ""  # Sentences to show with its figures.


def labeled_pairs(predictions: Sequence[LabeledPrediction]) -> list[tuple[str, Prediction]]:
    """Each as (label, prediction)."""
    return [(each.label, each.prediction) for each in predictions]


def to_frame(predictions: Sequence[LabeledPrediction]) -> "DataFrame":
    """A row for each prediction, indexed by its position.

    The columns are label, suggested, confidence, auto_coded, cancer_type and lab.
    """
    import pandas  # Here, so that start-up and commands that evaluate nothing do without it.

    return pandas.DataFrame(
        {
            "label": [each.label for each in predictions],
            "suggested": [each.prediction.suggested for each in predictions],
            "confidence": [each.prediction.confidence for each in predictions],
            "auto_coded": [bool(each.prediction.answer) for each in predictions],
            "cancer_type": [each.cancer_type for each in predictions],
            "lab": [each.lab for each in predictions],
        }
    )
