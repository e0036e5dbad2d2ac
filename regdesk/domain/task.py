"""What a model is asked about each report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

UNDETERMINED = "undetermined"  # Only a person gives this answer.
_LISTED = 40
TaskSignature = dict[str, list[str | None]]


@dataclass(frozen=True)
class Task:
    name: str
    title: str
    classes: Mapping[str, str]  # Code to description, in the order of the model's outputs.
    nothing_found: str | None = None

    @property
    def choices(self) -> Mapping[str, str]:
        """What a person may answer."""
        return {**self.classes, UNDETERMINED: "The report does not say"}

    @property
    def listing(self) -> str:
        """The choices, for a message."""
        return ", ".join(list(self.choices)[:_LISTED]) + ", ..." * (len(self.choices) > _LISTED)

    def code_for(self, typed: str) -> str | None:
        """From a code or its description, in any letter case."""
        wanted, choices = typed.strip().casefold(), self.choices
        if not wanted or typed in choices:
            return typed if wanted else None
        by_code = next((code for code in choices if code.casefold() == wanted), None)
        return by_code or next((code for code, title in choices.items() if title.casefold() == wanted), None)

    def describe(self, code: str) -> str:
        """A decision may name a class that only an earlier model had."""
        return self.choices.get(code) or code

    def is_finding(self, code: str) -> bool:
        return code not in ("", UNDETERMINED, self.nothing_found)


def task_signature(tasks: Sequence[Task]) -> TaskSignature:
    """Equal for two lists of tasks whose stored scores mean the same. Their wording does not count."""
    return {task.name: [task.nothing_found, *task.classes] for task in tasks}


TUMOR_GROUP = Task(
    "tumor_group",
    "Tumor group",
    {
        "GU": "Genitourinary",
        "GI": "Gastrointestinal",
        "BR": "Breast",
        "LU": "Lung",
        "ME": "Melanoma",
        "GY": "Gynecological",
        "LY": "Lymphoma",
        "HN": "Head and neck",
        "LK": "Leukemia",
        "SA": "Sarcoma",
        "NE": "Neuroendocrine",
        "SK": "Other skin cancer",
        "CNS": "Brain and CNS",
        "OTHER": "Other or unknown primary",
        "NONE": "No cancer diagnosed",
    },
    nothing_found="NONE",
)
METASTASIS = Task(
    "metastasis",
    "Metastasis",
    {"negative": "No metastasis diagnosed", "positive": "Metastasis diagnosed"},
    nothing_found="negative",
)
