"""Two patients side by side, with a word on how each of their details agrees."""

from collections.abc import Callable, Iterable

from PySide6.QtWidgets import QFrame, QGridLayout

from regdesk.domain.identity.comparison import BirthMatch, Comparison, IdMatch, compare
from regdesk.domain.identity.ids import id_key
from regdesk.domain.identity.names import NameMatch
from regdesk.domain.identity.person import PatientRecord, Person
from regdesk.ui.widgets.controls import characters_width, label, set_kind

_SAME, _DIFFERENT = "Same", "Different"
_NAME_WORDS = {
    NameMatch.SAME: _SAME,
    NameMatch.INCOMPLETE: "Fits",
    **dict.fromkeys((NameMatch.SURNAME_TYPO, NameMatch.TYPO), "Nearly the same"),
    NameMatch.PARTLY: "Partly the same",
    NameMatch.DIFFERENT: _DIFFERENT,
}
_BIRTH_WORDS = {
    BirthMatch.SAME: _SAME,
    BirthMatch.INCOMPLETE: "Fits",
    BirthMatch.TYPO: "Nearly the same",
    BirthMatch.DIFFERENT: _DIFFERENT,
}
_ID_WORDS = {IdMatch.SAME: _SAME, IdMatch.OTHER_ISSUER: "Other issuer", IdMatch.NONE: _DIFFERENT}
# By a row's title: what a report gives for it, and the word for how two patients agree in it.
_ROWS: dict[str, tuple[Callable[[Person], Iterable[str]], Callable[[Comparison], str]]] = {
    "Name": (lambda person: [person.name], lambda found: _NAME_WORDS.get(found.name, "")),
    "Born": (lambda person: [person.born], lambda found: _BIRTH_WORDS.get(found.birth, "")),
    "Sex": (lambda person: [person.sex], lambda found: _DIFFERENT if found.sex_differs else _SAME),
    "Id": (
        lambda person: [f"{each.value} ({each.issuer})" if each.issuer else each.value for each in person.ids],
        lambda found: _ID_WORDS[found.id],
    ),
    "Lab": (lambda person: [person.lab], lambda _: ""),
}


class PairCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(4)
        grid.setContentsMargins(12, 10, 12, 10)
        self._titles = [label("", "heading", elide=True) for _ in range(2)]
        self.rows = {title: [label("", elide=True) for _ in range(3)] for title in _ROWS}
        for column, heading in enumerate(self._titles, 1):
            grid.addWidget(heading, 0, column)
            grid.setColumnStretch(column, 1)
        grid.setColumnMinimumWidth(3, characters_width(self, 15))
        for row, (title, cells) in enumerate(self.rows.items(), 1):
            for column, cell in enumerate((label(title, "quiet"), *cells)):
                grid.addWidget(cell, row, column)

    def show_pair(self, first: PatientRecord, second: PatientRecord) -> None:
        found = compare(first.people, second.people)
        for heading, record in zip(self._titles, (first, second), strict=True):
            heading.setText(f"Patient number {record.key}")
        for title, (values, agreement) in _ROWS.items():
            sides = [_distinct(value for person in each.people for value in values(person)) for each in (first, second)]
            verdict = agreement(found) if all(sides) else ""
            for cell, text in zip(self.rows[title], (*(each or "Not given" for each in sides), verdict), strict=True):
                cell.setText(text)
                set_kind(cell, "quiet" if text in ("Not given", _SAME) else "attention" if text is verdict else "")


def _distinct(values: Iterable[str]) -> str:
    """Each value once, however it is capitalized or padded."""
    spellings: dict[str, str] = {}
    for value in filter(None, values):
        spellings.setdefault(id_key(value), value)
    return "; ".join(spellings.values())
