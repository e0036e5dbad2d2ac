import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.domain.cohort import LabeledReport
from regdesk.domain.errors import UserError
from regdesk.domain.labels import LabelReader, task_named
from regdesk.domain.task import METASTASIS
from regdesk.services.training.splits import split


def cases(numbers):
    return [LabeledReport("text", f"R{at}", f"P{number}", ("BR",)) for at, number in enumerate(numbers)]


def held_out(cohort):
    parts = split(cohort)
    return {cohort[patient[0]].patient_id for patient in (*parts.choosing, *parts.reporting)}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(0, 80), min_size=1, max_size=200))
def test_every_report_is_in_one_part_with_the_rest_of_its_patient(numbers):
    parts = split(cases(numbers))
    patients = [*parts.training, *parts.choosing, *parts.reporting]
    assert sorted(at for patient in patients for at in patient) == list(range(len(numbers)))
    assert sorted(numbers[patient[0]] for patient in patients) == sorted(set(numbers))


def test_a_later_model_holds_out_nobody_that_an_earlier_one_trained_on():
    earlier, later = cases(range(500)), cases(reversed(range(5000)))
    assert held_out(later) & {case.patient_id for case in earlier} <= held_out(earlier)


def test_all_spellings_of_a_label_are_one_class():
    site, histology = LabelReader(task_named("Site", [])), LabelReader(task_named("histology", []))
    assert set(map(site, ["C50.4", "c509", " C50 "])) == {"C50"}
    assert set(map(histology, ["8500/3", "M-8500/2", "8500.0", "85003"])) == {"8500"}
    assert set(map(site, ["", "-", "N/A", "?", "#N/A"])) == {""}
    assert set(map(site, ["50.4", "504"])) == {"C50"}


def test_a_dash_is_an_answer_beside_a_plus():
    cells = ["-", "+", "++", "", "01", "1"]
    assert list(map(LabelReader(task_named("HER2", []), cells), cells)) == ["-", "+", "++", "", "01", "01"]


def test_no_task_takes_the_name_of_another_tasks_column():
    with pytest.raises(UserError, match="cannot name a task"):
        task_named("Metastasis status", [METASTASIS])
    assert task_named("ER status", [METASTASIS]).name == "er_status"
