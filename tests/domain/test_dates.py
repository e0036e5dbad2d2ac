from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.domain.dates import AmbiguousDate, DateOrder, parse_date

quick = settings(max_examples=100, derandomize=True, deadline=None)
days = st.dates(date(1970, 1, 1), date(2060, 12, 31))


@quick
@given(days)
def test_spellings_that_need_no_order(day):
    forms = ["%Y-%m-%d", "%Y/%m/%d 09:30", "%Y-%m-%dT23:59:00-05:00", "%Y%m%d", "%Y%m%d081500-0500", "%d-%b-%y"]
    forms += ["%d%b%Y", "%B %d, %Y 2:05 PM", "%a, %d %b %Y"]
    spellings = [day.strftime(form) for form in forms] + [f"{(day - date(1899, 12, 30)).days}.5"]
    assert {parse_date(spelling) for spelling in spellings} == {day.isoformat()}


@quick
@given(days, st.sampled_from("/.-"), st.sampled_from(["%Y", "%y"]))
def test_spellings_in_a_given_order(day, mark, year):
    orders = {"day-first": ["%d", "%m", year], "month-first": ["%m", "%d", year], "year-first": [year, "%m", "%d"]}
    readings = {parse_date(day.strftime(mark.join(form)), DateOrder(order)) for order, form in orders.items()}
    assert readings == {day.isoformat()}


@pytest.mark.parametrize(
    ("written", "kept"),
    [("99999999", ""), ("00/00/0000", ""), ("20209999", "2020"), ("03/2020", "2020-03"), ("Sept 2020", "2020-09")],
)
def test_unknown_parts_are_left_out(written, kept):
    assert parse_date(written) == kept


@pytest.mark.parametrize("written", ["2025-02-30", "2025-13-01", "Mar-24", "140324", "12", "3/4", "soon"])
def test_what_is_no_date_is_refused(written):
    with pytest.raises(ValueError):
        parse_date(written, DateOrder.DAY_FIRST)


def test_the_order_is_never_guessed():
    with pytest.raises(AmbiguousDate):
        parse_date("02/04/2024")
    assert parse_date("04/04/2024") == "2024-04-04"
