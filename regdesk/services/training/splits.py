"""Divides a cohort by patient into a training set and two held-out sets.

A patient's id alone decides whether a model may train on them. The method, the seed, the labels and the other patients
have no say, so no patient that one model trained on is held out from a later one, whose comparison with it is fair.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.registry.cohort import Cohort, LabeledReport
from regdesk.domain.task import UNDETERMINED
from regdesk.inference.manifest import Manifest
from regdesk.services.training.config import HELD_OUT_SHARE, Method, TrainingConfig

FEWEST_PATIENTS, FEWEST_IN_A_CLASS = 100, 10
FOLDS = 5
MAX_HELD_OUT = 4000  # Patients. More would only make the evaluation slower.
HELD_OUT_SHARES = "held_out_shares"  # The key in a manifest's `training` that holds `held_out_shares`.
Patients = Sequence[Sequence[int]]  # Each patient is a list of indexes into the cohort's reports.
Labelled = Sequence[tuple[int, str]]  # Pairs of an index into the cohort's reports and that report's label.


@dataclass(frozen=True)
class Split:
    """A cohort's patients in three sets, each in the cohort's order. Both held-out sets set the thresholds."""

    training: Patients
    validation: Patients  # Held out, for choosing between settings.
    test: Patients  # Held out, for the results.

    @property
    def held_out(self) -> Patients:
        return [*self.validation, *self.test]


def patients(reports: Sequence[LabeledReport]) -> list[list[int]]:
    """The indexes of each patient's reports, for the patients who have a code or a label.

    A report with no patient id is a patient of its own.
    """
    by_patient: defaultdict[str | int, list[int]] = defaultdict(list)
    for index, report in enumerate(reports):
        by_patient[report.patient_id or index].append(index)
    return [
        patient
        for patient in by_patient.values()
        if any(reports[index].codes or reports[index].label for index in patient)
    ]


def report_labels(reports: Sequence[LabeledReport], patients: Patients) -> Labelled:
    """The index and label of each of these patients' reports that has a label of its own."""
    return [(index, reports[index].label) for patient in patients for index in patient if reports[index].label]


def classes_of(reports: Sequence[LabeledReport], patient: Sequence[int]) -> set[str]:
    """Every class among one patient's codes and their reports' labels."""
    return {code for index in patient for code in (*reports[index].codes, reports[index].label)} - {"", UNDETERMINED}


def seeded_fraction(report: LabeledReport, purpose: str) -> float:
    """A hash of the report's patient id, spread evenly from 0 to 1. Each `purpose` gives an independent one.

    Without a patient id, the report's id or else its text is hashed. Changing this would hold out patients that
    existing models trained on.
    """
    name = report.patient_id or report.report_id or report.text
    return int.from_bytes(blake2b(f"{purpose}:{name}".encode(errors="replace"), digest_size=6).digest()) / 2**48


def is_reserved(report: LabeledReport, share: float = HELD_OUT_SHARE) -> bool:
    """Whether the report's patient is among the `share` of all possible patients that no model may train on.

    That holds even while they have no code or label, since they are held out once they have one. The patients of a
    smaller share are all among those of a larger one.
    """
    return seeded_fraction(report, "held out") < share


def split(reports: Sequence[LabeledReport], labelled_only: bool = False, share: float = HELD_OUT_SHARE) -> Split:
    """Holds out the reserved patients, and trains on the rest. Takes `share` from `held_out_share`.

    Where more than MAX_HELD_OUT are reserved, those with a labelled report are held out first, and the surplus is in
    no set. `labelled_only` drops the patients with no labelled report, and moves nobody to another set.
    """

    def has_label(patient: Sequence[int]) -> bool:
        return any(reports[index].label for index in patient)

    training: list[list[int]] = []
    reserved: list[list[int]] = []
    for patient in patients(reports):
        if has_label(patient) or not labelled_only:
            (reserved if is_reserved(reports[patient[0]], share) else training).append(patient)
    reserved.sort(key=lambda patient: (not has_label(patient), seeded_fraction(reports[patient[0]], "held out")))
    held_out = sorted(reserved[:MAX_HELD_OUT])
    return Split(
        training,
        [patient for patient in held_out if seeded_fraction(reports[patient[0]], "half") < 0.5],
        [patient for patient in held_out if seeded_fraction(reports[patient[0]], "half") >= 0.5],
    )


def held_out_share(current: Manifest, task_name: str) -> float:
    """The share of patients to reserve for a new model, such that the `current` model trained on none of them."""
    return held_out_shares(current).get(task_name, HELD_OUT_SHARE)


def held_out_shares(model: Manifest) -> dict[str, float]:
    """For each task that a registry taught this model, the share of patients that it is known never to have trained on.

    Releases up to 0.3.0 reserved less of a larger cohort, and did not record how much. Their share is worked out from
    the number of patients that the manifest gives, erring on the small side.
    """
    if HELD_OUT_SHARES in model.training:
        return dict(model.training[HELD_OUT_SHARES])
    # They held out a fifth at most, give or take chance, so the cohort was no larger than this.
    cohort_size = max(model.training.get("patients", 0), 1) / 0.75
    share = min(max(300 / cohort_size, 0.1), 0.2, 4000 / cohort_size)
    taught = [spec.task.name for spec in model.tasks if spec.cascade.first.file.startswith("local")]
    # The manifest describes only the task that was taught last. A tenth is safe for up to 40,000 patients.
    return {name: share if name == model.training.get("task") else min(share, 0.1) for name in taught}


def possible_methods(cohort: Cohort) -> list[Method]:
    """The methods that the cohort has enough codes or labels for. With none, raises as `method_for` does."""
    possible = []
    for method in Method:
        with suppress(UserError):
            possible.append(method_for(cohort, TrainingConfig(method=method)))
    return possible or [method_for(cohort, TrainingConfig())]


def method_for(cohort: Cohort, config: TrainingConfig) -> Method:
    """The method that `config` names, or else the recommended one. Raises UserError if it has too little to learn from.

    DISTIL is recommended where there are enough coded patients, or more of them than labelled reports.
    """
    reports, task_name = cohort.reports, cohort.task.name
    coded = {report.patient_id or index for index, report in enumerate(reports) if set(report.codes) - {UNDETERMINED}}
    prefers_codes = len(coded) >= FEWEST_PATIENTS or len(coded) > sum(bool(report.label) for report in reports)
    method = config.method or (Method.DISTIL if prefers_codes else Method.SUPERVISED)
    if method is Method.SUPERVISED:
        labels = [{reports[index].label for index in patient} - {""} for patient in patients(reports)]
        class_sizes = Counter(label for patient_labels in labels for label in patient_labels)
        found, too_few = sum(map(bool, labels)), TrainingProblem.TOO_FEW_LABELED_PATIENTS
    else:
        class_sizes = Counter(code for patient in patients(reports) for code in reports[patient[0]].codes)
        found, too_few = len(coded), TrainingProblem.TOO_FEW_CODED_PATIENTS
    del class_sizes[UNDETERMINED]
    if found < FEWEST_PATIENTS:
        advice = TrainingProblem.ADD_PATIENTS() if found else TrainingProblem.CHECK_TASK_AND_IDS()
        raise UserError(too_few(found=found, task=task_name, needed=FEWEST_PATIENTS, advice=advice))
    if sum(size >= FEWEST_IN_A_CLASS for size in class_sizes.values()) < 2:
        raise UserError(TrainingProblem.TOO_FEW_CLASSES(task=task_name, needed=FEWEST_IN_A_CLASS))
    return method
