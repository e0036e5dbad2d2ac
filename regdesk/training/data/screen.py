"""The screen: an extra task that spots reports which need a person, however confident the other tasks are."""

from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task

CLEAR = "clear"  # The screen's class for a report that it has no objection to.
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
# A text in one of these classes has no right answer for any other task.
UNREADABLE_CLASSES = ("no_diagnosis", "not_pathology", "other_language", "garbled")
# For each of the screen's objections, the tasks that it sends for review.
DEFERRED_TASKS = {
    code: [TUMOR_GROUP.name] if code in ("borderline", "two_cancers") else [TUMOR_GROUP.name, METASTASIS.name]
    for code in SCREEN.classes
    if code != CLEAR
}
# Pairs of answers that cannot both hold. A report with no cancer, a lymphoma or a leukemia diagnoses no metastasis.
CONFLICTS = [{TUMOR_GROUP.name: group, METASTASIS.name: "positive"} for group in ("NONE", "LY", "LK")]
