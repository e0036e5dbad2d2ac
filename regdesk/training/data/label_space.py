"""Decides which classes a task learns from a registry, and maps the written reports' labels onto those classes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from regdesk.domain.registry.cohort import Cohort, LabeledReport
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, UNDETERMINED, Task
from regdesk.domain.wording import counted
from regdesk.services.training.splits import FEWEST_IN_A_CLASS, classes_of, patients

NONE = "NONE"  # No cancer is diagnosed.
UNLISTED = "UNLISTED"  # A new task's class for everything that is too rare to learn, or that the registry lacks.
_MIN_PATIENTS_PER_CLASS = 3  # Fewer is as likely a typing slip as a class.
# A registry is taken to code one of the starter's groups as another class if the starter finds that group in this
# share of the class's patients. The share depends on whether the class is new, or is one of the starter's groups.
_REGROUPING_SHARE_NEW, _REGROUPING_SHARE_KNOWN = 0.1, 0.3
# For each of the registry's classes, how often the starter predicts each tumor group for its patients.
_GroupCounts = Mapping[str, Counter[str]]


@dataclass(frozen=True)
class LabelSpace:
    """The classes that a model will learn for one task.

    Attributes:
        task: The task, with its final classes in the order of the model's outputs.
        source_task: The name of the starter's task whose labels the written reports are mapped from.
        class_mapping: For each label of `source_task`, the classes of `task` that may then be right.
        never_auto_coded: Classes that always go to review.
        replaced_groups: The starter's tumor groups that the registry's own classes have taken over.
        notes: Sentences on what was decided, for the evaluation report.
        follows_cancer_type: Whether the classes are kinds of cancer. Sites and histologies are; sides and margins
            are not.
    """

    task: Task
    source_task: str
    class_mapping: Mapping[str, Sequence[str]]
    never_auto_coded: Sequence[str] = ()
    replaced_groups: Sequence[str] = ()
    notes: Sequence[str] = ()
    follows_cancer_type: bool = False

    @property
    def matches_starter(self) -> bool:
        """Whether the task has just the starter's classes, each with the starter's meaning."""
        return all(list(self.class_mapping.get(code, ())) == [code] for code in self.task.classes)

    def to_classes(self, codes: Sequence[str]) -> list[str]:
        """Maps a registry's codes or labels to distinct classes of the task.

        Blank and undetermined ones are dropped. One that is too rare to learn becomes UNLISTED, or is dropped if the
        task has no such class.
        """
        classes = self.task.classes
        mapped = (code if code in classes else UNLISTED for code in codes if code not in ("", UNDETERMINED))
        return [code for code in dict.fromkeys(mapped) if code in classes]


def build_label_space(cohort: Cohort, starter_groups: Sequence[str]) -> LabelSpace:
    """Chooses the classes of `cohort.task`.

    `starter_groups` has the starter's tumor group for each of `cohort.reports`, or "" where it is unsure. Set against
    the registry's codes, it shows which of the registry's classes each group corresponds to.
    """
    if cohort.task.name == METASTASIS.name:
        return LabelSpace(METASTASIS, METASTASIS.name, {code: [code] for code in METASTASIS.classes})
    sizes = Counter(code for patient in patients(cohort.reports) for code in classes_of(cohort.reports, patient))
    # A new tumor group competes with the starter's, so it needs more patients than a class of a new task.
    min_patients = FEWEST_IN_A_CLASS if cohort.task.name == TUMOR_GROUP.name else _MIN_PATIENTS_PER_CLASS
    learnable = {code: cohort.task.classes[code] for code in sorted(sizes) if sizes[code] >= min_patients}
    group_counts = _count_groups(cohort.reports, starter_groups)
    if cohort.task.name == TUMOR_GROUP.name:
        label_space = _for_tumor_groups(cohort.reports, learnable, sizes, group_counts)
    else:
        label_space = _for_new_task(cohort.task, learnable, group_counts)
    if rare := len(sizes.keys() - label_space.task.classes.keys()):
        note = f"Too rare to learn, with under {min_patients} patients each: {counted(rare, 'label')}."
        return replace(label_space, notes=[*label_space.notes, note])
    return label_space


def _count_groups(reports: Sequence[LabeledReport], starter_groups: Sequence[str]) -> _GroupCounts:
    """Counts each labelled report, and each patient who has one code and in whom the starter finds one cancer."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for patient in patients(reports):
        groups = {starter_groups[index] for index in patient} - {"", NONE}
        codes = reports[patient[0]].codes
        if len(groups) == len(codes) == 1:
            counts[codes[0]][groups.pop()] += 1
        for index in patient:
            if reports[index].label and starter_groups[index]:
                counts[reports[index].label][starter_groups[index]] += 1
    return counts


