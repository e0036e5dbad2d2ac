"""Which reports to learn from, the registry's codes, and what to learn."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QRadioButton, QWidget

from regdesk.domain.labels import task_name
from regdesk.domain.messages import text_of
from regdesk.domain.wording import counted
from regdesk.intake.account import ReadAccount
from regdesk.intake.options import LabelLayoutOptions
from regdesk.intake.source import Source
from regdesk.services.patients.registry_tumors import LabelsFile
from regdesk.services.training.sources import CohortPreview, TrainingSources, preview_cohort
from regdesk.ui import dialogs
from regdesk.ui.session import Session
from regdesk.ui.teaching.match_card import MatchCard
from regdesk.ui.teaching.step import LatestJob, WizardStep, explained, in_words, indented
from regdesk.ui.teaching.tumor_columns import ask_for_columns
from regdesk.ui.widgets.controls import button, combo_box, label, set_items
from regdesk.ui.widgets.layouts import STRETCH, hbox, vbox

_CODED = ("site", "histology", "laterality")
_TUMORS = "A table, a CanReg5 export or NAACCR XML. Not needed if the reports have labels."
_FIRST = "Choose the file of tumors that your registry has coded. regdesk then matches it to the reports."


class FileChoice(QWidget):
    changed = Signal()

    def __init__(self, name: str, text: str, without: str, *more: QWidget) -> None:
        super().__init__()
        self.path: Path | None = None
        self._without, self._name = without, label(elide=True)
        self.choose = button(text, lambda: dialogs.choose_file(self, f"Choose {name}", self._take))
        self._remove = button("Remove", lambda: self._take(None), "plain")
        self._remove.setAccessibleName(f"Remove {name}")
        self.setLayout(hbox(self.choose, self._name, *more, self._remove, spacing=6, stretch=self._name))
        self._take(None)

    def _take(self, path: Path | None) -> None:
        self.path = path
        self._name.setText(path.name if path else self._without)
        self._remove.setVisible(bool(path))
        self.changed.emit()


class DataStep(WizardStep):
    files_requested = Signal(list, object)
    settled = Signal()  # The tumors that were just chosen are enough to go on with.

    def __init__(self, session: Session) -> None:
        super().__init__("Reports and codes")
        self._session, self._job = session, LatestJob(session, self)
        self.found: CohortPreview | None = None
        self._files, self._choices = TrainingSources(""), LabelLayoutOptions()
        self._stored, self._counts = QRadioButton(), (-1, -1)
        self._from_files, self._file_names = QRadioButton("Reports in files"), label(elide=True)
        self._from_files.toggled.connect(self.check)
        session.overview_changed.connect(self._follow_workspace)
        choose_files = button("Choose &files…", self._choose_files)
        self._columns = button("C&olumns…", self._ask_for_columns, "plain")
        self.tumors = FileChoice("the coded tumors", "Choose the &tumors…", "None chosen", self._columns)
        self.tumors.changed.connect(lambda: self._choose_columns(LabelLayoutOptions()))
        self._groups = FileChoice("your group table", "Your own &group table…", "Optional")
        self._groups.changed.connect(self.check)
        self.tumors.choose.setMinimumWidth(self._groups.choose.sizeHint().width())
        self._task = combo_box("What to learn", self.check, 26)
        self._offer_tasks([])
        self.card = MatchCard(session)
        self.initial_focus = self.tumors.choose
        self.set_content(
            vbox(
                label("Reports", "heading"),
                explained(self._stored, "Your reviewers' decisions are used too."),
                self._from_files,
                indented(hbox(choose_files, self._file_names, STRETCH, spacing=6)),
                spacing=6,
            ),
            vbox(label("Coded tumors", "heading"), label(_TUMORS, "quiet", wrap=True), self.tumors, self._groups),
            vbox(
                label("What to learn", "heading"),
                hbox(self._task, STRETCH),
                label("The model's other answers stay as they are.", "quiet", wrap=True),
            ),
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_workspace()

    def check(self) -> None:
        labels = LabelsFile(self.tumors.path, self._choices, self._groups.path) if self.tumors.path else None
        files = self._files if self._from_files.isChecked() else TrainingSources("")
        material = TrainingSources(self._task.currentData(), files.sources, files.unread, labels)
        self._session.input_files += filter(None, (self.tumors.path, self._groups.path))
        self._groups.setEnabled(bool(labels))
        self._job.cancel()
        if self._from_files.isChecked() and not files.sources:
            self._show(None, "Choose the files of reports to learn from.")
            return
        self._show(None, "Checking…")
        self._job.run(
            "Checking what matches",
            lambda workspace, progress: preview_cohort(workspace, material, progress),
            self._show_found,
            lambda error: self._show(None, f"{in_words(self._session, error)} Change a choice to check again."),
        )

    def stop_work(self) -> None:
        self._job.cancel()

    def _follow_workspace(self) -> None:
        """The user may import or review, and come back."""
        reports, waiting = self._session.overview.reports, self._session.overview.waiting
        if self.isVisible() and self._counts != (reports, waiting):
            self._counts = reports, waiting
            self._stored.setText(f"The reports in this workspace ({reports:,})")
            self._stored.setEnabled(bool(reports))
            if not self._files.sources:
                (self._stored if reports else self._from_files).setChecked(True)
            self.check()

    def _show_found(self, found: CohortPreview) -> None:
        verdict, asking = text_of(found.problem), found.needs_column_choice and found.inputs.labels
        if asking:
            verdict += " Say which under Columns."
        elif verdict and found.reports and not found.inputs.labels:
            verdict = f"{_FIRST}\n\n{verdict}" if found.patients else _FIRST
        self._offer_tasks(found.columns)
        self._show(found, verdict)
        if asking and self.isVisible():
            self._ask_for_columns()
        elif found.cohort and self.tumors.choose is self.window().focusWidget():
            self.settled.emit()

    def _show(self, found: CohortPreview | None, verdict: str) -> None:
        self.found = found
        self._columns.setVisible(bool(self.tumors.path))
        self._columns.setEnabled(bool(found and (found.tables or found.tumors)))
        self.card.show_match(found, verdict)
        self.changed.emit()

    def _offer_tasks(self, columns: Sequence[str]) -> None:
        titles = {task.name: task.title for task in self._session.overview.tasks}
        titles |= {name: name.capitalize() for name in _CODED if name not in titles}
        titles |= {task_name(header): f"Column: {header}" for header in columns if task_name(header) not in titles}
        if chosen := self._task.currentData():
            titles.setdefault(chosen, self._task.currentText())
        set_items(self._task, [(title, name) for name, title in titles.items() if name], chosen)

    def _choose_files(self) -> None:
        def opened(sources: list[Source], account: ReadAccount) -> None:
            self._files = TrainingSources("", sources, account.rejects)
            self._file_names.setText(sources[0].path.name if len(sources) == 1 else counted(len(sources), "file"))
            self._from_files.setChecked(True)
            self.check()

        self.files_requested.emit([self._task.itemData(at) for at in range(self._task.count())], opened)

    def _ask_for_columns(self) -> None:
        if self.found:
            ask_for_columns(self, self.found, self._choose_columns)

    def _choose_columns(self, choices: LabelLayoutOptions) -> None:
        self._choices = choices
        self.check()
