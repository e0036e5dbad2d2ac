"""The dialogs and jobs that activate, roll back, remove, export and check a model."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from regdesk.domain.messages import TrainingProblem
from regdesk.domain.progress import Progress
from regdesk.evaluation.result_table import ResultTable, Value
from regdesk.inference.package import MODEL_SUFFIX
from regdesk.services.models import library
from regdesk.services.models.activation import ActivationSummary
from regdesk.services.models.library import StoredModel
from regdesk.services.training import workspace_runs
from regdesk.services.training.launcher import can_train
from regdesk.storage.workspace import Workspace
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import label
from regdesk.ui.widgets.hub_model_field import HubModelField
from regdesk.ui.widgets.layouts import LayoutItem, vbox
from regdesk.ui.widgets.record_table import RecordTable
from regdesk.ui.widgets.result_tables import result_table_columns


def activation_warning(session: Session) -> str:
    """The sentences that tell the user what activating a model will change."""
    if not session.overview.reports:
        return "regdesk codes with it from now on. You can roll back."
    return (
        "regdesk recodes the stored reports that another model coded, and uses this one from now on. No "
        "reviewer's decision changes. A report goes to review if its auto-coded answer would change. For a question "
        "that it has learned anew, your own threshold and audit samples stop counting. You can roll back."
    )


def recode(session: Session, change: Callable[[Workspace, Progress], ActivationSummary]) -> None:
    """Runs an activation or a roll-back as a long job, and shows its summary."""

    def on_done(summary: ActivationSummary) -> None:
        session.status_message.emit(summary.summary())
        session.data_changed.emit(None)

    session.run_long("Recoding reports", change, on_done, session.report_partial_failure)


def activate_now(session: Session, version: str) -> None:
    """Activates a model without asking first."""
    recode(session, lambda workspace, progress: library.activate(workspace, version, progress))


def activate(
    parent: QWidget, session: Session, model: StoredModel, active: StoredModel, comparison: ResultTable | None
) -> None:
    """Asks whether to activate `model`, or to recode with it if it is active. `comparison` sets it beside `active`."""
    content: list[LayoutItem] = [label(activation_warning(session), wrap=True)]
    if comparison:
        table = RecordTable[Sequence[Value]]("Comparison")
        table.set_columns(result_table_columns(comparison), comparison.rows)
        table.stretch_first_column()
        table.resizeColumnsToContents()
        table.setMinimumWidth(760)
        table.setFixedHeight(table.rowHeight(0) * (min(len(comparison.rows), 6) + 1) + 12)
        content[:0] = table, label(comparison.note, "quiet", wrap=True)
    elif not model.active:
        advice = "It has not been compared with the active model here. To do so, check it against labelled reports."
        content.insert(0, label(advice, "attention", wrap=True))
    if lost_tasks := [task.title for task in active.tasks if task.name not in {each.name for each in model.tasks}]:
        content.append(
            label(f"It does not answer these, so they leave the results: {', '.join(lost_tasks)}.", "attention", True)
        )
    title, accept_text = (
        (f"Recode with {model.version}?", "Recode") if model.active else (f"Activate {model.version}?", "Activate")
    )
    if session.check_idle():
        dialogs.Dialog(parent, title, content, accept_text, lambda: activate_now(session, model.version))


def roll_back(parent: QWidget, session: Session, previous_version: str) -> None:
    """Asks whether to return to the model that was active before, and does so."""
    message = "Its answers come back, and it codes any newer reports. No reviewer's decision changes."
    if session.check_idle():
        dialogs.confirm(
            parent,
            f"Roll back to {previous_version}?",
            message,
            "Roll back",
            lambda: recode(session, library.roll_back),
        )


def remove(parent: QWidget, session: Session, version: str) -> None:
    """Asks whether to remove a model from the workspace, and does so."""

    def on_done(_: None) -> None:
        session.status_message.emit(f"Removed {version}.")
        session.data_changed.emit(None)

    def on_accept() -> None:
        session.run_long("Removing the model", lambda workspace, _: library.remove(workspace, version), on_done)

    message = "Its results and its list of the reports that explain each code go with it. This cannot be undone."
    if session.check_idle():
        dialogs.confirm(parent, f"Remove {version}?", message, "Remove", on_accept, danger=True)


def discard_run(parent: QWidget, session: Session) -> None:
    """Asks whether to delete the checkpoint of a stopped training run, and does so."""

    def on_accept() -> None:
        session.run_long(
            "Discarding",
            lambda workspace, _: workspace_runs.discard_run(workspace),
            lambda _: session.data_changed.emit(None),
        )

    if session.check_idle():
        dialogs.confirm(parent, "Discard the stopped run?", "It cannot be resumed.", "Discard", on_accept, danger=True)


def export(parent: QWidget, session: Session, model: StoredModel) -> None:
    """Shows what sharing the model discloses, asks for consent if that is needed, and saves it as a file."""

    def on_chosen(path: Path) -> None:
        session.run_long(
            "Saving the model",
            lambda workspace, _: library.export_model(workspace, model.version, path, agreed=model.needs_consent),
            lambda written: session.status_message.emit(f"Saved {written}"),
        )

    def on_accept() -> None:
        dialogs.choose_destination(
            parent, "Save the model", model.version + MODEL_SUFFIX, on_chosen, dialogs.MODEL_FILTERS
        )

    if session.check_idle():
        consent = [QCheckBox("These words &may leave the registry")] if model.needs_consent else []
        content: list[LayoutItem] = [label(model.sharing_notice, wrap=True), *consent]
        dialog = dialogs.Dialog(parent, f"Export {model.version}", content, "Save as…", on_accept)
        for box in consent:
            dialog.accept_button.setEnabled(False)
            box.toggled.connect(dialog.accept_button.setEnabled)
            box.setFocus()


def ask_how_to_check(
    parent: QWidget, models: Sequence[StoredModel], on_chosen: Callable[[bool, tuple[str, bool]], Any]
) -> None:
    """Asks what to evaluate `models` against, and passes the answers to `on_chosen`.

    They are whether to use a labelled file instead of reviewers' decisions, and a pair: the name of a language model to
    compare, or "", and whether it may be downloaded.
    """
    from_files, from_decisions = (
        QRadioButton("A &file of labelled reports"),
        QRadioButton("Reviewers' &decisions in this workspace"),
    )
    from_files.setChecked(True)
    task_names = " or ".join(task.name for task in models[0].tasks)
    hint = label(f"A file has the right answers in a column named {task_names}.", "quiet", wrap=True)
    use_language_model, language_model = (
        QCheckBox("Also ask a local &language model about metastasis"),
        HubModelField("Language model"),
    )
    use_language_model.setEnabled(can_train())
    language_model.setEnabled(False)
    explanation = (
        "An instruction-tuned model, asked zero-shot. It can be very slow."
        if can_train()
        else str(TrainingProblem.NOT_INSTALLED())
    )
    advanced = vbox(
        label("Advanced", "heading"), use_language_model, language_model, label(explanation, "quiet", wrap=True)
    )

    def on_accept() -> None:
        name = language_model.model_name if use_language_model.isChecked() else ""
        on_chosen(from_files.isChecked(), (name, language_model.download_consent.isChecked()))

    def update_enabled() -> None:
        language_model.setEnabled(use_language_model.isChecked())
        dialog.accept_button.setEnabled(bool(language_model.model_name) or not use_language_model.isChecked())

    title = f"Check {' beside '.join(each.version for each in models)} against"
    dialog = dialogs.Dialog(parent, title, [vbox(from_files, from_decisions, hint), advanced], "Check", on_accept)
    use_language_model.toggled.connect(update_enabled)
    language_model.changed.connect(update_enabled)
