"""All that thresholds need to know of an answer, as one small number, so that an index of them is quick to read."""

from typing import Any

from sqlalchemy import ColumnElement, Integer, case, type_coerce

from regdesk.domain.result import Answer, Status

# Each threshold on offer, and what it asks of "nothing found". Workspaces store them, so a change needs a migration.
_CUTS = (
    0.9995,
    0.999,
    0.998,
    0.9975,
    0.995,
    0.99,
    0.985,
    0.98,
    0.975,
    0.97,
    0.965,
    0.96,
    0.95,
    0.93,
    0.925,
    0.9,
    0.85,
    0.8,
    0.7,
)
DEFERRED, MOVABLE = 1, 2  # Its two lowest bits: by the model, and by a threshold.


def of_answer(answer: Answer) -> int:
    said = answer.prediction
    band = next(
        (band for band, cut in enumerate(_CUTS) if said.confidence >= cut and not said.forced_review), len(_CUTS)
    )
    movable = not (answer.hold or answer.decision) and bool(said.reason or answer.status is Status.AUTO)
    return band * 4 + DEFERRED * bool(said.reason) + MOVABLE * movable


def in_sql(said: Any, reason: ColumnElement[str], movable: ColumnElement[bool]) -> ColumnElement[int]:
    """`said` has the columns of the confidence, and of whether the reason is firm."""
    bands = ((said.confidence >= cut, band * 4) for band, cut in enumerate(_CUTS))
    band = case((said.forced_review, len(_CUTS) * 4), *bands, else_=len(_CUTS) * 4)
    return type_coerce(band + case((reason != "", DEFERRED), else_=0) + case((movable, MOVABLE), else_=0), Integer)


def reaches(footing: int, confidence: float) -> bool:
    """Whether a threshold that asks for this confidence, which must be one on offer, lets the answer through."""
    return footing // 4 <= _CUTS.index(round(confidence, 4))
