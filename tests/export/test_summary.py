"""The counts on the Summary sheet of a workbook of results."""

from collections import Counter

import openpyxl

from regdesk.domain.result import Status
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.export.summary import Counts, add_summary_sheet, write_summary
from regdesk.export.workbook import write_workbook


def summary_rows(tmp_path, tasks, answers):
    """The sheet's rows of counts, as (first cell, the four other cells)."""

    def fill(workbook):
        write_summary(workbook, add_summary_sheet(workbook), "Reports", tasks, Counts(answers=Counter(answers)), {})

    write_workbook(tmp_path / "out.xlsx", fill)
    rows = openpyxl.load_workbook(tmp_path / "out.xlsx")["Summary"].values
    return [(row[0], row[1:]) for row in rows if row[4] is not None]


def test_each_code_is_counted_by_status_and_a_code_that_the_task_lacks_comes_last(tmp_path):
    answers = {
        ("metastasis", "positive", Status.AUTO): 1200,
        ("metastasis", "positive", Status.CONFIRMED): 3,
        ("metastasis", "positive", Status.CORRECTED): 4,
        ("metastasis", "NA", Status.CORRECTED): 1,
        ("metastasis", "negative", Status.REVIEW): 20,
        ("tumor_group", "BR", Status.AUTO): 99,
    }
    header, *rows = summary_rows(tmp_path, [METASTASIS], answers)
    assert header == ("Metastasis", ("Auto-coded", "Decided by a person", "Needs review", "Total"))
    assert [counts for _, counts in rows] == [
        (0, 0, 20, 20),
        (1200, 7, 0, 1207),
        (0, 0, 0, 0),
        (0, 1, 0, 1),
        (1200, 8, 20, 1228),
    ]
    assert [title for title, _ in rows[-2:]] == ["NA", "Total"]


def test_with_no_results_every_code_has_a_row_of_zeros(tmp_path):
    _, *rows = summary_rows(tmp_path, [TUMOR_GROUP], {})
    assert [counts for _, counts in rows] == [(0, 0, 0, 0)] * (len(TUMOR_GROUP.choices) + 1)
