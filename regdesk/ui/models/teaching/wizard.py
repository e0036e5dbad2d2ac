"""The wizard that leads from the registry's codes to an activated model."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from regdesk.evaluation.result_table import EvaluationReport
from regdesk.services.training.config import BUILT_IN_ENCODERS
from regdesk.services.training.job_files import save_job
from regdesk.services.training.workspace_runs import TrainingRequest
from regdesk.ui.exports import save_evaluation_report
from regdesk.ui.models import actions
from regdesk.ui.models.teaching.compare_step import CompareStep
from regdesk.ui.models.teaching.data_step import DataStep
from regdesk.ui.models.teaching.encoder_step import EncoderStep
from regdesk.ui.models.teaching.hardware_step import HardwareStep
from regdesk.ui.models.teaching.method_step import MethodStep
from regdesk.ui.models.teaching.plan_card import PlanCard
from regdesk.ui.models.teaching.run_step import RunStep
from regdesk.ui.models.teaching.step import WizardStep
from regdesk.ui.session import Session
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import button, label, set_kind
from regdesk.ui.widgets.layouts import STRETCH, hbox, stretch_equally, vbox

_TOO_FEW_LABELS = "There are too few labels of the kind that this method needs. Choose the recommended one."
_DISCARDS_STOPPED_RUN = (
    "Starting discards the run that was stopped, unless its reports, codes and settings are the same."
)
_RUN_THE_JOB = (
    'Run this, or for several graphics cards start it with accelerate launch:\n\nregdesk train --job "{name}"\n\n'
)
_JOB_READS_FILES = (
    "The server must reach the files that the job names. Those in the job's own folder can be copied with it. "
    "The model keeps the starter's other answers. Export it there, and import it here."
)
_JOB_READS_WORKSPACE = (
    "It reads this workspace and keeps the model there, so close regdesk first. For another computer, teach from "
    "reports in files."
)


class TeachingWizard(QWidget):
    """Shows one step at a time, with the buttons that move between them.

    It is part of the Models page and not a dialog, so that the other pages stay usable while a model is trained.
    """

    closed = Signal(str)  # With the version of the model that it made, if any.
    badge_changed = Signal(str)  # The teaching's progress in a word, for the sidebar.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.data, self.encoder, self.hardware = DataStep(session), EncoderStep(), HardwareStep(session)
        self.method, self.run, self.compare = MethodStep(), RunStep(session), CompareStep()
        self._all_steps: list[WizardStep] = [
            self.data,
            self.encoder,
            self.hardware,
            self.method,
            self.run,
            self.compare,
        ]
        self._step_labels = {step: label("", "step", elide=True) for step in self._all_steps}
        self.step, self.plan = self._all_steps[0], PlanCard()
        self._close_button, self._cancel_button = (
            button("&Close", self._close),
            button("&Cancel the teaching", session.teaching_jobs.cancel),
        )
        self._save_job_button = button("Save as a &job…", self._choose_job_file)
        self._save_results_button = button(
            "&Save results…", lambda: save_evaluation_report(self, session, self.compare.evaluation)
        )
        self._back_button, self._next_button = (
            button("&Back", lambda: self._move(-1)),
            button("", lambda: self._move(1)),
        )
        self._start_button, self._activate_button = (
            button("", self._start_run, "primary"),
            button("&Activate", self._activate, "primary"),
        )
        step_labels = stretch_equally(hbox(*self._step_labels.values(), spacing=4))
        body = stretch_equally(hbox(*self._all_steps, self.data.card, self.plan, spacing=16))
        body.setStretchFactor(self.plan, 7)
        buttons = (
            self._save_job_button,
            self._save_results_button,
            self._back_button,
            self._next_button,
            self._start_button,
            self._activate_button,
        )
        footer = hbox(self._close_button, self._cancel_button, STRETCH, *buttons, spacing=6)
        self.setLayout(vbox(step_labels, body, footer, spacing=10, stretch=body))
        for step in self._all_steps:
            step.changed.connect(self._update_controls)
        self.encoder.changed.connect(self.hardware.cancel_jobs)
        self.data.ready_to_continue.connect(self._next_button.setFocus)
        self.hardware.encoder_requested.connect(self._change_encoder)
        self.run.finished.connect(self._on_run_finished)
        self._update_controls()

    def start(self, resuming: bool, has_checkpoint: bool) -> None:
        """Sets whether the workspace holds a stopped run's checkpoint, and with `resuming` resumes that run at once."""
        self.run.has_checkpoint = has_checkpoint
        if resuming:
            self._start_run()

    def take_focus(self) -> None:
        self.step.initial_focus.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Makes Enter press Start or Next. It never activates a model."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not event.isAutoRepeat():
            forward_button = next((each for each in (self._start_button, self._next_button) if each.isVisible()), None)
            if forward_button and self.step is not self.run:
                forward_button.click()
        else:
            event.ignore()

    def cancel_jobs(self) -> None:
        """Cancels the steps' own background jobs, but not the training."""
        self.data.cancel_jobs()
        self.hardware.cancel_jobs()

    @property
    def _fine_tunes(self) -> bool:
        return self.encoder.encoder not in BUILT_IN_ENCODERS

    @property
    def _steps(self) -> list[WizardStep]:
        """The steps that apply to the chosen encoder."""
        return [step for step in self._all_steps if step is not self.hardware or self._fine_tunes]

    @property
    def _request(self) -> TrainingRequest | None:
        """The run that the steps describe, or None until there is a cohort to learn from."""
        if not (preview := self.data.preview) or not preview.cohort:
            return None
        may_download = self.encoder.hub.download_consent.isChecked()
        return TrainingRequest(
            self.method.goal, self.method.config(preview.inputs.task, self.encoder.encoder, may_download), preview
        )

    def _move(self, offset: int) -> None:
        self._show_step(self.method if self.step is self.run else self._steps[self._steps.index(self.step) + offset])

    def _show_step(self, step: WizardStep) -> None:
        self.step = step
        self.run.can_resume &= step is self.run
        if step is self.data:
            self.hardware.cancel_jobs()
        elif step is self.hardware and (request := self._request) and request.preview.cohort:
            self.hardware.measure(request.config, request.preview.cohort)
        self._update_controls()
        if self.isVisible():  # Else the user is at work on another page.
            self.take_focus()

    def _update_controls(self) -> None:
        """Shows the current step, and the cards and buttons that apply to it."""
        step, steps, request, running = self.step, self._steps, self._request, self._session.teaching_jobs.busy
        for each, step_label in self._step_labels.items():
            each.setVisible(each is step)
            step_label.setVisible(each in steps)
            step_label.setText(f"{steps.index(each) + 1}  {each.title}" if each in steps else "")
            set_kind(step_label, "this step" if each is step else "step")
        planning = step in (self.encoder, self.hardware, self.method)
        blocker = _TOO_FEW_LABELS if request and request.config.method not in (None, *request.preview.methods) else ""
        self.data.card.setVisible(step is self.data)
        self.plan.setVisible(planning)
        if request and planning:
            warning = _DISCARDS_STOPPED_RUN if self._fine_tunes and self.run.has_checkpoint else ""
            self.method.show_relevant_settings(request.config)
            self.plan.show_request(request, self.hardware.time_needed(request.config), blocker or warning)
        stopped = step is self.run and not running
        can_start = stopped or (planning and not (self._fine_tunes and step is self.encoder))
        self._close_button.setVisible(not running)
        self._cancel_button.setVisible(running)
        self._back_button.setVisible(planning or (stopped and bool(request)))
        self._next_button.setVisible(step in (self.data, self.encoder, self.hardware))
        self._next_button.setEnabled(bool(request) and (step is self.data or bool(self.encoder.encoder)))
        self._next_button.setText(
            f"&Next: {steps[(steps.index(step) + 1) % len(steps)].title.lower()}" if step in steps else ""
        )
        set_kind(self._next_button, "" if can_start else "primary")
        self._start_button.setVisible(can_start)
        self._start_button.setText("Re&sume" if self.run.can_resume else "&Start again" if stopped else "&Start")
        self._start_button.setEnabled(not blocker and (stopped or not self._fine_tunes or bool(self.hardware.estimate)))
        self._save_job_button.setVisible(self._fine_tunes and step in (self.hardware, self.method))
        self._save_job_button.setEnabled(bool(request and request.goal.gives_a_model) and not blocker)
        self._save_results_button.setVisible(step is self.compare)
        self._activate_button.setVisible(step is self.compare and bool(self.compare.version))
        self.badge_changed.emit(self.run.badge if step is self.run else "ready" if step is self.compare else "")

    def _change_encoder(self, encoder: str) -> None:
        self._show_step(self.encoder)
        self.encoder.select_encoder(encoder)

    def _start_run(self) -> None:
        if self._session.check_idle_and_not_teaching():
            self.run.start(self._request)
            self._show_step(self.run)

    def _on_run_finished(self, evaluation: EvaluationReport, version: str) -> None:
        self.compare.show_evaluation(evaluation, version, actions.activation_warning(self._session))
        self._session.status_message.emit("Teaching has finished. The results are under Models.")
        self._show_step(self.compare)

    def _activate(self) -> None:
        if self._session.check_idle():
            actions.activate_now(self._session, self.compare.version)
            self._close()

    def _close(self) -> None:
        self.closed.emit(self.compare.version)

    def _choose_job_file(self) -> None:
        request, window = self._request, self.window()
        assert request

        def on_chosen(path: Path) -> None:
            advice = _RUN_THE_JOB.format(name=path.name)
            advice += _JOB_READS_FILES if request.preview.inputs.sources else _JOB_READS_WORKSPACE
            self._session.write(
                lambda workspace: save_job(request.job(workspace), path),
                lambda _: dialogs.show_message(window, "The job is saved", advice),
            )

        dialogs.choose_destination(self, "Save the job", "teaching-job.json", on_chosen, ["regdesk job (*.json)"])
