"""Reads a patient's name, birth date and sex from labelled values, such as a table's cells or a heading's fields."""

import re
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from functools import lru_cache

from regdesk.domain.dates import EMPTY_DATES, DateOrder, from_day_number, is_in_the_future, parse_date
from regdesk.domain.identity.names import plain_words

_OF_PATIENT = "(patients?|pat|pt|person)"
_NO_NAME = re.compile(
    r"(?i)\W*|n/?a|<na>|null|nan|none|unk|unknown(\W+unknown)?|anon\w*|\W*redacted\W*|withheld|x+"
    r"|not? \w+|(in|out)?patient"
)
_NOT_IN_A_NAME = re.compile(r"^\W|\d\w|\w\d|^\d|[\x00-\x1f:;=<>@|\\\[\]{}%#*]")  # A lone digit may number a twin.
_NO_BIRTH_DATES = ("1901-01-01", "1899-01-01", "1850-01-01")
_LONGEST_NAME, _MOST_NAME_WORDS = 100, 8
_SEXES = {
    **dict.fromkeys(("m", "male", "man", "1", "masculin", "masculino", "homme"), "M"),
    **dict.fromkeys(("f", "female", "woman", "w", "2", "feminin", "femenino", "feminino", "femme"), "F"),
}


class Detail(Enum):
    """What a label says of a patient. Each value is a pattern over the label without case, spaces or punctuation."""

    SURNAME = f"{_OF_PATIENT}?(surname|(last|family)name|lname|famn|namelast|nom|apellidos?)s?|{_OF_PATIENT}last"
    GIVEN_NAME = f"{_OF_PATIENT}?((first|given|fore|christian)name|fname|firstn|namefirst|prenom)s?|{_OF_PATIENT}first"
    NAME = f"{_OF_PATIENT}?(full)?name(lastfirst)?|nameof(the)?patient|patient"
    BIRTH_DATE = (
        f"{_OF_PATIENT}?(dob|dateofbirth|birth(date|dt|day|d|year)|datebirth|yearofbirth|yob|born|bdate|bday"
        "|(datede)?naissance|ddn|fecha(de)?nac(imiento)?|geburtsdatum)"
    )
    SEX = f"{_OF_PATIENT}?(administrative|birth)?(sex[eo]?|gender)(code)?"


@lru_cache(maxsize=4096)
def detail_of_label(label: str) -> Detail | None:
    """A remark in brackets, as in "DOB (dd/mm/yyyy)", is passed over."""
    plain = "".join(plain_words(re.sub(r"(?<=.)\(.*\)", "", label)))
    return next((detail for detail in Detail if re.fullmatch(detail.value, plain)), None)


def says_patient(label: str) -> bool:
    """Such a label outranks a bare "Name", which may be anyone's."""
    return bool(re.match(r"(?i)\W*(name of )?(pat|pt)", label))


def read_name(whole_or_surname: str, given: str = "") -> str:
    """Gives "Surname, Given names" if it has both. A placeholder, or anything else that is no name, gives ""."""
    parts = (" ".join(each.split()).strip(" ,") for each in (*whole_or_surname.split("^")[:2], given))
    name = ", ".join(part for part in parts if part and not _NO_NAME.fullmatch(part))
    is_name = len(name) <= _LONGEST_NAME and name.count(" ") < _MOST_NAME_WORDS and not _NOT_IN_A_NAME.search(name)
    return name if is_name else ""


def name_from(values: Mapping[Detail, str]) -> str:
    """The name, from its parts if they are there."""
    in_parts = read_name(values.get(Detail.SURNAME, ""), values.get(Detail.GIVEN_NAME, ""))
    if Detail.SURNAME in values and Detail.GIVEN_NAME in values:
        return in_parts or read_name(values.get(Detail.NAME, ""))
    if Detail.SURNAME in values:  # Beside a surname, "Name" is the given name.
        return read_name(values[Detail.SURNAME], values.get(Detail.NAME, ""))
    return read_name(values.get(Detail.NAME, ""), values.get(Detail.GIVEN_NAME, ""))


def read_sex(written: str) -> str:
    """Gives "F", "M", or "" for any other value, which then tells no two patients apart."""
    return _SEXES.get("".join(plain_words(written)), "")


def read_birth_date(written: str, order: DateOrder | None) -> str:
    """A whole or partial ISO date, or "". Where the order of day and month is open, it gives only the year."""
    if re.fullmatch(r"1\d{4}", written):  # A spreadsheet's day number, earlier than any that a report has.
        return from_day_number(int(written))
    readings = set()
    for each in (order,) if order else (DateOrder.DAY_FIRST, DateOrder.MONTH_FIRST):
        with suppress(ValueError):
            readings.add(parse_date(written, each))
    born = min(readings, default="")[: 4 if len(readings) > 1 else None]
    if is_in_the_future(born) and born[:4] not in written:  # A year of two digits.
        born = f"{int(born[:4]) - 100}{born[4:]}"
    return "" if born in (*EMPTY_DATES, *_NO_BIRTH_DATES) or is_in_the_future(born) else born
