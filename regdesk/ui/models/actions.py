"""Activating, rolling back, removing, sharing and checking a model, as the user meets them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from regdesk.domain.messages import TrainingProblem
from regdesk.domain.progress import Progress
from regdesk.evaluation.result_table import ResultTable, Value
from regdesk.inference.package import MODEL_SUFFIX
from regdesk.services.models import library
from regdesk.services.models.library import ActivationSummary, StoredModel
from regdesk.services.training import workspace_runs
from regdesk.services.training.launcher import can_train
from regdesk.storage.workspace import Workspace
from regdesk.ui import dialogs
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import label
from regdesk.ui.widgets.hub_model_field import HubModelField
from regdesk.ui.widgets.layouts import LayoutItem, vbox
from regdesk.ui.widgets.record_table import RecordTable
from regdesk.ui.widgets.result_tables import result_table_columns


def consequences(session: Session) -> str:
    if not session.overview.reports:
        return "regdesk codes with it from now on. You can roll back."
    return (
        "regdesk recodes the stored reports that another model coded, and uses this one from now on. No "
        "reviewer's decision changes. A report goes to review if its auto-coded answer would change. For a question "
        "that it has learned anew, your own threshold and audit samples stop counting. You can roll back."
    )


def recode(session: Session, change: Callable[[Workspace, Progress], ActivationSummary]) -> None:
    def done(recoded: ActivationSummary) -> None:
        session.status_message.emit(recoded.summary())
        session.data_changed.emit(None)

    session.run_long("Recoding reports", change, done, session.report_partial_failure)


def activate_now(session: Session, version: str) -> None:
    recode(session, lambda workspace, progress: library.activate(workspace, version, progress))


def activate(
    parent: QWidget, session: Session, kept: StoredModel, active: StoredModel, comparison: ResultTable | None
) -> None:
    """`comparison` is with the active model."""
    parts: list[LayoutItem] = [label(consequences(session), wrap=True)]
    if comparison:
        table = RecordTable[Sequence[Value]]("Comparison")
        table.set_columns(result_table_columns(comparison), comparison.rows)
        table.stretch_first_column()
        table.resizeColumnsToContents()
        table.setMinimumWidth(760)
        table.setFixedHeight(table.rowHeight(0) * (min(len(comparison.rows), 6) + 1) + 12)
        parts[:0] = table, label(comparison.note, "quiet", wrap=True)
    elif not kept.active:
        advice = "It has not been compared with the active model here. To do so, check it against labelled reports."
        parts.insert(0, label(advice, "attention", wrap=True))
    if lost := [task.title for task in active.tasks if task.name not in {each.name for each in kept.tasks}]:
        parts.append(
            label(f"It does not answer these, so they leave the results: {', '.join(lost)}.", "attention", True)
        )
    title, action = (
        (f"Recode with {kept.version}?", "Recode") if kept.active else (f"Activate {kept.version}?", "Activate")
    )
    if session.check_idle():
        dialogs.Dialog(parent, title, parts, action, lambda: activate_now(session, kept.version))


def roll_back(parent: QWidget, session: Session, earlier: str) -> None:
    message = "Its answers come back, and it codes any newer reports. No reviewer's decision changes."
    if session.check_idle():
        dialogs.confirm(
            parent, f"Roll back to {earlier}?", message, "Roll back", lambda: recode(session, library.roll_back)
        )


def remove(parent: QWidget, session: Session, version: str) -> None:
    def done(_: None) -> None:
        session.status_message.emit(f"Removed {version}.")
        session.data_changed.emit(None)

    def accepted() -> None:
        session.run_long("Removing the model", lambda workspace, _: library.remove(workspace, version), done)

    message = "Its results and its list of the reports that explain each code go with it. This cannot be undone."
    if session.check_idle():
        dialogs.confirm(parent, f"Remove {version}?", message, "Remove", accepted, danger=True)


def discard_run(parent: QWidget, session: Session) -> None:
    def accepted() -> None:
        session.run_long(
            "Discarding",
            lambda workspace, _: workspace_runs.discard_run(workspace),
            lambda _: session.data_changed.emit(None),
        )

    if session.check_idle():
        dialogs.confirm(parent, "Discard the stopped run?", "It cannot be resumed.", "Discard", accepted, danger=True)


def export(parent: QWidget, session: Session, kept: StoredModel) -> None:
    def chosen(path: Path) -> None:
        session.run_long(
            "Saving the model",
            lambda workspace, _: library.export_model(workspace, kept.version, path, agreed=kept.needs_consent),
            lambda written: session.status_message.emit(f"Saved {written}"),
        )

    def accepted() -> None:
        dialogs.choose_destination(parent, "Save the model", kept.version + MODEL_SUFFIX, chosen, dialogs.MODEL_FILTERS)

    if session.check_idle():
        consent = [QCheckBox("These words &may leave the registry")] if kept.needs_consent else []
        parts: list[LayoutItem] = [label(kept.sharing_notice, wrap=True), *consent]
        dialog = dialogs.Dialog(parent, f"Export {kept.version}", parts, "Save as…", accepted)
        for box in consent:
            dialog.accept_button.setEnabled(False)
            box.toggled.connect(dialog.accept_button.setEnabled)
            box.setFocus()


def ask_how_to_check(
    parent: QWidget, kept: Sequence[StoredModel], given: Callable[[bool, tuple[str, bool]], Any]
) -> None:
    """Gives whether to check against files, and any language model with the consent to download it."""
    files, decisions = (
        QRadioButton("A &file of labelled reports"),
        QRadioButton("Reviewers' &decisions in this workspace"),
    )
    files.setChecked(True)
    named = " or ".join(task.name for task in kept[0].tasks)
    hint = label(f"A file has the right answers in a column named {named}.", "quiet", wrap=True)
    asking, language_model = (
        QCheckBox("Also ask a local &language model about metastasis"),
        HubModelField("Language model"),
    )
    asking.setEnabled(can_train())
    language_model.setEnabled(False)
    about = (
        "An instruction-tuned model, asked zero-shot. It can be very slow."
        if can_train()
        else str(TrainingProblem.NOT_INSTALLED())
    )
    advanced = vbox(label("Advanced", "heading"), asking, language_model, label(about, "quiet", wrap=True))

    def accepted() -> None:
        given(
            files.isChecked(),
            (language_model.model_name * asking.isChecked(), language_model.download_consent.isChecked()),
        )

    def allow() -> None:
        language_model.setEnabled(asking.isChecked())
        dialog.accept_button.setEnabled(bool(language_model.model_name) or not asking.isChecked())

    title = f"Check {' beside '.join(each.version for each in kept)} against"
    dialog = dialogs.Dialog(parent, title, [vbox(files, decisions, hint), advanced], "Check", accepted)
    asking.toggled.connect(allow)
    language_model.changed.connect(allow)
