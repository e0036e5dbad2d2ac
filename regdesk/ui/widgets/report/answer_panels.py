"""The panels beside a report that show its answers, with the buttons and keys that decide them."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import chain, repeat

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea

from regdesk.domain.messages import joined_text
from regdesk.domain.result import Answer, Result
from regdesk.domain.task import UNDETERMINED, Task
from regdesk.ui import wording
from regdesk.ui.widgets.controls import (
    PushButton,
    button,
    characters_width,
    escape_mnemonics,
    escape_tooltip,
    label,
    set_kind,
)
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, vbox
from regdesk.ui.widgets.report.answer_keys import LETTER_KEYS, NO_KEYS, SPARE_KEYS, has_letters

_MAX_SUGGESTIONS = 3
_MIN_LINES_FOR_ALL_SUGGESTIONS = 22


class AnswerButton(PushButton):
    """The button for one answer, with its key at the left and its probability at the right."""

    def __init__(self, on_click: Callable[[], None], takes_focus: bool) -> None:
        super().__init__("", on_click, "choice")
        if not takes_focus:
            self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._key_label, self._probability = label("", "key"), label("", "quiet")
        self._key_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._key_label.setFixedWidth(19)
        layout = hbox(self._key_label, STRETCH, self._probability)
        layout.setContentsMargins(4, 4, 8, 4)
        self.setLayout(layout)

    def set_answer(self, key: str, text: str, probability: str = "") -> None:
        elided = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, characters_width(self, 28))
        self.setText(escape_mnemonics(elided))
        self.setAccessibleDescription(", ".join(filter(None, (key and f"Key {key}", probability))))
        self._key_label.setText(key)
        self._key_label.setVisible(bool(key))
        self._probability.setText(probability)
        set_kind(self, "keyed" if key else "choice")


class AnswerPanel(QFrame):
    """One task's answer: its status, its reason for review, the top suggestions, and a button for each lettered code.

    `position` is the task's place among the model's tasks, which sets its evidence color. With `with_keys`, the buttons
    show their keys, and `key_actions` says what each key does. `spare_keys` is a pair from `SPARE_KEYS`, or `NO_KEYS`.
    """

    answer_chosen = Signal(str, str)  # The task's name, and the code.
    search_requested = Signal()
    expand_requested = Signal()

    def __init__(self, task: Task, position: int, with_keys: bool, spare_keys: tuple[str, str]) -> None:
        super().__init__()
        self.task = task
        letter_keys = {code: key for code, key in LETTER_KEYS.get(task.name, {}).items() if code in task.choices}
        self._letters = letter_keys if with_keys else {}
        search_key, self._digits = spare_keys if with_keys else ("", "")
        self._ranked_codes: list[str] = []
        self._current_code = ""
        self.status_label = label("", "quiet")
        self.reason = label("", "attention", wrap=True, elide=True)
        swatch = frame(hbox(), f"evidence{min(position, 1)}")
        swatch.setFixedSize(12, 12)
        swatch.setToolTip("The color of this answer's evidence in the report")
        few_classes = has_letters(task) and len(task.classes) <= _MAX_SUGGESTIONS
        self._suggestion_buttons = [
            AnswerButton(partial(self._choose_suggestion, index), False)
            for index in range(0 if few_classes else _MAX_SUGGESTIONS)
        ]
        self._code_buttons: dict[str, AnswerButton] = {}
        grid, grid_columns = QGridLayout(), 1 if few_classes else 4
        grid.setSpacing(3)
        for index, code in enumerate(letter_keys):
            code_button = self._code_buttons[code] = AnswerButton(partial(self._choose, code), not with_keys)
            shown = task.describe(code) if few_classes else "?" if code == UNDETERMINED else code
            code_button.set_answer(self._letters.get(code, ""), shown)
            code_button.setCheckable(True)
            code_button.setToolTip(escape_tooltip(task.describe(code)))
            code_button.setAccessibleName(f"{task.title}: {task.describe(code)}")
            grid.addWidget(code_button, *divmod(index, grid_columns))
        buttons = vbox(vbox(*self._suggestion_buttons, spacing=3), grid, spacing=6 if letter_keys else 3)
        if not has_letters(task):
            search = AnswerButton(self.search_requested.emit, not search_key)
            search.set_answer(search_key, f"Search all {len(task.choices):,} answers…")
            search.setAccessibleName(f"{task.title}: search")
            buttons.addWidget(search)
        self._buttons = frame(buttons)
        self._expand_button = button("Show", self.expand_requested.emit, "plain")
        self._expand_button.setAccessibleName(f"{task.title}: show the choices")
        heading = hbox(
            swatch, label(task.title, "heading", elide=True), STRETCH, self.status_label, self._expand_button, spacing=6
        )
        self.setLayout(vbox(heading, self.reason, self._buttons, spacing=6))

        self.key_actions: dict[str, Callable[[], None]] = {
            **{key: partial(self._choose, code) for code, key in self._letters.items()},
            **{digit: partial(self._choose_suggestion, index) for index, digit in enumerate(self._digits)},
            search_key: self.search_requested.emit,
        }

    def set_collapsed(self, collapsed: bool) -> None:
        self._buttons.setVisible(not collapsed)
        self._expand_button.setVisible(collapsed)

    def show_result(self, result: Result) -> None:
        answer = result.answers[self.task.name]
        self.status_label.setText(self._status_text(answer, result.blind))
        overruled = None if result.blind else answer.earlier_model_note
        self.reason.setText(joined_text((answer.reason, overruled), ". "))
        ranked = answer.ranked(self.task) if answer.prediction.scores and not result.blind else []
        self._ranked_codes = [code for code, _ in ranked]
        for index, (suggestion, (code, probability)) in enumerate(zip(self._suggestion_buttons, ranked, strict=False)):
            key = self._letters.get(code) or self._digits[index : index + 1]
            suggestion.set_answer(key, self.task.describe(code), wording.percent(probability))
            suggestion.setToolTip(escape_tooltip(wording.class_name(self.task, code)))
        self._current_code = answer.code
        self._check_current_code()

    def show_suggestions(self, show_all: bool) -> None:
        """Shows the suggestions. Unless `show_all`, a task whose codes all have buttons shows only the best one."""
        shown = self._ranked_codes if show_all or not has_letters(self.task) else self._ranked_codes[:1]
        for index, suggestion in enumerate(self._suggestion_buttons):
            suggestion.setVisible(index < len(shown))

    def _status_text(self, answer: Answer, blind: bool) -> str:
        if answer.reason and (blind or not answer.prediction.scores):
            return wording.STATUS_LABELS[answer.status]
        if answer.code and answer.decision:
            return f"{wording.short_code(answer.code)}, by {answer.decision.user[:18]}"
        suggested = wording.short_code(answer.prediction.suggested)
        confidence = wording.percent(answer.prediction.confidence)
        return f"{suggested}?  {confidence} sure" if answer.reason else f"Auto-coded {suggested}, {confidence}"

    def _choose_suggestion(self, position: int) -> None:
        """Chooses the suggestion at `position`, or opens the search if there is none."""
        if self._buttons.isHidden():  # A digit must not choose a suggestion that the user has not seen.
            self.expand_requested.emit()
        elif position < len(self._ranked_codes):
            self._choose(self._ranked_codes[position])
        else:
            self.search_requested.emit()

    def _choose(self, code: str) -> None:
        self._check_current_code()  # A click shows as chosen only once it is saved.
        self.answer_chosen.emit(self.task.name, code)

    def _check_current_code(self) -> None:
        for code, code_button in self._code_buttons.items():
            code_button.setChecked(code == self._current_code)


class AnswerPanels(QScrollArea):
    """An `AnswerPanel` for each task. A small screen fits two, so with more tasks only one is expanded at a time."""

    answer_chosen = Signal(str, str)  # The task's name, and the code.
    search_requested = Signal(object)  # With the task.

    def __init__(self, with_keys: bool) -> None:
        super().__init__(widgetResizable=True)
        self._with_keys = with_keys
        self._panels: list[AnswerPanel] = []
        self._panel_layout = vbox(spacing=10)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(frame(vbox(self._panel_layout, STRETCH)))

    def action_for_key(self, key: str) -> Callable[[], None] | None:
        """The function that `key` triggers, or None if no panel uses that key."""
        return next((panel.key_actions[key] for panel in self._panels if key in panel.key_actions), None)

    def show_result(self, result: Result, tasks: Sequence[Task], undecided_tasks: Collection[str]) -> None:
        """Shows a report's answers, and expands the panel of the first task in `undecided_tasks`."""
        self._build_panels(tasks)
        for panel in self._panels:
            panel.show_result(result)
        self._fit_suggestions()
        self._expand(
            min(self._panels, key=lambda panel: panel.task.name not in undecided_tasks), scroll=bool(undecided_tasks)
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_suggestions()

    def _fit_suggestions(self) -> None:
        for panel in self._panels:
            panel.show_suggestions(self.height() >= self.fontMetrics().height() * _MIN_LINES_FOR_ALL_SUGGESTIONS)

    def _expand(self, expanded: AnswerPanel, scroll: bool = True) -> None:
        for panel in self._panels:
            collapsed = len(self._panels) > 2 and panel is not expanded
            panel.set_collapsed(collapsed)
            repeats_reason = collapsed and panel.reason.text() == expanded.reason.text()
            panel.reason.setVisible(bool(panel.reason.text()) and not repeats_reason)
        if scroll:  # Once the panels are laid out.
            QTimer.singleShot(0, expanded, lambda: self.verticalScrollBar().setValue(expanded.y()))

    def _build_panels(self, tasks: Sequence[Task]) -> None:
        """Replaces the panels if the tasks have changed."""
        if repr([panel.task for panel in self._panels]) == repr(list(tasks)):  # Equality ignores the classes' order.
            return
        for panel in self._panels:
            panel.hide()
            panel.deleteLater()
        spare_keys = chain(SPARE_KEYS, repeat(NO_KEYS))
        self._panels = [
            AnswerPanel(task, position, self._with_keys, NO_KEYS if has_letters(task) else next(spare_keys))
            for position, task in enumerate(tasks)
        ]
        for panel in self._panels:
            panel.answer_chosen.connect(self.answer_chosen)
            panel.search_requested.connect(partial(self.search_requested.emit, panel.task))
            panel.expand_requested.connect(partial(self._expand, panel))
            self._panel_layout.addWidget(panel)
