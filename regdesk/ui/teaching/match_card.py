"""What matched, who is left out, and whether that is enough to learn from."""

from PySide6.QtWidgets import QFrame

from regdesk.domain.wording import counted
from regdesk.services.training.sources import CohortPreview
from regdesk.services.training.splits import FEWEST_IN_A_CLASS
from regdesk.ui import exports
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import SummaryText, button, label
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, stretch_equally, vbox
from regdesk.ui.widgets.notices import NoticeBar
from regdesk.ui.widgets.record_table import RecordTable, TableColumn

_Count = tuple[str, int]
_CAPTIONS = ("patients to learn from", "reports of theirs", "labelled or decided")


class MatchCard(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._session = session
        self._found: CohortPreview | None = None
        self._figures = [label("", "figure") for _ in _CAPTIONS]
        self._verdict = NoticeBar()
        self.notes, self.classes = SummaryText("What matched"), RecordTable[_Count]("Patients by code", _CLASSES)
        self.classes.stretch_first_column()
        self._save = button("Save what did and did not match…", self._save_match)
        figures = zip(self._figures, _CAPTIONS, strict=True)
        details = stretch_equally(hbox(self.notes, self.classes, spacing=12))
        self._details = frame(vbox(details, hbox(self._save, STRETCH)))
        layout = vbox(
            label("What matched", "heading"),
            hbox(*(vbox(figure, label(caption, "quiet", elide=True), spacing=0) for figure, caption in figures)),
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
        self._verdict.set_text(verdict)
        self._details.setVisible(bool(found and (found.notes or found.classes)))
        if found:
            left_out = [f"Left out {counted(count, 'patient')}. {why}." for why, count in found.left_out.items()]
            self.notes.show_lines([*found.notes, *left_out])
            self.classes.record_model.reset(list(found.classes.items()))
            self._save.setVisible(bool(found.match))

    def _save_match(self) -> None:
        if found := self._found:
            exports.save_table(self, self._session, "match list", lambda _, path, progress: found.save_match(path))


_CLASSES = [
    TableColumn[_Count]("Code", lambda count: count[0], 20),
    TableColumn[_Count](
        "Patients",
        lambda count: f"{'too few: ' * (count[1] < FEWEST_IN_A_CLASS)}{count[1]:,}",
        11,
        lambda count: count[1] < FEWEST_IN_A_CLASS,
        numeric=True,
    ),
]
