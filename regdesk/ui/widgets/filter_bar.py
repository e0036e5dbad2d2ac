"""The search box and filters above a list of reports."""

from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from regdesk.domain.dates import parse_date
from regdesk.domain.filter import Filter
from regdesk.domain.messages import Reason
from regdesk.domain.messages.reasons import kind_of_reason
from regdesk.domain.result import Status
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import STRETCH, button, characters, column, combo, fill, row
from regdesk.ui.wording import STATUS, class_name

_TYPING_PAUSE_MS = 250


class SearchBox(QLineEdit):
    """Signals once the user pauses or presses Enter."""

    settled = Signal()

    def __init__(self, name: str, hint: str) -> None:
        super().__init__(placeholderText=hint, clearButtonEnabled=True, maxLength=200)
        self.setAccessibleName(name)
        self.setAcceptDrops(False)  # A file dropped here is for the window to import.
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self.settled)
        self.textEdited.connect(lambda: self._pause.start())
        self.returnPressed.connect(self._pause.stop)
        self.returnPressed.connect(self.settled)

    def enter(self) -> None:
        self.setFocus()
        self.selectAll()


class FilterBar(QWidget):
    changed = Signal()
    finished = Signal()  # With Enter.

    def __init__(self, session: Session, for_review: bool) -> None:
        super().__init__()
        self._session, self._for_review = session, for_review
        self._import_key = 0
        self.search = SearchBox("Search", "Search text or ids (Ctrl+F)")
        self._since, self._until = SearchBox("Collected from", "From date"), SearchBox("Collected until", "To date")
        for box in (self.search, self._since, self._until):
            box.settled.connect(self.changed)
            box.returnPressed.connect(self.finished)
        for box in (self._since, self._until):
            box.setFixedWidth(characters(self, 12) + 24)
            box.setToolTip("A collection date, year first: 2024, 2024-03 or 2024-03-14")
        self._codes: dict[str, QComboBox] = {}
        self._first_tasks, self._more_tasks = row(spacing=6), row(STRETCH, spacing=6)
        self._standing = combo("Reason" if for_review else "Status", self.changed.emit)
        self._lab = combo("Lab", self.changed.emit, 7)
        self._one_import = button("Show every import", lambda: self.reset(), "plain")
        boxes = (self._first_tasks, self._standing, self._lab, self._since, self._until)
        layout = row(self.search, *boxes, self._one_import, spacing=6)
        self.search.setMinimumWidth(characters(self, 16))
        layout.setStretchFactor(self.search, 3)
        layout.setStretchFactor(self._standing, 2 * for_review)
        self.setLayout(column(layout, self._more_tasks, spacing=4))
        session.counted.connect(self._offer_choices)
        session.emptied.connect(self.reset)
        self._offer_choices()
        self._one_import.hide()

    @property
    def filter(self) -> Filter:
        standing = self._standing.currentData()
        until = _typed_date(self._until)
        return Filter(
            search=self.search.text().strip(),
            codes={task: box.currentData() for task, box in self._codes.items() if box.currentData()},
            status=Status.REVIEW if self._for_review else Status(standing) if standing else None,
            lab=self._lab.currentData(),
            since=_typed_date(self._since),
            until=until and until + "-12-31"[len(until) - 4 :],
            reason=self._reason,
            import_key=self._import_key,
        )

    def reset(self, import_key: int = 0, search: str = "") -> None:
        self._import_key = import_key
        self._one_import.setVisible(bool(import_key))
        self.search.setText(search)
        for box in (self._since, self._until):
            box.clear()
        for choice in (*self._codes.values(), self._standing, self._lab):
            choice.setCurrentIndex(0)
        self.changed.emit()

    @property
    def _reason(self) -> Reason | None:
        return Reason.__members__.get(self._standing.currentData()) if self._for_review else None

    def _offer_choices(self) -> None:
        overview, reason = self._session.overview, self._reason
        reasons = sorted((kind_of_reason(each), each.name) for each in {*overview.reasons, *filter(None, [reason])})
        statuses = [(words, status.value) for status, words in STATUS.items()]
        self._offer_tasks(overview.tasks)
        for box, everything, entries in (
            (
                self._standing,
                "All reasons" if self._for_review else "Any status",
                reasons if self._for_review else statuses,
            ),
            (self._lab, "All labs", [(lab, lab) for lab in overview.labs]),
        ):
            fill(box, [(everything, ""), *entries], box.currentData())
        self._lab.setVisible(bool(overview.labs))

    def _offer_tasks(self, tasks: list[Task]) -> None:
        if list(self._codes) != [task.name for task in tasks]:
            for box in self._codes.values():
                box.hide()
                box.deleteLater()
            self._codes = {task.name: combo(task.title, self.changed.emit, 12) for task in tasks}
            previous: QWidget = self.search
            for position, box in enumerate(self._codes.values()):
                place = self._first_tasks if position < 2 else self._more_tasks
                place.insertWidget(place.count() - (position >= 2), box)
                box.setMinimumWidth(1)  # However many there are, they do not widen the window.
                self.setTabOrder(previous, box)
                previous = box
        for task in tasks:
            named = task.describe if task.name == METASTASIS.name else partial(class_name, task)
            everything = "All groups" if task.name == TUMOR_GROUP.name else f"Any {task.title.lower()}"
            box = self._codes[task.name]
            fill(box, [(everything, ""), *((named(code), code) for code in task.choices)], box.currentData())


def _typed_date(box: QLineEdit) -> str:
    """What is not yet a date filters nothing, and is shown struck through."""
    try:
        found = parse_date(box.text())
    except ValueError:
        found = ""
    font = box.font()
    font.setStrikeOut(bool(box.text()) and not found)
    box.setFont(font)
    return found
