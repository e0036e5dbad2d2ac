"""What a model is asked about each report."""

from collections.abc import Mapping
from dataclasses import dataclass

UNDETERMINED = "undetermined"  # Only a person gives this answer.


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

    def code_for(self, typed: str) -> str | None:
        """From a code or its description, in any letter case."""
        wanted = typed.strip().casefold()
        return next(
            (code for code, title in self.choices.items() if wanted in (code.casefold(), title.casefold())), None
        )

    def is_finding(self, code: str) -> bool:
        return code in self.classes and code != self.nothing_found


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