def _for_tumor_groups(
    reports: Sequence[LabeledReport], learnable: Mapping[str, str], sizes: Counter[str], group_counts: _GroupCounts
) -> LabelSpace:
    """The registry's new groups follow all of the starter's, so that none is forgotten for want of local patients."""
    mapping = {group: [group] for group in TUMOR_GROUP.classes}
    for code in learnable:
        if code in TUMOR_GROUP.classes:
            needed = max(FEWEST_IN_A_CLASS, _REGROUPING_SHARE_KNOWN * group_counts[code].total())
        else:
            needed = max(1, _REGROUPING_SHARE_NEW * group_counts[code].total())
        for group, count in group_counts[code].items():
            if NONE not in (group, code) and group != code and count >= needed:
                mapping[group].append(code)
    regrouped = {group: codes[1:] for group, codes in mapping.items() if len(codes) > 1}
    usage = Counter(code for patient in patients(reports) for code in reports[patient[0]].codes) or sizes
    replaced = [group for group, codes in regrouped.items() if usage[group] <= 0.05 * sum(usage[c] for c in codes)]
    new_groups = {code: title for code, title in learnable.items() if code not in TUMOR_GROUP.classes}
    return LabelSpace(
        replace(TUMOR_GROUP, classes={**TUMOR_GROUP.classes, **new_groups}),
        TUMOR_GROUP.name,
        mapping,
        never_auto_coded=replaced,
        replaced_groups=replaced,
        follows_cancer_type=True,
        notes=[
            f"Your registry codes some or all of {group} as {' or '.join(codes)}." for group, codes in regrouped.items()
        ],
    )


def _for_new_task(task: Task, learnable: Mapping[str, str], group_counts: _GroupCounts) -> LabelSpace:
    """Adds NONE and UNLISTED, or a benign report or a cancer that the registry lacks would get a confident code."""
    none = next((code for code in learnable if code.upper() == NONE), NONE)
    classes = {**learnable, none: learnable.get(none, TUMOR_GROUP.classes[NONE]), UNLISTED: "None of those learned"}

    def occurs_in(code: str, group: str) -> bool:
        # One stray patient says little, but a class that is all one group belongs to it however rare it is.
        return group_counts[code][group] >= min(3, max(group_counts[code].total() / 2, 1))

    def is_often_benign(code: str) -> bool:
        return group_counts[code][NONE] >= max(FEWEST_IN_A_CLASS, 0.05 * group_counts[code].total())

    mapping = {
        group: [code for code in learnable if occurs_in(code, group)] + [UNLISTED] for group in TUMOR_GROUP.classes
    }
    benign = list(filter(is_often_benign, learnable))
    mapping[NONE] = list(dict.fromkeys([none, *benign]))
    # Where the registry gives benign reports its own classes too, the written ones cannot vouch for "no cancer".
    never_auto_coded = [UNLISTED, none] if benign and none not in learnable else [UNLISTED]
    return LabelSpace(
        Task(task.name, task.title, classes, none),
        TUMOR_GROUP.name,
        mapping,
        never_auto_coded,
        follows_cancer_type=_class_predicts_group(group_counts),
    )


def _class_predicts_group(group_counts: _GroupCounts) -> bool:
    """Whether guessing a patient's tumor group from their class beats guessing the commonest group, by 25 points."""
    overall: Counter[str] = sum(group_counts.values(), Counter())
    right_from_class = sum(max(counts.values(), default=0) for counts in group_counts.values())
    return right_from_class - max(overall.values(), default=0) > 0.25 * overall.total()
