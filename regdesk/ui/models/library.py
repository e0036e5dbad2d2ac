"""The list of a workspace's models."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from regdesk.domain.progress import Progress
from regdesk.domain.wording import counted
from regdesk.intake.account import ReadAccount
from regdesk.intake.source import Source
from regdesk.services.evaluation.stored_models import StoredModelEvaluation, evaluate_stored_models
from regdesk.services.models import library
from regdesk.services.models.library import ActivationStatus, StoredModel
from regdesk.services.training import workspace_runs
from regdesk.storage.workspace import Workspace
from regdesk.ui.jobs import Worker
from regdesk.ui.models import actions
from regdesk.ui.models.details import ModelDetails
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import button
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, scroll_area, splitter, vbox
from regdesk.ui.widgets.notices import NoticeBar
from regdesk.ui.widgets.plots import preload_plotting
from regdesk.ui.widgets.record_table import RecordTable, TableColumn

_STOPPED_RUN_NOTICE = (
    "Teaching was stopped part-way. What it had learned waits in the workspace's folder, and is not encrypted."
)


class ModelLibrary(QWidget):
    """Lists the models, with the selected one's details and the buttons that act on it.

    Notices above the list offer to finish an interrupted activation, to recode reports, or to resume a stopped run.
    """

    files_requested = Signal(list, object)  # The label columns' headers, and a callback for the opened sources.
    resume_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._version_to_select = session, ""
        self._status = ActivationStatus("", "", 0, "", 0)
        self._recode_button = button("", self._recode_or_finish)
        self._outdated_notice = NoticeBar(self._recode_button)
        resume_button = button("Res&ume", self.resume_requested.emit)
        discard_button = button("&Discard…", lambda: actions.discard_run(self, session))
        self._stopped_notice = NoticeBar(resume_button, discard_button)
        self.table, self.details = RecordTable[StoredModel]("Models", _MODEL_COLUMNS), ModelDetails(session)
        self.table.current_changed.connect(self._show_model)
        self._activate_button = button("&Activate…", self._ask_to_activate)
        self._roll_back_button = button("Roll &back…", lambda: actions.roll_back(self, session, self._status.earlier))
        check_button = button("&Check against labelled reports…", self._ask_to_check)
        export_button = button("E&xport the model…", lambda: actions.export(self, session, self._selected))
        self._remove_button = button("Re&move…", lambda: actions.remove(self, session, self._selected.version))
        buttons = (
            self._activate_button,
            self._roll_back_button,
            check_button,
            STRETCH,
            self.details.save_button,
            export_button,
            self._remove_button,
        )
        self._button_row = frame(hbox(*buttons, spacing=6))
        top_panes = splitter((self.table, 1), (self.details.summary, 1))
        panes = splitter(
            (frame(vbox(top_panes, self._button_row, stretch=top_panes)), 4), (self.details, 7), vertical=True
        )
        self.setLayout(vbox(self._outdated_notice, self._stopped_notice, scroll_area(vbox(panes))))
        session.cleared.connect(self._clear)
        self._clear()

    @property
    def has_stopped_run(self) -> bool:
        return not self._stopped_notice.isHidden()

    def refresh(self, select: str = "") -> None:
        """Reloads the list, and selects the version `select`, or else keeps the selection."""

        def show(loaded: tuple[list[StoredModel], ActivationStatus]) -> None:
            models, self._status = loaded
            version = self._version_to_select or (
                self.table.current.version if self.table.current else self._status.active
            )
            self._version_to_select = ""
            self.table.record_model.reset(models)
            self.table.set_current_row(self.table.find_row(lambda each: each.version == version) or 0)
            self._show_status()

        self._version_to_select = select or self._version_to_select
        self._session.read(
            Worker.LISTS,
            self,
            lambda workspace: (library.stored_models(workspace), library.activation_status(workspace)),
            show,
        )
        self._session.read(
            Worker.LISTS,
            self._stopped_notice,
            workspace_runs.was_stopped,
            lambda stopped: self._stopped_notice.set_text(_STOPPED_RUN_NOTICE if stopped else ""),
        )

    @property
    def _selected(self) -> StoredModel:
        assert self.table.current
        return self.table.current

    @property
    def _active(self) -> StoredModel:
        return next(each for each in self.table.records if each.active)

    def _clear(self) -> None:
        self.table.clear()
        self._outdated_notice.hide()
        self._stopped_notice.hide()

    def _show_status(self) -> None:
        status = self._status
        outdated = f"An earlier model coded {counted(status.outdated, 'report')}. {status.active} can recode them."
        self._outdated_notice.set_text(status.in_words() if status.unfinished else outdated if status.outdated else "")
        self._recode_button.setText("&Finish the change" if status.unfinished else "&Recode them…")
        self._roll_back_button.setEnabled(bool(status.earlier))

    def _show_model(self) -> None:
        self._button_row.setEnabled(bool(self.table.current))
        if model := self.table.current:
            self._activate_button.setEnabled(not model.active)
            self._remove_button.setEnabled(not model.active and not model.starter)
            self.details.show_model(model)

    def _recode_or_finish(self) -> None:
        if not self._status.unfinished:
            actions.activate(self, self._session, self._active, self._active, None)
        elif self._session.check_idle():
            actions.recode(self._session, library.finish_activation)

    def _ask_to_activate(self) -> None:
        model, active = self._selected, self._active
        actions.activate(self, self._session, model, active, self.details.comparison(model, active))

    def _ask_to_check(self) -> None:
        models = [self._selected] if self._selected.active else [self._selected, self._active]

        def on_chosen(from_files: bool, language_model: tuple[str, bool]) -> None:
            def start(sources: list[Source], account: ReadAccount) -> None:
                def work(workspace: Workspace, progress: Progress) -> StoredModelEvaluation:
                    preload_plotting()
                    return evaluate_stored_models(workspace, models, sources, account, language_model, progress)

                self._session.run_long("Checking the model", work, self._show_check)

            if from_files:
                self.files_requested.emit(
                    [header for task in models[0].tasks for header in (task.name, task.title)], start
                )
            else:
                start([], ReadAccount())

        if self._session.check_idle():
            actions.ask_how_to_check(self, models, on_chosen)

    def _show_check(self, check: StoredModelEvaluation) -> None:
        self.table.set_current_row(self.table.find_row(lambda each: each.version == check.versions[0]) or 0)
        self.details.show_check(check)


def _training_summary(model: StoredModel) -> str:
    """What the model was trained on, for the "Learned from" column."""
    if model.starter:
        return "Public and made-up reports"
    task = next((each.title for each in model.tasks if each.name == model.training.get("task")), "")
    patients = model.training.get("patients")
    return f"{task}, {counted(patients, 'patient')}" if task and isinstance(patients, int) else task


_MODEL_COLUMNS = [
    TableColumn[StoredModel]("Model", lambda model: model.version, 16),
    TableColumn[StoredModel]("In use", lambda model: "● Active" if model.active else "", 7),
    TableColumn[StoredModel]("Added", lambda model: f"{model.at:%Y-%m-%d %H:%M}" if model.at else "With regdesk", 15),
    TableColumn[StoredModel]("Learned from", _training_summary, 12),
]
