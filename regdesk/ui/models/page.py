"""The workspace's models, and the way to teach another. Its parts are built on first use, for a quick start."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedLayout, QWidget

from regdesk.domain.messages import TrainingProblem
from regdesk.intake.account import ReadAccount
from regdesk.intake.source import Source
from regdesk.services.models import library
from regdesk.ui import dialogs
from regdesk.ui.importing.layout_confirmation import LayoutConfirmation
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import button
from regdesk.ui.widgets.layouts import frame, hbox
from regdesk.ui.widgets.notices import EmptyState
from regdesk.ui.widgets.page import Page
from regdesk.ui.workspace.controller import WorkspaceController

if TYPE_CHECKING:
    from regdesk.ui.models.library import ModelLibrary
    from regdesk.ui.teaching.wizard import TeachingWizard

_ELSEWHERE = "Ask IT, if you cannot install programs. A model taught on another PC can be imported without it."
_Opened = Callable[[list[Source], ReadAccount], Any]


class ModelsPage(Page):
    patient_requested = Signal(str)
    badge_changed = Signal(str)  # How any teaching stands, for the sidebar.

    def __init__(self, session: Session, workspaces: WorkspaceController) -> None:
        super().__init__(session, "Models")
        self._workspaces = workspaces
        self.wizard: TeachingWizard | None = None
        self._awaiting_files: _Opened | None = None
        self._parts = QStackedLayout()
        self._buttons = frame(
            hbox(
                button("&Import a model…", self._choose_model),
                button("&Teach a new model", self._teach, "primary"),
                spacing=6,
            )
        )
        self.set_content(self._parts, self._buttons)
        session.cleared.connect(self._forget)

    @cached_property
    def library(self) -> "ModelLibrary":
        from regdesk.ui.models.library import ModelLibrary

        library = ModelLibrary(self.session)
        library.resume_requested.connect(lambda: self._teach(resuming=True))
        library.files_requested.connect(self._choose_reports)
        library.details.explained.patient_requested.connect(self.patient_requested)
        return library

    @cached_property
    def confirming(self) -> LayoutConfirmation:
        confirming = LayoutConfirmation(self.session, "&Use these reports")
        confirming.asking.connect(lambda: self._show(confirming))
        confirming.asking.connect(confirming.take_focus)
        confirming.abandoned.connect(self._return_from_files)
        confirming.confirmed.connect(self._hand_over_files)
        return confirming

    @cached_property
    def _invitation(self) -> QWidget:
        advice = "Import your reports first. Your registry's coded tumors can then teach it your labs' words."
        start = button("Go to Import", lambda: self.page_requested.emit("Import", 0))
        invitation = EmptyState("models", "regdesk uses its starter model", advice, start)
        invitation.setFocusProxy(start)
        return invitation

    def refresh(self) -> None:
        if not (self._awaiting_files and self._parts.currentWidget() is self.confirming):
            self._show_usual()
        if self.session.workspace and not self.wizard:
            self.library.refresh()

    def on_opened(self, import_key: int) -> None:
        if self.wizard:
            self.wizard.take_focus()
        else:
            (self.library.table if self.session.workspace else self._invitation).setFocus()

    def focus_search(self) -> None:
        if self.session.workspace and not self.wizard:
            self.library.details.focus_search()

    def _show_usual(self) -> None:
        self._show(self.wizard or (self.library if self.session.workspace else self._invitation))

    def _show(self, part: QWidget) -> None:
        if self._parts.indexOf(part) < 0:
            self._parts.addWidget(part)
        self._parts.setCurrentWidget(part)
        self._buttons.setVisible(not self.wizard and not isinstance(part, LayoutConfirmation))
        self.subtitle.setText("Teach a new model" if self.wizard else "")

    def _teach(self, resuming: bool = False) -> None:
        from regdesk.services.training.launcher import can_train
        from regdesk.ui.teaching.wizard import TeachingWizard

        def begin() -> None:
            self.wizard = TeachingWizard(self.session)
            self.wizard.data.files_requested.connect(self._choose_reports)
            self.wizard.badge_changed.connect(self.badge_changed)
            self.wizard.closed.connect(self._leave_wizard)
            self.wizard.begin(resuming, self.library.has_stopped_run)
            self._show_usual()
            self.wizard.take_focus()

        if not can_train():
            dialogs.show_message(
                self, "Teaching is not installed", f"{TrainingProblem.NOT_INSTALLED()}\n\n{_ELSEWHERE}"
            )
        elif self.session.check_idle():
            self._workspaces.require_workspace(begin)

    def _leave_wizard(self, version: str) -> None:
        self._forget()
        self._show_usual()
        self.library.refresh(version)
        self.on_opened(0)

    def _forget(self) -> None:
        if self.wizard:
            self.wizard.stop_work()
            self._parts.removeWidget(self.wizard)
            self.wizard.deleteLater()
            self.badge_changed.emit("")
        self.wizard = self._awaiting_files = None

    def _choose_model(self) -> None:
        def kept(model: library.StoredModel) -> None:
            self.session.status_message.emit(
                f"Added {model.version}." + " It codes nothing until you activate it." * (not model.active)
            )
            self._show_usual()
            self.library.refresh(model.version)

        def chosen(path: Path) -> None:
            self._workspaces.require_workspace(
                lambda: self.session.run_long(
                    "Reading the model", lambda workspace, _: library.store_model(workspace, path), kept
                )
            )

        if self.session.check_idle():
            dialogs.choose_file(self, "Choose a model", chosen, dialogs.MODEL_FILTERS)

    def _choose_reports(self, labels: Sequence[str], opened: _Opened) -> None:
        def chosen(paths: list[Path]) -> None:
            self._awaiting_files = opened
            self.confirming.start(paths, labels)

        if self.session.check_idle():
            dialogs.choose_files(self, "Choose files of reports", chosen)

    def _hand_over_files(self, sources: list[Source], account: ReadAccount) -> None:
        opened = self._awaiting_files
        self._return_from_files()
        if opened:
            opened(sources, account)

    def _return_from_files(self) -> None:
        self._awaiting_files = None
        self._show_usual()
        self.on_opened(0)
