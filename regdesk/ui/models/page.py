"""The Models page."""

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
from regdesk.ui.importing.layout_confirmation import LayoutConfirmation
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import button
from regdesk.ui.widgets.layouts import frame, hbox
from regdesk.ui.widgets.notices import EmptyState
from regdesk.ui.widgets.page import Page
from regdesk.ui.workspace.controller import WorkspaceController

if TYPE_CHECKING:
    from regdesk.ui.models.library import ModelLibrary
    from regdesk.ui.models.teaching.wizard import TeachingWizard

_NOT_INSTALLED_ADVICE = (
    "Ask IT, if you cannot install programs. A model taught on another PC can be imported without it."
)
_SourcesCallback = Callable[[list[Source], ReadAccount], Any]


class ModelsPage(Page):
    """Shows the model library, the teaching wizard, or the confirmation of files that either has asked for.

    Each is imported and built on first use, so that the window starts quickly.
    """

    patient_requested = Signal(str)
    badge_changed = Signal(str)  # The teaching's progress, for the sidebar.

    def __init__(self, session: Session, workspaces: WorkspaceController) -> None:
        super().__init__(session, "Models")
        self._workspaces = workspaces
        self.wizard: TeachingWizard | None = None
        self._on_sources_opened: _SourcesCallback | None = None
        self._views = QStackedLayout()
        self._buttons = frame(
            hbox(
                button("&Import a model…", self._choose_model),
                button("&Teach a new model", self._open_wizard, "primary"),
                spacing=6,
            )
        )
        self.set_content(self._views, self._buttons)
        session.cleared.connect(self._discard_wizard)

    @cached_property
    def library(self) -> "ModelLibrary":
        from regdesk.ui.models.library import ModelLibrary

        library = ModelLibrary(self.session)
        library.resume_requested.connect(lambda: self._open_wizard(resuming=True))
        library.files_requested.connect(self._choose_reports)
        library.details.provenance.patient_requested.connect(self.patient_requested)
        return library

    @cached_property
    def layout_confirmation(self) -> LayoutConfirmation:
        confirmation = LayoutConfirmation(self.session, "&Use these reports")
        confirmation.confirmation_needed.connect(lambda: self._show(confirmation))
        confirmation.confirmation_needed.connect(confirmation.take_focus)
        confirmation.cancelled.connect(self._close_confirmation)
        confirmation.confirmed.connect(self._on_sources_confirmed)
        return confirmation

    @cached_property
    def _empty_state(self) -> QWidget:
        advice = "Import your reports first. Your registry's coded tumors can then teach it your labs' words."
        start = button("Go to Import", lambda: self.page_requested.emit("Import", 0))
        empty_state = EmptyState("models", "regdesk uses its starter model", advice, start)
        empty_state.setFocusProxy(start)
        return empty_state

    def refresh(self) -> None:
        if not (self._on_sources_opened and self._views.currentWidget() is self.layout_confirmation):
            self._show_main_view()
        if self.session.workspace and not self.wizard:
            self.library.refresh()

    def on_opened(self, import_key: int) -> None:
        if self.wizard:
            self.wizard.take_focus()
        else:
            (self.library.table if self.session.workspace else self._empty_state).setFocus()

    def focus_search(self) -> None:
        if self.session.workspace and not self.wizard:
            self.library.details.focus_search()

    def _show_main_view(self) -> None:
        self._show(self.wizard or (self.library if self.session.workspace else self._empty_state))

    def _show(self, widget: QWidget) -> None:
        if self._views.indexOf(widget) < 0:
            self._views.addWidget(widget)
        self._views.setCurrentWidget(widget)
        self._buttons.setVisible(not self.wizard and not isinstance(widget, LayoutConfirmation))
        self.subtitle.setText("Teach a new model" if self.wizard else "")

    def _open_wizard(self, resuming: bool = False) -> None:
        from regdesk.services.training.launcher import can_train
        from regdesk.ui.models.teaching.wizard import TeachingWizard

        def create_wizard() -> None:
            self.wizard = TeachingWizard(self.session)
            self.wizard.data.files_requested.connect(self._choose_reports)
            self.wizard.badge_changed.connect(self.badge_changed)
            self.wizard.closed.connect(self._close_wizard)
            self.wizard.start(resuming, self.library.has_stopped_run)
            self._show_main_view()
            self.wizard.take_focus()

        if not can_train():
            dialogs.show_message(
                self, "Teaching is not installed", f"{TrainingProblem.NOT_INSTALLED()}\n\n{_NOT_INSTALLED_ADVICE}"
            )
        elif self.session.check_idle():
            self._workspaces.require_workspace(create_wizard)

    def _close_wizard(self, version: str) -> None:
        self._discard_wizard()
        self._show_main_view()
        self.library.refresh(version)
        self.on_opened(0)

    def _discard_wizard(self) -> None:
        if self.wizard:
            self.wizard.cancel_jobs()
            self._views.removeWidget(self.wizard)
            self.wizard.deleteLater()
            self.badge_changed.emit("")
        self.wizard = self._on_sources_opened = None

    def _choose_model(self) -> None:
        def on_stored(model: library.StoredModel) -> None:
            reminder = "" if model.active else " It codes nothing until you activate it."
            self.session.status_message.emit(f"Added {model.version}.{reminder}")
            self._show_main_view()
            self.library.refresh(model.version)

        def on_chosen(path: Path) -> None:
            self._workspaces.require_workspace(
                lambda: self.session.run_long(
                    "Reading the model", lambda workspace, _: library.store_model(workspace, path), on_stored
                )
            )

        if self.session.check_idle():
            dialogs.choose_file(self, "Choose a model", on_chosen, dialogs.MODEL_FILTERS)

    def _choose_reports(self, labels: Sequence[str], on_opened: _SourcesCallback) -> None:
        """Asks for files of reports, has their columns confirmed, and passes the sources to `on_opened`."""

        def on_chosen(paths: list[Path]) -> None:
            self._on_sources_opened = on_opened
            self.layout_confirmation.start(paths, labels)

        if self.session.check_idle():
            dialogs.choose_files(self, "Choose files of reports", on_chosen)

    def _on_sources_confirmed(self, sources: list[Source], account: ReadAccount) -> None:
        on_opened = self._on_sources_opened
        self._close_confirmation()
        if on_opened:
            on_opened(sources, account)

    def _close_confirmation(self) -> None:
        self._on_sources_opened = None
        self._show_main_view()
        self.on_opened(0)
