"""The dialogs and jobs that merge and split patients, and that undo this."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from regdesk.domain.identity.person import PatientRecord
from regdesk.services.patients import merging
from regdesk.storage.workspace import Workspace
from regdesk.ui.patients.pair_card import PairCard
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs


def change_patients(session: Session, change: Callable[[Workspace], object], done: str) -> None:
    """Saves a merge, a split or the like in the background, and then says that it is `done`."""

    def on_saved(_: object) -> None:
        session.status_message.emit(f"{done}. Ctrl+Z takes that back.")
        session.data_changed.emit(None)

    session.write(change, on_saved, session.report_partial_failure)


def undo_change(session: Session, entry: int | None) -> None:
    """Takes back the decision with this log entry or, with none, the latest."""

    def on_undone(kind: str) -> None:
        session.status_message.emit(f"Undone: they are no longer {kind}.")
        session.data_changed.emit(None)

    session.write(lambda workspace: merging.undo(workspace, entry), on_undone)


def confirm_merge(parent: QWidget, session: Session, first: PatientRecord, second: PatientRecord) -> None:
    """Shows two patients that the user has picked side by side, and merges them if the user agrees."""
    card = PairCard()
    card.show_pair(first, second)
    card.setMinimumWidth(640)

    def on_accept() -> None:
        change_patients(session, lambda workspace: merging.merge(workspace, first.key, second.key), "Merged")

    dialogs.Dialog(parent, "Are these two records one person?", [card], "Merge", on_accept)
