"""How a column of labels becomes a task and its classes."""

import pytest

from regdesk.domain.errors import UserError
from regdesk.domain.registry.labels import LabelReader, task_named
from regdesk.domain.task import METASTASIS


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
