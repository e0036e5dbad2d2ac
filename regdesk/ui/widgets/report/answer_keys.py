"""The keys that decide a report under Review."""

from regdesk.domain.task import METASTASIS, TUMOR_GROUP, UNDETERMINED, Task

# By task and code. The letters are fixed, so that they can be learned, and work in an audit, which has no suggestions.
LETTER_KEYS = {
    TUMOR_GROUP.name: dict(zip(TUMOR_GROUP.choices, "UIBLMGYHKSEDCONQ", strict=True)),
    METASTASIS.name: {"negative": "X", "positive": "P", UNDETERMINED: "W"},
}
# Each task that lacks letters takes the next pair: a key that searches its classes, and the digits of its suggestions.
SPARE_KEYS = (("F3", "123"), ("F4", "456"), ("F5", "789"), ("F6", ""), ("F7", ""), ("F8", ""))
ALL_KEYS = [
    *(letter for letters in LETTER_KEYS.values() for letter in letters.values()),
    *(key for search_key, digits in SPARE_KEYS for key in (search_key, *digits)),
]
NO_KEYS = ("", "")


def has_letters(task: Task) -> bool:
    """Whether every answer of the task has a letter key."""
    return task.choices.keys() <= LETTER_KEYS.get(task.name, {}).keys()
