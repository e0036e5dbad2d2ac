"""Where each answer of a report stands, with the suggestions and the keys that decide it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QGridLayout

from regdesk.domain.messages import joined_text
from regdesk.domain.result import Answer, Result
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, UNDETERMINED, Task
from regdesk.ui import wording
from regdesk.ui.widgets.basics import STRETCH, button, column, frame, label, row, tooltip
from regdesk.ui.widgets.report.answer_button import AnswerButton

# Fixed, so that fingers learn them, and so that an audit needs no suggestion.
_LETTERS = {
    TUMOR_GROUP.name: dict(zip(TUMOR_GROUP.choices, "UIBLMGYHKSEDCONQ", strict=True)),
    METASTASIS.name: {"negative": "X", "positive": "P", UNDETERMINED: "W"},
}
# Each task with classes that have no letter takes the next of these: a key to search its classes, and its suggestions'.
SPARE_KEYS = (("F3", "123"), ("F4", "456"), ("F5", "789"), ("F6", ""), ("F7", ""), ("F8", ""))
ALL_KEYS = [
    *(letter for letters in _LETTERS.values() for letter in letters.values()),
    *(key for search, digits in SPARE_KEYS for key in (search, *digits)),
]
_SUGGESTIONS = 3


def has_letters(task: Task) -> bool:
    return task.choices.keys() <= _LETTERS.get(task.name, {}).keys()


class AnswerPanel(QFrame):
    """One task's part of the panel. Folded, it shows only where the answer stands."""

    chosen = Signal(str, str)
    wants_search = Signal()
    wants_room = Signal()

    def __init__(self, task: Task, position: int, with_keys: bool, spare_keys: tuple[str, str]) -> None:
        super().__init__()
        self.task = task
        lettered = {code: key for code, key in _LETTERS.get(task.name, {}).items() if code in task.choices}
        self._letters = lettered if with_keys else {}
        search_key, self._digits = spare_keys if with_keys else ("", "")
        self._ranked: list[str] = []
        self._standing_code = ""
        self.standing = label("", "quiet")
        self.reason = label("", "attention", wrap=True, cut=True)
        swatch = frame(row(), f"evidence{min(position, 1)}")
        swatch.setFixedSize(12, 12)
        swatch.setToolTip("The color of this answer's evidence in the report")
        few = has_letters(task) and len(task.classes) <= _SUGGESTIONS
        self._suggestions = [AnswerButton(partial(self._take, at), False) for at in range(0 if few else _SUGGESTIONS)]
        self._choices: dict[str, AnswerButton] = {}
        grid, across = QGridLayout(), 1 if few else 4
        grid.setSpacing(3)
        for at, code in enumerate(lettered):
            choice = self._choices[code] = AnswerButton(partial(self._choose, code), not with_keys)
            shown = task.describe(code) if few else "?" if code == UNDETERMINED else code
            choice.offer(self._letters.get(code, ""), shown)
            choice.setCheckable(True)
            choice.setToolTip(tooltip(task.describe(code)))
            choice.setAccessibleName(f"{task.title}: {task.describe(code)}")
            grid.addWidget(choice, *divmod(at, across))
        choosing = column(column(*self._suggestions, spacing=3), grid, spacing=6 if lettered else 3)
        if not has_letters(task):
            search = AnswerButton(self.wants_search.emit, not search_key)
            search.offer(search_key, f"Search all {len(task.choices):,} answers…")
            search.setAccessibleName(f"{task.title}: search")
            choosing.addWidget(search)
        self._choosing = frame(choosing)
        self._unfold = button("Show", self.wants_room.emit, "plain")
        self._unfold.setAccessibleName(f"{task.title}: show the choices")
        heading = row(swatch, label(task.title, "heading", cut=True), STRETCH, self.standing, self._unfold, spacing=6)
        self.setLayout(column(heading, self.reason, self._choosing, spacing=6))

        self.keys: dict[str, Callable[[], None]] = {
            **{key: partial(self._choose, code) for code, key in self._letters.items()},
            **{digit: partial(self._take, at) for at, digit in enumerate(self._digits)},
            search_key: self.wants_search.emit,
        }

    def fold(self, folded: bool) -> None:
        self._choosing.setVisible(not folded)
        self._unfold.setVisible(folded)

    def show_result(self, result: Result) -> None:
        answer = result.answers[self.task.name]
        self.standing.setText(self._standing(answer, result.blind))
        earlier = None if result.blind else answer.overruling
        self.reason.setText(joined_text((answer.reason, earlier), ". "))
        ranked = answer.ranked(self.task) if answer.prediction.scores and not result.blind else []
        self._ranked = [code for code, _ in ranked]
        for at, (suggestion, (code, probability)) in enumerate(zip(self._suggestions, ranked, strict=False)):
            key = self._letters.get(code) or self._digits[at : at + 1]
            suggestion.offer(key, self.task.describe(code), wording.percent(probability))
            suggestion.setToolTip(tooltip(wording.class_name(self.task, code)))
        self._standing_code = answer.code
        self._mark_standing_code()

    def show_suggestions(self, roomy: bool) -> None:
        """Where room is short, the runners-up give way, if they have a button among the letters."""
        shown = self._ranked if roomy or not has_letters(self.task) else self._ranked[:1]
        for at, suggestion in enumerate(self._suggestions):
            suggestion.setVisible(at < len(shown))

    def _standing(self, answer: Answer, blind: bool) -> str:
        if answer.reason and (blind or not answer.prediction.scores):
            return wording.STATUS[answer.status]
        if answer.code and answer.decision:
            return f"{wording.short_code(answer.code)}, by {answer.decision.user[:18]}"
        said, sure = wording.short_code(answer.prediction.suggested), wording.percent(answer.prediction.confidence)
        return f"{said}?  {sure} sure" if answer.reason else f"Auto-coded {said}, {sure}"

    def _take(self, position: int) -> None:
        if self._choosing.isHidden():  # A digit means nothing until its suggestion has been seen.
            self.wants_room.emit()
        elif position < len(self._ranked):
            self._choose(self._ranked[position])
        else:
            self.wants_search.emit()

    def _choose(self, code: str) -> None:
        self._mark_standing_code()  # A click shows as chosen only once it is saved.
        self.chosen.emit(self.task.name, code)

    def _mark_standing_code(self) -> None:
        for code, choice in self._choices.items():
            choice.setChecked(code == self._standing_code)
