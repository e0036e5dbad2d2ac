"""Dates as labs and registries spell them, whole or partial."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from enum import StrEnum
from functools import lru_cache

from regdesk.domain.messages import Message, Note


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
    YEAR_FIRST = "year-first"  # Only for two-digit years, such as 24/03/14, and never guessed.


class AmbiguousDate(ValueError):
    """A date such as 02/04/2024, with no order given."""


_MONTHS = "january february march april may june july august september october november december"
_YEARS = range(1850, 2200)
_UNKNOWN = re.compile(r"([-/.? ]|0++(?!9)|99++)*|9|\d\d?\W\d\d?\W9999|n/?a|null|none|unk(nown)?")
_TIME = re.compile(r"(?:[ ,]+|(?<=\d)t)(?:at )?\d{1,2}[:h]\d\d.*")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_COMPACT = re.compile(r"(\d{4})(\d\d)?(?:(\d\d)(?:t?(?:\d\d){1,3}(?:\.\d+)?)?(?:z|[+-]\d{4})?)?")
_SPREADSHEET_DAY = re.compile(r"([2-6]\d{4})(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
EMPTY_DATES = ("1899-12-30", "1899-12-31", "1900-01", "1900-01-01")  # What databases store for no date.


@lru_cache(maxsize=8192)
def parse_date(written: str, order: DateOrder | None = None) -> str:
    """Gives YYYY-MM-DD, YYYY-MM, YYYY, or "" for a date marked unknown. Raises ValueError if it is no date."""
    text = _TIME.sub("", written.strip().lower())
    if _UNKNOWN.fullmatch(text):
        return ""
    if serial := _SPREADSHEET_DAY.fullmatch(text):
        return from_day_number(int(serial[1]))
    if re.fullmatch(r"\d\d([,.\s])\d{3}\1\d{3}", text):  # 20200314, which a spreadsheet took for a number.
        text = re.sub(r"\D", "", text)
    if compact := _COMPACT.fullmatch(text.removesuffix(".0")):
        try:
            return _iso(*(int(part) for part in compact.groups() if part))
        except ValueError:
            if len(text) != 8:
                raise
            text = f"{text[:2]}/{text[2:4]}/{text[4:]}"
    parts = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", _WEEKDAY.sub("", text)))
    numbers = [part for part in parts if part.isdecimal()]
    words = [part for part in parts if not part.isdecimal()]
    if len(parts) not in (2, 3) or len(words) > 1 or not numbers:
        raise ValueError("not a date")
    if words:
        return _with_month_name(words[0], numbers, order)
    return _all_numbers(numbers, order)


def read_date(written: str, order: DateOrder | None = None) -> tuple[str, Message | None]:
    """The date of something that has happened, as `parse_date` gives it, or else "" and a note that says why not."""
    try:
        iso_date = parse_date(written, order)
    except AmbiguousDate:
        return "", Note.AMBIGUOUS_DATE() if possible_orders(written) else Note.UNREADABLE_DATE()
    except ValueError:
        return "", Note.UNREADABLE_DATE()
    if iso_date in EMPTY_DATES:
        return "", None
    return ("", Note.FUTURE_DATE()) if is_in_the_future(iso_date) else (iso_date, None)


def from_day_number(number: int) -> str:
    """The ISO date that a spreadsheet holds as this number."""
    return (_SPREADSHEET_EPOCH + timedelta(number)).isoformat()


def is_in_the_future(iso_date: str) -> bool:
    return iso_date > date.today().isoformat()


def first_day(partial: str) -> date:
    """The first day that a whole or partial ISO date can stand for."""
    return date.fromisoformat(f"{partial}-01-01"[:10])


def last_day(partial: str) -> date:
    if len(partial) == 10:
        return date.fromisoformat(partial)
    in_next_period = first_day(partial) + timedelta(366 if len(partial) == 4 else 31)
    return in_next_period.replace(day=1) - timedelta(1)


def days_apart(one: str, other: str) -> int:
    """The fewest days that can lie between two whole or partial dates."""
    return max((first_day(one) - last_day(other)).days, (first_day(other) - last_day(one)).days, 0)


def are_day_and_month_swapped(one: str, other: str) -> bool:
    return len(one) == 10 and other == f"{one[:4]}-{one[8:]}-{one[5:7]}"


def settled_order(dates: Iterable[str]) -> DateOrder | None:
    """The order that some of the dates fit alone, if none contradicts it. A thousand that agree are enough."""
    orders_seen: set[DateOrder] = set()
    agreeing = 0
    for written in dates:
        if len(orders := possible_orders(written)) == 1:
            orders_seen |= orders
            agreeing += 1
            if len(orders_seen) > 1 or agreeing == 1000:
                break
    return orders_seen.pop() if len(orders_seen) == 1 else None


def possible_orders(written: str) -> set[DateOrder]:
    """The orders that this date allows. Empty when order plays no part in it, or when it is no date."""
    readings = {}
    for order in (DateOrder.DAY_FIRST, DateOrder.MONTH_FIRST):
        try:
            readings[order] = parse_date(written, order)
        except ValueError:
            continue
    return set() if len(readings) == 2 and len(set(readings.values())) == 1 else set(readings)


def _with_month_name(name: str, numbers: list[str], order: DateOrder | None) -> str:
    months = [number for number, month in enumerate(_MONTHS.split(), 1) if len(name) > 2 and month.startswith(name)]
    if not months or (len(numbers) == 1 and len(numbers[0]) != 4):
        raise ValueError("not a date")
    year_first = len(numbers[0]) == 4 or (order is DateOrder.YEAR_FIRST and len(numbers[-1]) == 2)
    year, *day = numbers if year_first else numbers[::-1]
    return _iso(_year(year), months[0], *map(int, day))


def _all_numbers(numbers: list[str], order: DateOrder | None) -> str:
    if len(numbers[0]) == 4 or (order is DateOrder.YEAR_FIRST and len(numbers) == 3 and len(numbers[2]) == 2):
        return _iso(_year(numbers[0]), *map(int, numbers[1:]))
    if len(numbers) == 2:
        return _iso(int(numbers[1]), int(numbers[0]))
    first, second, year = int(numbers[0]), int(numbers[1]), _year(numbers[2])
    if first != second and order not in (DateOrder.DAY_FIRST, DateOrder.MONTH_FIRST):
        raise AmbiguousDate("day or month first") if year in _YEARS else ValueError("not a date")
    return _iso(year, second, first) if order is DateOrder.DAY_FIRST else _iso(year, first, second)


def _year(digits: str) -> int:
    if len(digits) != 2:
        return int(digits)
    return int(digits) + (2000 if int(digits) < 69 else 1900)


def _iso(year: int, month: int = 99, day: int = 99) -> str:
    """Registries write 99, and some labs 00, for a part that is not known."""
    if year not in _YEARS or max(month, day) > 99:
        raise ValueError("not a date")
    if month in (0, 99):
        if day not in (0, 99):
            raise ValueError("not a date")
        return str(year)
    return date(year, month, 1).isoformat()[:7] if day in (0, 99) else date(year, month, day).isoformat()
