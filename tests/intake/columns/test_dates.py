from datetime import date, timedelta

import pytest

from regdesk.domain.dates import DateOrder
from regdesk.domain.messages import Note, code_of
from tests.intake.files import SKIN, read, refusal, write_csv, write_xlsx

HEADERS = ["Accession", "Collected", "Report"]


def rows(dates):
    return [HEADERS, *([f"B25-{number}", each, SKIN] for number, each in enumerate(dates))]


def dated(path, **options):
    return [(each.collected, code_of(each.note)) for each in read(path, **options).reports]


@pytest.mark.parametrize(
    ("written", "order", "first"),
    [
        (["23/06/17", "23/07/02", "23/11/21"], DateOrder.YEAR_FIRST, "2023-06-17"),
        (["23-Jun-17", "23-Jul-02"], DateOrder.YEAR_FIRST, "2023-06-17"),
        (["170623", "20723", "211123"], DateOrder.DAY_FIRST, "2023-06-17"),
        (["20723", "31123"], DateOrder.DAY_FIRST, "2023-07-02"),
        (["230617", "231121"], DateOrder.YEAR_FIRST, "2023-06-17"),
    ],
)
def test_dates_whose_year_could_come_first_are_asked_about(tmp_path, written, order, first):
    path = write_csv(tmp_path / "a.csv", rows(written))
    assert "--date-order year-first" in refusal(path)
    assert dated(path, usual_date_order=order)[0] == (first, None)


@pytest.mark.parametrize(
    ("written", "first"),
    [
        (["17/06/23", "02/07/23", "21/11/23"], "2023-06-17"),
        (["09/09/09", "17/06/09", "30/06/09"], "2009-09-09"),
        (["9/9/99"], "1999-09-09"),
        (["202306", "202311"], "2023-06"),
        (["45094", "45250"], "2023-06-17"),
        (["99/99/9999"], ""),
    ],
)
def test_dates_that_are_plain_need_no_question(tmp_path, written, first):
    assert dated(write_csv(tmp_path / "a.csv", rows(written)))[0] == (first, None)


def test_no_date_is_after_today(tmp_path):
    written = ["6/17/68", str(date.today() + timedelta(1)), str(date.today())]
    assert dated(write_csv(tmp_path / "a.csv", rows(written))) == [*[("", Note.FUTURE_DATE)] * 2, (written[2], None)]


def test_days_and_months_that_a_spreadsheet_swapped_are_swapped_back(tmp_path):
    path = write_xlsx(tmp_path / "a.xlsx", Data=rows(["17/06/2023", date(2023, 2, 7), date(2023, 5, 5)]))
    assert dated(path) == [("2023-06-17", None), ("2023-07-02", Note.DATE_SWAPPED_BACK), ("2023-05-05", None)]


def test_one_typed_date_among_true_ones_swaps_nothing(tmp_path):
    path = write_xlsx(tmp_path / "a.xlsx", Data=rows(["17/06/2023", date(2023, 2, 7), date(2023, 5, 25)]))
    assert dated(path)[1] == ("2023-02-07", None)
