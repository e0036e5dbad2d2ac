"""Settles a task's classes, and how the starter's written reports bear on them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from regdesk.domain.cohort import Cohort, LabeledReport
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, UNDETERMINED, Task
from regdesk.domain.wording import counted
from regdesk.services.training.splits import FEWEST_IN_A_CLASS, classes_of, patients

NONE, UNLISTED = "NONE", "UNLISTED"
_FEWEST_FOR_A_CLASS = 3  # Patients. Fewer is as likely a typing slip as a class.
# The share of a class's patients in whom the starter must find one other group, for the registry to mean it.
_REGROUPED_INTO_NEW, _REGROUPED_INTO_KNOWN = 0.1, 0.3
_Seen = Mapping[str, Counter[str]]  # For each of the registry's classes, what the starter found in its patients.


@dataclass(frozen=True)
class Syllabus:
    task: Task
    source: str  # The written reports' label that `meanings` translates.
    meanings: Mapping[str, Sequence[str]]  # That label, to the classes that may then be right.
    never_auto: Sequence[str] = ()
    replaced: Sequence[str] = ()  # The starter's groups that the registry's own have taken over.
    notes: Sequence[str] = ()
    kinds_of_cancer: bool = False  # As sites and histologies are, and sides and margins are not.

    @property
    def as_the_starter(self) -> bool:
        """Whether the task means just what it means to the starter."""
        return all(list(self.meanings.get(code, ())) == [code] for code in self.task.classes)

    def known(self, codes: Sequence[str]) -> list[str]:
        """A class too rare to learn is unlisted, or where a task has no such class, left out."""
        classes = self.task.classes
        learnable = (code if code in classes else UNLISTED for code in codes if code not in ("", UNDETERMINED))
        return [code for code in dict.fromkeys(learnable) if code in classes]


def syllabus_for(cohort: Cohort, groups: Sequence[str]) -> Syllabus:
    """`groups` is the starter's tumor group for each case, or "" where it is unsure."""
    if cohort.task.name == METASTASIS.name:
        return Syllabus(METASTASIS, METASTASIS.name, {code: [code] for code in METASTASIS.classes})
    sizes = Counter(code for patient in patients(cohort.reports) for code in classes_of(cohort.reports, patient))
    # A new tumor group competes with the starter's, so it needs more patients than a class of a new task.
    fewest = FEWEST_IN_A_CLASS if cohort.task.name == TUMOR_GROUP.name else _FEWEST_FOR_A_CLASS
    learnable = {code: cohort.task.classes[code] for code in sorted(sizes) if sizes[code] >= fewest}
    seen = _seen(cohort, groups)
    if cohort.task.name == TUMOR_GROUP.name:
        syllabus = _tumor_groups(cohort.reports, learnable, sizes, seen)
    else:
        syllabus = _new_task(cohort.task, learnable, seen)
    if rare := len(sizes.keys() - syllabus.task.classes.keys()):
        note = f"Too rare to learn, with under {fewest} patients each: {counted(rare, 'label')}."
        return replace(syllabus, notes=[*syllabus.notes, note])
    return syllabus


def _seen(cohort: Cohort, groups: Sequence[str]) -> _Seen:
    cases = cohort.reports
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for patient in patients(cases):
        found, codes = {groups[at] for at in patient} - {"", NONE}, cases[patient[0]].codes
        if len(found) == len(codes) == 1:
            seen[codes[0]][found.pop()] += 1
        for at in patient:
            if cases[at].label and groups[at]:
                seen[cases[at].label][groups[at]] += 1
    return seen


def _tumor_groups(
    cases: Sequence[LabeledReport], learnable: Mapping[str, str], sizes: Counter[str], seen: _Seen
) -> Syllabus:
    """Every one of the starter's groups stays, so that none is forgotten for want of local patients."""
    meanings = {group: [group] for group in TUMOR_GROUP.classes}
    for code in learnable:
        is_new = code not in TUMOR_GROUP.classes
        share, fewest = (_REGROUPED_INTO_NEW, 1) if is_new else (_REGROUPED_INTO_KNOWN, FEWEST_IN_A_CLASS)
        for group, count in seen[code].items():
            if NONE not in (group, code) and group != code and count >= max(fewest, share * seen[code].total()):
                meanings[group].append(code)
    regrouped = {group: codes[1:] for group, codes in meanings.items() if codes[1:]}
    coded = Counter(code for patient in patients(cases) for code in cases[patient[0]].codes) or sizes
    replaced = [group for group, to in regrouped.items() if coded[group] <= 0.05 * sum(coded[code] for code in to)]
    return Syllabus(
        replace(
            TUMOR_GROUP, classes={**TUMOR_GROUP.classes, **{c: t for c, t in learnable.items() if c not in meanings}}
        ),
        TUMOR_GROUP.name,
        meanings,
        never_auto=replaced,
        replaced=replaced,
        kinds_of_cancer=True,
        notes=[f"Your registry codes some or all of {group} as {' or '.join(to)}." for group, to in regrouped.items()],
    )


def _new_task(task: Task, learnable: Mapping[str, str], seen: _Seen) -> Syllabus:
    """With no class for them, a benign report or a cancer that the registry lacks would get a confident wrong code."""
    none = next((code for code in learnable if code.upper() == NONE), NONE)
    classes = {**learnable, none: learnable.get(none, TUMOR_GROUP.classes[NONE]), UNLISTED: "None of those learned"}
    # One stray patient says little, but a class that is all one group belongs to it however rare it is.
    meanings = {
        group: [code for code in learnable if seen[code][group] >= min(3, max(seen[code].total() / 2, 1))] + [UNLISTED]
        for group in TUMOR_GROUP.classes
    }
    benign = [code for code in learnable if seen[code][NONE] >= max(FEWEST_IN_A_CLASS, 0.05 * seen[code].total())]
    meanings[NONE] = list(dict.fromkeys([none, *benign]))
    # Where the registry labels benign reports too, the written ones cannot vouch for "no cancer".
    never_auto = [UNLISTED, none] if benign and none not in learnable else [UNLISTED]
    new = Task(task.name, task.title, classes, none)
    return Syllabus(new, TUMOR_GROUP.name, meanings, never_auto, kinds_of_cancer=_tells_the_group(seen))


def _tells_the_group(seen: _Seen) -> bool:
    """Whether knowing a patient's class makes their tumor group much easier to guess."""
    everyone: Counter[str] = sum(seen.values(), Counter())
    guessed = sum(max(groups.values(), default=0) for groups in seen.values())
    return guessed - max(everyone.values(), default=0) > 0.25 * everyone.total()
