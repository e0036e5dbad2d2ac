"""What matched, who is left out, and whether that is enough to learn from."""

from PySide6.QtWidgets import QFrame

from regdesk.domain.wording import counted
from regdesk.services.training.sources import CohortPreview
from regdesk.services.training.splits import FEWEST_IN_A_CLASS
from regdesk.ui import exports
from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import STRETCH, button, column, evenly, frame, label, row
from regdesk.ui.widgets.evaluation_report import Sentences
from regdesk.ui.widgets.notices import Notice
from regdesk.ui.widgets.table import Column, RecordTable

_Count = tuple[str, int]
_CAPTIONS = ("patients to learn from", "reports of theirs", "labelled or decided")


class MatchCard(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._session = session
        self._found: CohortPreview | None = None
        self._figures = [label("", "figure") for _ in _CAPTIONS]
        self._verdict = Notice()
        self.notes, self.classes = Sentences("What matched"), RecordTable[_Count]("Patients by code", _CLASSES)
        self.classes.keep_in_view()
        self._save = button("Save what did and did not match…", self._save_match)
        figures = zip(self._figures, _CAPTIONS, strict=True)
        details = evenly(row(self.notes, self.classes, spacing=12))
        self._details = frame(column(details, row(self._save, STRETCH)))
        layout = column(
            label("What matched", "heading"),
            row(*(column(figure, label(caption, "quiet", cut=True), spacing=0) for figure, caption in figures)),
            self._verdict,
            self._details,
            STRETCH,
            stretch=self._details,
        )
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)

    def show_match(self, found: CohortPreview | None, verdict: str) -> None:
        self._found = found
        counts = (found.patients, found.patient_reports, found.labelled) if found else (None,) * 3
        for figure, count in zip(self._figures, counts, strict=True):
            figure.setText("–" if count is None else f"{count:,}")
        self._verdict.say(verdict)
        self._details.setVisible(bool(found and (found.notes or found.classes)))
        if found:
            left_out = [f"Left out {counted(count, 'patient')}. {why}." for why, count in found.left_out.items()]
            self.notes.show_lines([*found.notes, *left_out])
            self.classes.rows.reset(list(found.classes.items()))
            self._save.setVisible(bool(found.match))

    def _save_match(self) -> None:
        if found := self._found:
            exports.save(self, self._session, "match list", lambda _, path, progress: found.save_match(path))


_CLASSES = [
    Column[_Count]("Code", lambda count: count[0], 20),
    Column[_Count](
        "Patients",
        lambda count: f"{'too few: ' * (count[1] < FEWEST_IN_A_CLASS)}{count[1]:,}",
        11,
        lambda count: count[1] < FEWEST_IN_A_CLASS,
        figures=True,
    ),
]
