"""How well a model's predictions match known labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from regdesk.domain.prediction import Prediction
from regdesk.domain.task import UNDETERMINED, Task


@dataclass(frozen=True)
class Scores:
    """A share is None where there is nothing to take it of."""

    reports: int
    accuracy: float | None  # Of the suggestions, leaving out undetermined reports.
    auto: float | None
    auto_accuracy: float | None  # An undetermined report that is auto-coded is an error.
    missed: float | None  # Findings auto-coded as "nothing found", which no person will see.


def score(task: Task, labelled: Sequence[tuple[str, Prediction]]) -> Scores:
    decidable = [(label, prediction) for label, prediction in labelled if label != UNDETERMINED]
    return Scores(
        reports=len(labelled),
        accuracy=_share([label == prediction.suggested for label, prediction in decidable]),
        auto=_share([bool(prediction.answer) for _, prediction in labelled]),
        auto_accuracy=_share([label == prediction.answer for label, prediction in labelled if prediction.answer]),
        missed=_share([said.answer == task.nothing_found for label, said in decidable if label != task.nothing_found]),
    )


def score_by_class(task: Task, labelled: Sequence[tuple[str, Prediction]]) -> dict[str, Scores]:
    """By true class, for the classes that occur."""
    present = Counter(label for label, _ in labelled)
    return {code: score(task, [pair for pair in labelled if pair[0] == code]) for code in task.classes if present[code]}


def macro_f1(pairs: Iterable[tuple[str, str]]) -> float:
    """From (label, suggestion): the mean F1 of the classes that occur as labels, leaving out undetermined reports."""
    decidable = [(label, said) for label, said in pairs if label != UNDETERMINED]
    true, suggested = Counter(label for label, _ in decidable), Counter(said for _, said in decidable)
    right = Counter(label for label, said in decidable if label == said)
    return sum(2 * right[code] / (true[code] + suggested[code]) for code in true) / max(len(true), 1)


def _share(hits: Sequence[bool]) -> float | None:
    return round(sum(hits) / len(hits), 4) if hits else None
