"""A report's answers, a panel to a task. A small screen has room for two, so of more, one at a time is unfolded."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import chain, repeat

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea

from regdesk.domain.result import Result
from regdesk.domain.task import Task
from regdesk.ui.widgets.basics import STRETCH, column, frame
from regdesk.ui.widgets.report.answer_panel import SPARE_KEYS, AnswerPanel, has_letters

_NO_KEYS = ("", "")
_ROOMY_LINES = 22


class AnswerPanels(QScrollArea):
    chosen = Signal(str, str)
    wants_search = Signal(object)  # With the task.

    def __init__(self, with_keys: bool) -> None:
        super().__init__(widgetResizable=True)
        self._with_keys = with_keys
        self._panels: list[AnswerPanel] = []
        self._stack = column(spacing=10)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(frame(column(self._stack, STRETCH)))

    def action_of(self, key: str) -> Callable[[], None] | None:
        return next((panel.keys[key] for panel in self._panels if key in panel.keys), None)

    def show_result(self, result: Result, tasks: Sequence[Task], open_tasks: Collection[str]) -> None:
        self._use(tasks)
        for panel in self._panels:
            panel.show_result(result)
        self._fit()
        self._unfold(min(self._panels, key=lambda panel: panel.task.name not in open_tasks), scroll=bool(open_tasks))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        for panel in self._panels:
            panel.show_suggestions(self.height() >= self.fontMetrics().height() * _ROOMY_LINES)

    def _unfold(self, first: AnswerPanel, scroll: bool = True) -> None:
        for panel in self._panels:
            folded = len(self._panels) > 2 and panel is not first
            panel.fold(folded)
            panel.reason.setVisible(panel.reason.text() not in ("", first.reason.text() * folded))
        if scroll:  # Once the panels are laid out.
            QTimer.singleShot(0, first, lambda: self.verticalScrollBar().setValue(first.y()))

    def _use(self, tasks: Sequence[Task]) -> None:
        if repr([panel.task for panel in self._panels]) == repr(list(tasks)):  # Equality ignores the classes' order.
            return
        for panel in self._panels:
            panel.hide()
            panel.deleteLater()
        spare = chain(SPARE_KEYS, repeat(_NO_KEYS))
        self._panels = [
            AnswerPanel(task, position, self._with_keys, _NO_KEYS if has_letters(task) else next(spare))
            for position, task in enumerate(tasks)
        ]
        for panel in self._panels:
            panel.chosen.connect(self.chosen)
            panel.wants_search.connect(partial(self.wants_search.emit, panel.task))
            panel.wants_room.connect(partial(self._unfold, panel))
            self._stack.addWidget(panel)
