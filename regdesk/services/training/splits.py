"""Divides a cohort by patient, and says when it is too small to learn from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b

from regdesk.domain.cohort import Cohort, LabeledReport
from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.task import UNDETERMINED
from regdesk.services.training.config import Method, TrainingConfig

FEWEST_PATIENTS, FEWEST_IN_A_CLASS = 100, 10
FOLDS = 5
_HELD_OUT_PATIENTS, _MOST_HELD_OUT = 300, 4000
Patients = Sequence[Sequence[int]]  # Each patient is a list of positions in the cohort's cases.
Labelled = Sequence[tuple[int, str]]  # Such positions, with their labels.


@dataclass(frozen=True)
class Split:
    training: Patients
    choosing: Patients  # Held out, for choosing between settings.
    reporting: Patients  # Held out, for the results.

    @property
    def held_out(self) -> Patients:
        return [*self.choosing, *self.reporting]


def patients(cases: Sequence[LabeledReport]) -> list[list[int]]:
    """Those with a code or a label. A report with no patient id is a patient of its own."""
    grouped: defaultdict[str | int, list[int]] = defaultdict(list)
    for position, case in enumerate(cases):
        grouped[case.patient_id or position].append(position)
    return [each for each in grouped.values() if any(cases[at].codes or cases[at].label for at in each)]


def report_labels(cases: Sequence[LabeledReport], patients: Patients) -> Labelled:
    return [(at, cases[at].label) for patient in patients for at in patient if cases[at].label]


def classes_of(cases: Sequence[LabeledReport], patient: Sequence[int]) -> set[str]:
    return {code for at in patient for code in (*cases[at].codes, cases[at].label)} - {"", UNDETERMINED}


def lot(case: LabeledReport, purpose: str) -> float:
    """From 0 to 1, by the patient's id alone: as a registry grows, no patient once trained on is later held out."""
    name = case.patient_id or case.report_id or case.text
    return int.from_bytes(blake2b(f"{purpose}:{name}".encode(errors="replace"), digest_size=6).digest()) / 2**48


def split(cases: Sequence[LabeledReport], labelled_only: bool = False) -> Split:
    """Holds out a fifth of a small registry, and a tenth of a larger one."""
    everyone = [patient for patient in patients(cases) if not labelled_only or any(cases[at].label for at in patient)]
    share = min(max(_HELD_OUT_PATIENTS / len(everyone), 0.1), 0.2, _MOST_HELD_OUT / len(everyone))
    training: list[list[int]] = []
    choosing: list[list[int]] = []
    reporting: list[list[int]] = []
    for patient in everyone:
        if lot(cases[patient[0]], "held out") >= share:
            training.append(patient)
        elif lot(cases[patient[0]], "half") < 0.5:
            choosing.append(patient)
        else:
            reporting.append(patient)
    return Split(training, choosing, reporting)


def possible_methods(cohort: Cohort) -> list[Method]:
    possible = []
    for method in Method:
        with suppress(UserError):
            possible.append(method_for(cohort, TrainingConfig(method=method)))
    return possible or [method_for(cohort, TrainingConfig())]


def method_for(cohort: Cohort, config: TrainingConfig) -> Method:
    """Raises UserError where there is too little for it to learn from."""
    cases, name = cohort.reports, cohort.task.name
    coded = {case.patient_id or at for at, case in enumerate(cases) if set(case.codes) - {UNDETERMINED}}
    by_codes = len(coded) >= min(FEWEST_PATIENTS, sum(bool(case.label) for case in cases) + 1)
    method = config.method or (Method.DISTIL if by_codes else Method.SUPERVISED)
    if method is Method.SUPERVISED:
        usable = [[at for at in patient if cases[at].label] for patient in patients(cases)]
        sizes = Counter(code for patient in usable for code in {cases[at].label for at in patient} - {UNDETERMINED})
        found, too_few = sum(map(bool, usable)), TrainingProblem.TOO_FEW_LABELED_PATIENTS
    else:
        sizes = Counter(code for patient in patients(cases) for code in cases[patient[0]].codes)
        del sizes[UNDETERMINED]
        found, too_few = len(coded), TrainingProblem.TOO_FEW_CODED_PATIENTS
    if found < FEWEST_PATIENTS:
        advice = TrainingProblem.ADD_PATIENTS() if found else TrainingProblem.CHECK_TASK_AND_IDS()
        raise UserError(too_few(found=found, task=name, needed=FEWEST_PATIENTS, advice=advice))
    if sum(size >= FEWEST_IN_A_CLASS for size in sizes.values()) < 2:
        raise UserError(TrainingProblem.TOO_FEW_CLASSES(task=name, needed=FEWEST_IN_A_CLASS))
    return method
