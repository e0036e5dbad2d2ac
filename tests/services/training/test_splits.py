"""Which patients a model trains on, and which are held out."""

import random
from dataclasses import replace
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from regdesk.domain.registry.cohort import LabeledReport
from regdesk.services.training import splits
from regdesk.services.training.splits import (
    HELD_OUT_SHARES,
    held_out_share,
    held_out_shares,
    is_reserved,
    seeded_fraction,
    split,
)

repeatable = settings(derandomize=True, max_examples=40, deadline=None)


def registry(size, labeled=0):
    """One coded report for each patient. The first `labeled` have a label too."""
    return [LabeledReport("text", f"R{n}", f"P{n}", ("BR",), "BR" if n < labeled else "") for n in range(size)]


@st.composite
def cohorts(draw):
    """Any part of one registry, in any order, with any share of its patients coded and of its reports labelled."""
    rng, shares = random.Random(draw(st.integers())), st.sampled_from([0, 0.12, 0.5, 1])
    coded, labeled = draw(shares), draw(shares)
    reports = []
    for number in rng.sample(range(5000), draw(st.sampled_from([1, 100, 600, 2000, 5000]))):
        codes = ("BR",) if rng.random() < coded else ()
        for part in range(rng.randint(1, 2)):
            label = "BR" if rng.random() < labeled else ""
            reports.append(LabeledReport("text", f"R{number}-{part}", f"P{number}", codes, label))
    rng.shuffle(reports)
    return reports


def ids(reports, patients):
    return {reports[patient[0]].patient_id for patient in patients}


def sets_of(reports, *arguments):
    """The patient ids in the training set, and in each of the two held-out sets."""
    parts = split(reports, *arguments)
    return [ids(reports, patients) for patients in (parts.training, parts.validation, parts.test)]


def taught(model, task, **training):
    """The manifest of `model` after a registry has taught it `task`."""

    def local(spec):
        head = replace(spec.cascade.first, file=f"local1.{task}.onnx")
        return replace(spec, cascade=replace(spec.cascade, first=head))

    tasks = [local(spec) if spec.task.name == task else spec for spec in model.tasks]
    return replace(model, tasks=tasks, training={"task": task, **training})


def trained_on_by_0_3_0(reports):
    """The ids of the patients that 0.3.0 trained on, where each of `reports` is a patient."""
    share = min(max(300 / len(reports), 0.1), 0.2, 4000 / len(reports))
    return {report.patient_id for report in reports if seeded_fraction(report, "held out") >= share}


def test_a_supervised_model_is_tested_on_nobody_that_a_model_taught_by_codes_trained_on():
    """0.3.0 held out 122 of these 600 labelled patients, and its earlier model had trained on 53 of them."""
    reports = registry(5000, labeled=600)
    held_out = ids(reports, split(reports, labelled_only=True).held_out)
    assert len(held_out) == 122
    assert len(held_out & trained_on_by_0_3_0(reports)) == 53
    assert not held_out & ids(reports, split(reports).training)


@repeatable
@given(st.lists(st.integers(0, 80), min_size=1, max_size=200))
def test_every_report_is_in_one_set_with_the_rest_of_its_patient(numbers):
    parts = split([LabeledReport("text", f"R{index}", f"P{number}", ("BR",)) for index, number in enumerate(numbers)])
    patients = [*parts.training, *parts.held_out]
    assert sorted(index for patient in patients for index in patient) == list(range(len(numbers)))
    assert sorted(numbers[patient[0]] for patient in patients) == sorted(set(numbers))


@repeatable
@given(cohorts(), st.booleans(), cohorts(), st.booleans(), st.sampled_from([50, splits.MAX_HELD_OUT]))
@example(registry(5000, 600), False, registry(5000, 600), True, splits.MAX_HELD_OUT)  # Another method.
@example(registry(500), False, registry(5000), False, splits.MAX_HELD_OUT)  # The registry has grown.
@example(registry(5000), False, registry(5000, 600), True, splits.MAX_HELD_OUT)  # Labels were added.
@example(registry(5000), False, registry(600, 600), True, splits.MAX_HELD_OUT)  # A smaller file.
def test_no_patient_changes_sets_between_any_two_runs(first, first_supervised, second, second_supervised, limit):
    with patch.object(splits, "MAX_HELD_OUT", limit):
        earlier, later = sets_of(first, first_supervised), sets_of(second, second_supervised)
    assert [earlier[i] & later[j] for i in range(3) for j in range(3) if i != j] == [set()] * 6


@repeatable
@given(cohorts(), st.sampled_from([50, splits.MAX_HELD_OUT]))
def test_neither_the_method_nor_the_order_of_reports_moves_a_patient(reports, limit):
    labeled = {report.patient_id for report in reports if report.label}
    with patch.object(splits, "MAX_HELD_OUT", limit):
        assert sets_of(reports, True) == [patients & labeled for patients in sets_of(reports)]
        assert sets_of(reports[::-1]) == sets_of(reports)


@repeatable
@given(cohorts())
def test_a_patient_with_no_code_yet_is_reserved_if_they_would_be_held_out(reports):
    _, *held_out = sets_of([replace(report, codes=("BR",)) for report in reports])
    assert {report.patient_id for report in reports if is_reserved(report)} == set.union(*held_out)


@pytest.mark.parametrize(("size", "held_out"), [(600, 122), (5000, 1000), (50_000, 4000)])
def test_a_fifth_of_the_labels_is_held_out_however_large_the_registry(size, held_out):
    reports = registry(size, labeled=600)
    patients = split(reports).held_out
    assert sum(bool(reports[patient[0]].label) for patient in patients) == 122
    assert len(patients) == pytest.approx(held_out, rel=0.05)


def test_each_fold_of_a_cross_validation_holds_out_whom_the_whole_cohort_does():
    reports = registry(2000)
    for fold in range(splits.FOLDS):
        rest = [report for report in reports if int(seeded_fraction(report, "fold") * splits.FOLDS) != fold]
        assert sets_of(rest) == [patients & {report.patient_id for report in rest} for patients in sets_of(reports)]


def test_a_small_registry_is_split_as_0_3_0_split_it():
    parts = split(registry(40))
    assert (parts.validation, parts.test) == ([[8], [20], [33], [34]], [[1], [22]])


@settings(repeatable, max_examples=15)
@given(st.integers(100, 6000), cohorts(), st.booleans())
@example(1500, registry(5000), False)
@example(2200, registry(5000), False)
@example(5000, registry(5000, 600), True)
@example(60_000, registry(5000, 600), True)
def test_nobody_that_a_model_of_0_3_0_trained_on_is_held_out(starter, size, later, supervised):
    trained_on = trained_on_by_0_3_0(registry(size))
    current = taught(starter.manifest, "tumor_group", patients=len(trained_on))
    share = held_out_share(current, "tumor_group")
    assert not trained_on & ids(later, split(later, supervised, share).held_out)
    assert share >= 0.7 * (1 - len(trained_on) / size)


def test_only_a_task_that_the_current_model_was_taught_has_less_held_out(starter):
    assert held_out_shares(starter.manifest) == {}
    first = taught(starter.manifest, "tumor_group", patients=4500)
    assert (held_out_share(first, "tumor_group"), held_out_share(first, "metastasis")) == (0.1, 0.2)
    assert held_out_shares(taught(first, "metastasis", patients=480)) == {"tumor_group": 0.1, "metastasis": 0.2}
    recorded = taught(starter.manifest, "tumor_group", patients=4000, **{HELD_OUT_SHARES: {"tumor_group": 0.2}})
    assert held_out_share(recorded, "tumor_group") == 0.2
