"""Where each answer of a report stands, with the suggestions and the keys that decide it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton

from regdesk.domain.result import Answer, Result
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, UNDETERMINED, Task
from regdesk.ui import wording
from regdesk.ui.widgets.basics import STRETCH, button, column, frame, keyed_button, label, row

# Fixed, so that fingers learn them, and so that an audit needs no suggestion.
KEYS = {
    TUMOR_GROUP.name: dict(zip(TUMOR_GROUP.choices, "UIBLMGYHKSEDCONQ", strict=True)),
    METASTASIS.name: {"negative": "X", "positive": "P", UNDETERMINED: "W"},
}
_SUGGESTIONS = 3


class AnswerPanel(QFrame):
    """One task's part of the panel."""

    chosen = Signal(str, str)

    def __init__(self, task: Task, position: int, with_keys: bool) -> None:
        super().__init__()
        self.task = task
        self._keys = KEYS.get(task.name, {}) if with_keys else {}
        self._ranked: list[str] = []
        self._standing_code = ""
        self.standing = label("", "quiet")
        self.reason = label("", "attention", wrap=True)
        swatch = frame(row(), f"evidence{min(position, 1)}")
        swatch.setFixedSize(12, 12)
        swatch.setToolTip("The color of this answer's evidence in the report")
        many = len(task.classes) > _SUGGESTIONS
        self._suggestions = [keyed_button("", partial(self._take, at), "choice") for at in range(_SUGGESTIONS * many)]
        self._shares = [label("", "quiet") for _ in self._suggestions]
        for suggestion, share in zip(self._suggestions, self._shares, strict=True):
            suggestion.setLayout(row(STRETCH, share))
            share.setContentsMargins(0, 0, 8, 0)
        self._choices: dict[str, QPushButton] = {}
        grid, across = QGridLayout(), 4 if many else 1
        grid.setSpacing(3)
        make = keyed_button if self._keys else button
        for at, (code, title) in enumerate(task.choices.items()):
            shown = ("?" if code == UNDETERMINED else code) if many else title
            choice = self._choices[code] = make(self._keyed(code, shown), partial(self._choose, code), "choice")
            choice.setCheckable(True)
            choice.setToolTip(title)
            choice.setAccessibleName(f"{task.title}: {title}")
            grid.addWidget(choice, at // across, at % across)
        heading = row(swatch, label(task.title, "heading"), STRETCH, self.standing, spacing=6)
        self.setLayout(column(heading, self.reason, column(*self._suggestions, spacing=3), grid, spacing=6))

    def show_result(self, result: Result) -> None:
        answer = result.answers[self.task.name]
        self.standing.setText(self._standing(answer, result.blind))
        self.reason.setText(answer.reason)
        self.reason.setVisible(bool(answer.reason))
        ranked = answer.ranked(self.task) if answer.prediction.scores and not result.blind else []
        self._ranked = [code for code, _ in ranked]
        for at, (suggestion, share) in enumerate(zip(self._suggestions, self._shares, strict=True)):
            suggestion.setVisible(at < len(ranked))
            if at < len(ranked):
                code, probability = ranked[at]
                suggestion.setText(self._keyed(code, self.task.classes[code]))
                share.setText(wording.percent(probability))
        self._standing_code = answer.code
        self._mark_standing_code()

    def _standing(self, answer: Answer, blind: bool) -> str:
        if answer.reason and (blind or not answer.prediction.scores):
            return wording.STATUS[answer.status]
        if answer.code and answer.decision:
            return f"{answer.code}, by {answer.decision.user[:18]}"
        said = answer.prediction
        sure = wording.percent(said.confidence)
        return f"{said.suggested}? {sure}" if answer.reason else f"Auto: {said.suggested} {sure}"

    def _keyed(self, code: str, text: str) -> str:
        return (f"{self._keys[code]} · {text}" if code in self._keys else text).replace("&", "&&")

    def _take(self, position: int) -> None:
        self._choose(self._ranked[position])

    def _choose(self, code: str) -> None:
        self._mark_standing_code()  # A click shows as chosen only once it is saved.
        self.chosen.emit(self.task.name, code)

    def _mark_standing_code(self) -> None:
        for code, choice in self._choices.items():
            choice.setChecked(code == self._standing_code)
