"""Reads a task's labels as people write them."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.registry.tumor import Tumor, parse_morphology, parse_site
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, UNDETERMINED, Task

MOST_CLASSES = 500
LONGEST_NAME = 80
_BLANK = re.compile(r"[-?. ]*|n/a|null|nan|#[a-z/0]+[!?]?", re.I)
_NO_GROUP = ("na", "unk", "unknown", "not known", "missing")
_METASTASIS = {
    **dict.fromkeys(("1", "y", "yes", "true", "pos", "+", "present"), "positive"),
    **dict.fromkeys(("0", "n", "no", "false", "neg", "-", "none", "absent"), "negative"),
    **dict.fromkeys(("8", "9", "unknown"), UNDETERMINED),
}
# Columns of the results, and the screen.
_TAKEN = (
    "collected", "decided_at", "decided_by", "earlier_text", "first_collected", "first_metastasis", "flags", "lab",
    "last_collected", "model", "model_version", "note", "notes", "patient_id", "possible_second_primary", "reason",
    "report_id", "reports", "reviewer", "screen", "source", "text", "birth_date", "labs", "other_ids", "patient_name",
    "report_entry",
)  # fmt: skip
_TASK_COLUMNS = ("", "_suggested", "_confidence", "_status", "_reason", "_evidence", "_reports")
_SITE, _SUBSITE, _HISTOLOGY = "site", ("subsite", "primary_site", "topography"), ("histology", "morphology")


@lru_cache(maxsize=4096)  # It is asked about every header of every tumor.
def task_name(typed: str) -> str:
    """A typed name in the form that heads a column of the results: "Tumour group" gives "tumor_group"."""
    return re.sub(r"[\W_]+", "_", typed.casefold()).strip("_").replace("tumour", "tumor")


def task_named(typed: str, known: Sequence[Task]) -> Task:
    """One of the known tasks, or a new one with no classes yet."""
    name = task_name(typed)
    if same := next((task for task in known if task.name == name), None):
        return same
    if not name or len(name) > LONGEST_NAME or name in _TAKEN:
        raise UserError(TrainingProblem.BAD_TASK_NAME(name=typed[:LONGEST_NAME]))
    for task in known:
        if shared := {name + end for end in _TASK_COLUMNS} & {task.name + end for end in _TASK_COLUMNS}:
            raise UserError(
                TrainingProblem.TASK_COLUMNS_CLASH(name=typed[:LONGEST_NAME], task=task.name, column=min(shared))
            )
    return Task(name, name.replace("_", " ").capitalize(), {})


def tumor_label(tumor: Tumor, task: str) -> str:
    if task == TUMOR_GROUP.name:
        return tumor.group
    own = next((value for header, value in tumor.extra.items() if task_name(header) == task), "")
    return own or (tumor.site if task in (_SITE, *_SUBSITE) else tumor.morphology if task in _HISTOLOGY else "")


class LabelReader:
    """Gives one code for all spellings of a label, and "" for a blank."""

    def __init__(self, task: Task, cells: Iterable[str] = ()) -> None:
        self._task = task
        self._codes: dict[str, str] = dict.fromkeys(_NO_GROUP, "") if task.name == TUMOR_GROUP.name else {}
        self._spellings: dict[str, str] = {}
        self.new_classes: dict[str, str] = {}
        self._has_signs = any(cell.strip() == "+" for cell in cells)  # Then a dash is an answer, and not a blank.

    def __call__(self, cell: str) -> str:
        written = " ".join(cell.split())
        if written.casefold() not in self._codes:
            blank = _BLANK.fullmatch(written) and not (self._has_signs and written == "-")
            self._codes[written.casefold()] = "" if blank else self._code(written)
        return self._codes[written.casefold()]

    def _code(self, written: str) -> str:
        task, plain = self._task, self._in_standard_form(written)
        if known := task.code_for(plain):
            return known
        # A label is never quoted here: the wrong column may hold ids or report text.
        if task.name == METASTASIS.name:
            raise UserError(TrainingProblem.BAD_METASTASIS_LABEL())
        if len(plain) > LONGEST_NAME or (plain not in self.new_classes and len(self.new_classes) == MOST_CLASSES):
            raise UserError(TrainingProblem.NOT_LABELS(column=task.name, classes=MOST_CLASSES, characters=LONGEST_NAME))
        code = self._spellings.setdefault(plain.lstrip("0") if plain.isdecimal() else plain.casefold(), plain)
        self.new_classes[code] = code
        return code

    def _in_standard_form(self, written: str) -> str:
        name, plain = self._task.name, re.sub(r"^(\d+)\.0$", r"\1", written)
        if name == METASTASIS.name:
            return _METASTASIS.get(plain.casefold(), plain)
        if name in (_SITE, *_SUBSITE) and len(plain) > 2 and (site := parse_site(written)):  # A bare 50 is unclear.
            return site[:3] if name == _SITE else f"{site[:3]}.{site[3]}"
        if name in _HISTOLOGY and (morphology := parse_morphology(written)):
            return str(morphology[0])
        return plain
