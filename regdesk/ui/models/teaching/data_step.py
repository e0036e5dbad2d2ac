"""The wizard's first step."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QRadioButton, QWidget

from regdesk.domain.messages import text_of
from regdesk.domain.registry.labels import task_name
from regdesk.domain.wording import counted
from regdesk.intake.account import ReadAccount
from regdesk.intake.options import LabelLayoutOptions
from regdesk.intake.source import Source
from regdesk.services.patients.registry_tumors import LabelsFile
from regdesk.services.training.sources import CohortPreview, TrainingSources, preview_cohort
from regdesk.ui.models.teaching.match_card import MatchCard
from regdesk.ui.models.teaching.step import LatestJob, WizardStep, error_text, indented, with_explanation
from regdesk.ui.models.teaching.tumor_columns import ask_for_columns
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import button, combo_box, label, set_items
from regdesk.ui.widgets.layouts import STRETCH, hbox, vbox

_REGISTRY_TASKS = ("site", "histology", "laterality")
_TUMORS_HINT = "A table, a CanReg5 export or NAACCR XML. Not needed if the reports have labels."
_CHOOSE_TUMORS_FIRST = "Choose the file of tumors that your registry has coded. regdesk then matches it to the reports."


class FilePicker(QWidget):
    """A button that chooses one file, that file's name or else `placeholder`, and a button that removes it."""

    changed = Signal()

    def __init__(self, name: str, text: str, placeholder: str, *controls: QWidget) -> None:
        super().__init__()
        self.path: Path | None = None
        self._placeholder, self._file_name = placeholder, label(elide=True)
        self.choose_button = button(text, lambda: dialogs.choose_file(self, f"Choose {name}", self._set_path))
        self._remove_button = button("Remove", lambda: self._set_path(None), "plain")
        self._remove_button.setAccessibleName(f"Remove {name}")
        self.setLayout(
            hbox(
                self.choose_button, self._file_name, *controls, self._remove_button, spacing=6, stretch=self._file_name
            )
        )
        self._set_path(None)

    def _set_path(self, path: Path | None) -> None:
        self.path = path
        self._file_name.setText(path.name if path else self._placeholder)
        self._remove_button.setVisible(bool(path))
        self.changed.emit()


