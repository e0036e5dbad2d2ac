"""The workspace's models, and what can be done with the selected one."""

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

_STOPPED = "Teaching was stopped part-way. What it had learned waits in the workspace's folder, and is not encrypted."


class ModelLibrary(QWidget):
    files_requested = Signal(list, object)  # With the headers of labels, and who gets the sources and their tally.
    resume_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._wanted = session, ""
        self._standing = ActivationStatus("", "", 0, "", 0)
        self._mend = button("", self._catch_up)
        self._behind = NoticeBar(self._mend)
        resume = button("Res&ume", self.resume_requested.emit)
        discard = button("&Discard…", lambda: actions.discard_run(self, session))
        self._stopped = NoticeBar(resume, discard)
        self.table, self.details = RecordTable[StoredModel]("Models", _MODELS), ModelDetails(session)
        self.table.current_changed.connect(self._show_model)
        self._activate = button("&Activate…", self._ask_to_activate)
        self._roll_back = button("Roll &back…", lambda: actions.roll_back(self, session, self._standing.earlier))
        checking = button("&Check against labelled reports…", self._ask_to_check)
        export = button("E&xport the model…", lambda: actions.export(self, session, self._selected))
        self._remove = button("Re&move…", lambda: actions.remove(self, session, self._selected.version))
        buttons = (self._activate, self._roll_back, checking, STRETCH, self.details.saving, export, self._remove)
        self._actions = frame(hbox(*buttons, spacing=6))
        lists = splitter((self.table, 1), (self.details.summary, 1))
        work = splitter((frame(vbox(lists, self._actions, stretch=lists)), 4), (self.details, 7), vertical=True)
        self.setLayout(vbox(self._behind, self._stopped, scroll_area(vbox(work))))
        session.cleared.connect(self._forget)
        self._forget()

    @property
    def has_stopped_run(self) -> bool:
        return not self._stopped.isHidden()

    def refresh(self, select: str = "") -> None:
        def show(found: tuple[list[StoredModel], ActivationStatus]) -> None:
            kept, self._standing = found
            wanted = self._wanted or (self.table.current.version if self.table.current else self._standing.active)
            self._wanted = ""
            self.table.record_model.reset(kept)
            self.table.set_current_row(self.table.find_row(lambda each: each.version == wanted) or 0)
            self._show_standing()

        self._wanted = select or self._wanted
        self._session.read(
            Worker.LISTS,
            self,
            lambda workspace: (library.stored_models(workspace), library.activation_status(workspace)),
            show,
        )
        self._session.read(
            Worker.LISTS, self._stopped, workspace_runs.was_stopped, lambda was: self._stopped.set_text(_STOPPED * was)
        )

    @property
    def _selected(self) -> StoredModel:
        assert self.table.current
        return self.table.current

    @property
    def _active(self) -> StoredModel:
        return next(each for each in self.table.records if each.active)

    def _forget(self) -> None:
        self.table.clear()
        self._behind.hide()
        self._stopped.hide()

    def _show_standing(self) -> None:
        standing = self._standing
        outdated = f"An earlier model coded {counted(standing.outdated, 'report')}. {standing.active} can recode them."
        self._behind.set_text(standing.in_words() if standing.unfinished else outdated * bool(standing.outdated))
        self._mend.setText("&Finish the change" if standing.unfinished else "&Recode them…")
        self._roll_back.setEnabled(bool(standing.earlier))

    def _show_model(self) -> None:
        self._actions.setEnabled(bool(self.table.current))
        if kept := self.table.current:
            self._activate.setEnabled(not kept.active)
            self._remove.setEnabled(not kept.active and not kept.starter)
            self.details.show_model(kept)

    def _catch_up(self) -> None:
        if not self._standing.unfinished:
            actions.activate(self, self._session, self._active, self._active, None)
        elif self._session.check_idle():
            actions.recode(self._session, library.finish_activation)

    def _ask_to_activate(self) -> None:
        kept, active = self._selected, self._active
        actions.activate(self, self._session, kept, active, self.details.comparison(kept, active))

    def _ask_to_check(self) -> None:
        kept = [self._selected] if self._selected.active else [self._selected, self._active]

        def given(from_files: bool, language_model: tuple[str, bool]) -> None:
            def start(sources: list[Source], account: ReadAccount) -> None:
                def work(workspace: Workspace, progress: Progress) -> StoredModelEvaluation:
                    preload_plotting()
                    return evaluate_stored_models(workspace, kept, sources, account, language_model, progress)

                self._session.run_long("Checking the model", work, self._show_check)

            if from_files:
                self.files_requested.emit(
                    [header for task in kept[0].tasks for header in (task.name, task.title)], start
                )
            else:
                start([], ReadAccount())

        if self._session.check_idle():
            actions.ask_how_to_check(self, kept, given)

    def _show_check(self, checked: StoredModelEvaluation) -> None:
        self.table.set_current_row(self.table.find_row(lambda each: each.version == checked.versions[0]) or 0)
        self.details.show_check(checked)


def _learned(kept: StoredModel) -> str:
    if kept.starter:
        return "Public and made-up reports"
    task = next((each.title for each in kept.tasks if each.name == kept.training.get("task")), "")
    patients = kept.training.get("patients")
    return f"{task}, {counted(patients, 'patient')}" if task and isinstance(patients, int) else task


_MODELS = [
    TableColumn[StoredModel]("Model", lambda kept: kept.version, 16),
    TableColumn[StoredModel]("In use", lambda kept: "● Active" * kept.active, 7),
    TableColumn[StoredModel]("Added", lambda kept: f"{kept.at:%Y-%m-%d %H:%M}" if kept.at else "With regdesk", 15),
    TableColumn[StoredModel]("Learned from", _learned, 12),
]
