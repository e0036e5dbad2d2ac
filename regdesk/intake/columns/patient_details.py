"""Finds and reads a table's columns of names, birth dates and sex."""

import re
from collections.abc import Sequence

from regdesk.domain.dates import DateOrder, possible_orders, settled_order
from regdesk.domain.identity.details import Detail, detail_of_label, name_from, read_birth_date, read_sex, says_patient
from regdesk.intake.options import Role
from regdesk.intake.prose import sounds_like_a_diagnosis
from regdesk.intake.tables.table import InputTable

_NAME_PARTS = (Detail.SURNAME, Detail.GIVEN_NAME, Detail.NAME)
_DETAILS = {Role.NAME: _NAME_PARTS, Role.BIRTH_DATE: (Detail.BIRTH_DATE,), Role.SEX: (Detail.SEX,)}


def guess_detail_columns(table: InputTable, role: Role, free: Sequence[int]) -> list[int]:
    """The columns among `free` for one of PATIENT_ROLES. It never asks, since a report is coded without them."""
    found: dict[Detail, int] = {}
    for column in sorted(
        free, key=lambda each: (not table.values(each), not says_patient(table.written_headers[each]))
    ):
        detail = detail_of_label(table.written_headers[column])
        if detail and detail in _DETAILS[role] and (role is not Role.NAME or _may_be_names(table.values(column))):
            found.setdefault(detail, column)
    if Detail.SURNAME in found and Detail.GIVEN_NAME in found:
        found.pop(Detail.NAME, None)
    return sorted(found.values())


def _may_be_names(values: Sequence[str]) -> bool:
    """A column called Name may as well name the test or the specimen."""
    unlike = [each for each in values if re.search(r"\d\d", each) or _is_clinical(each)]
    return len(unlike) <= len(values) / 4


def _is_clinical(value: str) -> bool:
    words = ("patholog", "cytolog", "histolog", "report", "specimen", "biops", "ectomy")
    return any(map(value.lower().__contains__, words)) or (value.count(" ") > 3 and sounds_like_a_diagnosis(value))


class PatientColumns:
    """Reads a row's name, birth date and sex.

    Attributes:
        kept_years_only: Whether a birth date has been cut to its year, since nothing showed its order.
    """

    def __init__(self, table: InputTable, columns: dict[Role, tuple[int, ...]]) -> None:
        self._table, self._names = table, _name_parts(table, columns[Role.NAME])
        self._born, self._sex = (next(iter(columns[role]), None) for role in (Role.BIRTH_DATE, Role.SEX))
        if self._sex is not None and "0" in table.values(self._sex):  # Nothing says whether 1 is then male or female.
            self._sex = None
        self._own_order = None if self._born is None else settled_order(table.values(self._born))
        self.kept_years_only = False

    def name(self, cells: Sequence[str]) -> str:
        return name_from({detail: cells[column] for detail, column in self._names.items()}) if self._names else ""

    def sex(self, cells: Sequence[str]) -> str:
        return "" if self._sex is None else read_sex(cells[self._sex])

    def born(self, cells: Sequence[str], order: DateOrder | None) -> tuple[str, str]:
        """The birth date, and also its cell if only `order`, that of the other dates, told how to read it."""
        if self._born is None:
            return "", ""
        written = cells[self._born].strip()
        if self._own_order or len(possible_orders(written)) < 2:
            return read_birth_date(written, self._own_order), ""
        self.kept_years_only |= not order
        return read_birth_date(written, order), written


def _name_parts(table: InputTable, columns: Sequence[int]) -> dict[Detail, int]:
    """Headers that regdesk does not know are taken in the user's order: the surname, and then the given name."""
    by_header = {detail_of_label(table.written_headers[column]): column for column in columns}
    known = {detail: column for detail, column in by_header.items() if detail and detail in _NAME_PARTS}
    if len(known) == len(columns):
        return known
    return dict(zip(_NAME_PARTS[:2] if len(columns) > 1 else (Detail.NAME,), columns, strict=False))