class DataStep(WizardStep):
    """Asks for the reports to learn from, the registry's coded tumors, and the task to learn.

    `preview` is the cohort that these give, or None while it is being worked out. The wizard shows `card` beside it.
    """

    files_requested = Signal(list, object)  # The label columns' headers, and a callback for the opened sources.
    ready_to_continue = Signal()  # The tumors that were just chosen are enough to learn from.

    def __init__(self, session: Session) -> None:
        super().__init__("Reports and codes")
        self._session, self._job = session, LatestJob(session, self)
        self.preview: CohortPreview | None = None
        self._files, self._label_options = TrainingSources(""), LabelLayoutOptions()
        self._from_workspace, self._last_counts = QRadioButton(), (-1, -1)
        self._from_files, self._file_names = QRadioButton("Reports in files"), label(elide=True)
        self._from_files.toggled.connect(self.refresh_preview)
        session.overview_changed.connect(self._refresh_if_workspace_changed)
        choose_files = button("Choose &files…", self._choose_files)
        self._columns_button = button("C&olumns…", self._ask_for_columns, "plain")
        self.tumors = FilePicker("the coded tumors", "Choose the &tumors…", "None chosen", self._columns_button)
        self.tumors.changed.connect(lambda: self._set_label_options(LabelLayoutOptions()))
        self._group_table = FilePicker("your group table", "Your own &group table…", "Optional")
        self._group_table.changed.connect(self.refresh_preview)
        self.tumors.choose_button.setMinimumWidth(self._group_table.choose_button.sizeHint().width())
        self._task_box = combo_box("What to learn", self.refresh_preview, 26)
        self._list_tasks([])
        self.card = MatchCard(session)
        self.initial_focus = self.tumors.choose_button
        self.set_content(
            vbox(
                label("Reports", "heading"),
                with_explanation(self._from_workspace, "Your reviewers' decisions are used too."),
                self._from_files,
                indented(hbox(choose_files, self._file_names, STRETCH, spacing=6)),
                spacing=6,
            ),
            vbox(
                label("Coded tumors", "heading"),
                label(_TUMORS_HINT, "quiet", wrap=True),
                self.tumors,
                self._group_table,
            ),
            vbox(
                label("What to learn", "heading"),
                hbox(self._task_box, STRETCH),
                label("The model's other answers stay as they are.", "quiet", wrap=True),
            ),
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh_if_workspace_changed()

    def refresh_preview(self) -> None:
        """Reads and matches the chosen files in the background, cancelling any earlier check."""
        labels = LabelsFile(self.tumors.path, self._label_options, self._group_table.path) if self.tumors.path else None
        files = self._files if self._from_files.isChecked() else TrainingSources("")
        inputs = TrainingSources(self._task_box.currentData(), files.sources, files.unread, labels)
        self._session.input_files += filter(None, (self.tumors.path, self._group_table.path))
        self._group_table.setEnabled(bool(labels))
        self._job.cancel()
        if self._from_files.isChecked() and not files.sources:
            self._show(None, "Choose the files of reports to learn from.")
            return
        self._show(None, "Checking…")
        self._job.run(
            "Checking what matches",
            lambda workspace, progress: preview_cohort(workspace, inputs, progress),
            self._on_preview,
            lambda error: self._show(None, f"{error_text(self._session, error)} Change a choice to check again."),
        )

    def cancel_jobs(self) -> None:
        self._job.cancel()

    def _refresh_if_workspace_changed(self) -> None:
        """Checks again if the user has imported or reviewed reports since this step was last on screen."""
        reports, waiting = self._session.overview.reports, self._session.overview.waiting
        if self.isVisible() and self._last_counts != (reports, waiting):
            self._last_counts = reports, waiting
            self._from_workspace.setText(f"The reports in this workspace ({reports:,})")
            self._from_workspace.setEnabled(bool(reports))
            if not self._files.sources:
                (self._from_workspace if reports else self._from_files).setChecked(True)
            self.refresh_preview()

    def _on_preview(self, preview: CohortPreview) -> None:
        problem_text, needs_columns = text_of(preview.problem), preview.needs_column_choice and preview.inputs.labels
        if needs_columns:
            problem_text += " Say which under Columns."
        elif problem_text and preview.reports and not preview.inputs.labels:
            problem_text = f"{_CHOOSE_TUMORS_FIRST}\n\n{problem_text}" if preview.patients else _CHOOSE_TUMORS_FIRST
        self._list_tasks(preview.columns)
        self._show(preview, problem_text)
        if needs_columns and self.isVisible():
            self._ask_for_columns()
        elif preview.cohort and self.tumors.choose_button is self.window().focusWidget():
            self.ready_to_continue.emit()

    def _show(self, preview: CohortPreview | None, problem_text: str) -> None:
        self.preview = preview
        self._columns_button.setVisible(bool(self.tumors.path))
        self._columns_button.setEnabled(bool(preview and (preview.tables or preview.tumors)))
        self.card.show_match(preview, problem_text)
        self.changed.emit()

    def _list_tasks(self, columns: Sequence[str]) -> None:
        """Offers the model's tasks, the usual registry items, and any of `columns` as the task to learn."""
        titles = {task.name: task.title for task in self._session.overview.tasks}
        titles |= {name: name.capitalize() for name in _REGISTRY_TASKS if name not in titles}
        titles |= {task_name(header): f"Column: {header}" for header in columns if task_name(header) not in titles}
        if current := self._task_box.currentData():
            titles.setdefault(current, self._task_box.currentText())
        set_items(self._task_box, [(title, name) for name, title in titles.items() if name], current)

    def _choose_files(self) -> None:
        def on_opened(sources: list[Source], account: ReadAccount) -> None:
            self._files = TrainingSources("", sources, account.rejects)
            self._file_names.setText(sources[0].path.name if len(sources) == 1 else counted(len(sources), "file"))
            self._from_files.setChecked(True)
            self.refresh_preview()

        self.files_requested.emit(
            [self._task_box.itemData(index) for index in range(self._task_box.count())], on_opened
        )

    def _ask_for_columns(self) -> None:
        if self.preview:
            ask_for_columns(self, self.preview, self._set_label_options)

    def _set_label_options(self, options: LabelLayoutOptions) -> None:
        self._label_options = options
        self.refresh_preview()
