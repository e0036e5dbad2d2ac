"""What the starter sends for review however sure it is."""

from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task

CLEAR = "clear"
SCREEN = Task(
    "screen",
    "Screen",
    {
        CLEAR: "",
        "hedged": "The pathologist leaves open whether this is cancer",
        "borderline": "High-grade dysplasia or a borderline tumor: registries' rules differ",
        "two_cancers": "The report seems to diagnose two different cancers",
        "uncertain_spread": "The pathologist leaves open whether this is a metastasis",
        "no_diagnosis": "The text seems to hold no diagnosis",
        "not_pathology": "This does not look like a pathology report",
        "other_language": "The report does not seem to be in English",
        "garbled": "The text is too garbled to read",
    },
    nothing_found=CLEAR,
)
UNREADABLE = ("no_diagnosis", "not_pathology", "other_language", "garbled")
DEFERS = {
    code: [TUMOR_GROUP.name] if code in ("borderline", "two_cancers") else [TUMOR_GROUP.name, METASTASIS.name]
    for code in SCREEN.classes
    if code != CLEAR
}
# By definition, a report with no cancer, a lymphoma or a leukemia diagnoses no metastasis.
CONFLICTS = [{TUMOR_GROUP.name: group, METASTASIS.name: "positive"} for group in ("NONE", "LY", "LK")]
