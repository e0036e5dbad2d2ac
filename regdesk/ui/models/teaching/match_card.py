"""The card beside the wizard's first step."""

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

_ClassCount = tuple[str, int]  # A class's description, and its number of patients.
_CAPTIONS = ("patients to learn from", "reports of theirs", "labelled or decided")


class MatchCard(QFrame):
    """Shows how many patients and reports matched, who is left out, and the number of patients in each class."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._session = session
        self._preview: CohortPreview | None = None
        self._figures = [label("", "figure") for _ in _CAPTIONS]
        self._problem_notice = NoticeBar()
        self.notes, self.classes = (
            SummaryText("What matched"),
            RecordTable[_ClassCount]("Patients by code", _CLASS_COLUMNS),
        )
        self.classes.stretch_first_column()
        self._save_button = button("Save what did and did not match…", self._save_match)
        figures = zip(self._figures, _CAPTIONS, strict=True)
        details = stretch_equally(hbox(self.notes, self.classes, spacing=12))
        self._details = frame(vbox(details, hbox(self._save_button, STRETCH)))
        layout = vbox(
            label("What matched", "heading"),
            hbox(*(vbox(figure, label(caption, "quiet", elide=True), spacing=0) for figure, caption in figures)),
            self._problem_notice,
            self._details,
            STRETCH,
            stretch=self._details,
        )
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)

    def show_match(self, preview: CohortPreview | None, problem_text: str) -> None:
        """Shows `preview`, or dashes for None, and any `problem_text` as a notice."""
        self._preview = preview
        counts = (preview.patients, preview.patient_reports, preview.labelled) if preview else (None,) * 3
        for figure, count in zip(self._figures, counts, strict=True):
            figure.setText("–" if count is None else f"{count:,}")
        self._problem_notice.set_text(problem_text)
        self._details.setVisible(bool(preview and (preview.notes or preview.classes)))
        if preview:
            left_out = [
                f"Left out {counted(count, 'patient')}. {reason}." for reason, count in preview.left_out.items()
            ]
            self.notes.show_lines([*preview.notes, *left_out])
            self.classes.record_model.reset(list(preview.classes.items()))
            self._save_button.setVisible(bool(preview.match))

    def _save_match(self) -> None:
        if preview := self._preview:
            exports.save_table(self, self._session, "match list", lambda _, path, progress: preview.save_match(path))


_CLASS_COLUMNS = [
    TableColumn[_ClassCount]("Code", lambda count: count[0], 20),
    TableColumn[_ClassCount](
        "Patients",
        lambda count: f"too few: {count[1]:,}" if count[1] < FEWEST_IN_A_CLASS else f"{count[1]:,}",
        11,
        lambda count: count[1] < FEWEST_IN_A_CLASS,
        numeric=True,
    ),
]
