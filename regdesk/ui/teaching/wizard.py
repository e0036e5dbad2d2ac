"""Leads from the registry's codes to an activated model. It is no dialog, so the other pages stay usable."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from regdesk.evaluation.result_table import EvaluationReport
from regdesk.services.training.config import BUILT_IN_ENCODERS
from regdesk.services.training.job_files import save_job
from regdesk.services.training.workspace_runs import TrainingRequest
from regdesk.ui import dialogs
from regdesk.ui.exports import save_evaluation_report
from regdesk.ui.models import actions
from regdesk.ui.session import Session
from regdesk.ui.teaching.compare_step import CompareStep
from regdesk.ui.teaching.data_step import DataStep
from regdesk.ui.teaching.encoder_step import EncoderStep
from regdesk.ui.teaching.hardware_step import HardwareStep
from regdesk.ui.teaching.method_step import MethodStep
from regdesk.ui.teaching.plan_card import PlanCard
from regdesk.ui.teaching.run_step import RunStep
from regdesk.ui.teaching.step import WizardStep
from regdesk.ui.widgets.controls import button, label, set_kind
from regdesk.ui.widgets.layouts import STRETCH, hbox, stretch_equally, vbox

_TOO_FEW = "There are too few labels of the kind that this method needs. Choose the recommended one."
_DISCARDS = "Starting discards the run that was stopped, unless its reports, codes and settings are the same."
_RUN_THE_JOB = (
    'Run this, or for several graphics cards start it with accelerate launch:\n\nregdesk train --job "{name}"\n\n'
)
_FROM_FILES = (
    "The server must reach the files that the job names. Those in the job's own folder can be copied with it. "
    "The model keeps the starter's other answers. Export it there, and import it here."
)
_FROM_WORKSPACE = (
    "It reads this workspace and keeps the model there, so close regdesk first. For another computer, teach from "
    "reports in files."
)


class TeachingWizard(QWidget):
    closed = Signal(str)  # With the version of the model that it made, if any.
    badge_changed = Signal(str)  # How the teaching stands, in a word.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.data, self.encoder, self.hardware = DataStep(session), EncoderStep(), HardwareStep(session)
        self.method, self.run, self.compare = MethodStep(), RunStep(session), CompareStep()
        self._all: list[WizardStep] = [self.data, self.encoder, self.hardware, self.method, self.run, self.compare]
        self._marks = {step: label("", "step", elide=True) for step in self._all}
        self.step, self.plan = self._all[0], PlanCard()
        self._close, self._cancel = (
            button("&Close", self._leave),
            button("&Cancel the teaching", session.teaching_jobs.cancel),
        )
        self._save_job = button("Save as a &job…", self._choose_job_file)
        self._save = button("&Save results…", lambda: save_evaluation_report(self, session, self.compare.findings))
        self._back, self._next = button("&Back", lambda: self._move(-1)), button("", lambda: self._move(1))
        self._start, self._activate = (
            button("", self._begin_run, "primary"),
            button("&Activate", self._adopt, "primary"),
        )
        marks = stretch_equally(hbox(*self._marks.values(), spacing=4))
        body = stretch_equally(hbox(*self._all, self.data.card, self.plan, spacing=16))
        body.setStretchFactor(self.plan, 7)
        buttons = (self._save_job, self._save, self._back, self._next, self._start, self._activate)
        foot = hbox(self._close, self._cancel, STRETCH, *buttons, spacing=6)
        self.setLayout(vbox(marks, body, foot, spacing=10, stretch=body))
        for step in self._all:
            step.changed.connect(self._update)
        self.encoder.changed.connect(self.hardware.stop_work)
        self.data.settled.connect(self._next.setFocus)
        self.hardware.encoder_requested.connect(self._change_encoder)
        self.run.finished.connect(self._show_findings)
        self._update()

    def begin(self, resuming: bool, has_checkpoint: bool) -> None:
        self.run.has_checkpoint = has_checkpoint
        if resuming:
            self._begin_run()

    def take_focus(self) -> None:
        self.step.initial_focus.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """As in any wizard, Enter goes on. It never activates."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not event.isAutoRepeat():
            onward = next((each for each in (self._start, self._next) if each.isVisible()), None)
            if onward and self.step is not self.run:
                onward.click()
        else:
            event.ignore()

    def stop_work(self) -> None:
        self.data.stop_work()
        self.hardware.stop_work()

    @property
    def _fine_tunes(self) -> bool:
        return self.encoder.encoder not in BUILT_IN_ENCODERS

    @property
    def _steps(self) -> list[WizardStep]:
        return [step for step in self._all if step is not self.hardware or self._fine_tunes]

    @property
    def _course(self) -> TrainingRequest | None:
        if not (found := self.data.found) or not found.cohort:
            return None
        agreed = self.encoder.hub.download_consent.isChecked()
        return TrainingRequest(
            self.method.goal, self.method.config(found.inputs.task, self.encoder.encoder, agreed), found
        )

    def _move(self, by: int) -> None:
        self._go(self.method if self.step is self.run else self._steps[self._steps.index(self.step) + by])

    def _go(self, step: WizardStep) -> None:
        self.step = step
        self.run.can_resume &= step is self.run
        if step is self.data:
            self.hardware.stop_work()
        elif step is self.hardware and (course := self._course) and course.preview.cohort:
            self.hardware.measure(course.config, course.preview.cohort)
        self._update()
        if self.isVisible():  # Else the user is at work on another page.
            self.take_focus()

    def _update(self) -> None:
        step, steps, course, running = self.step, self._steps, self._course, self._session.teaching_jobs.busy
        for each, mark in self._marks.items():
            each.setVisible(each is step)
            mark.setVisible(each in steps)
            mark.setText(f"{steps.index(each) + 1}  {each.title}" if each in steps else "")
            set_kind(mark, "this step" if each is step else "step")
        planning = step in (self.encoder, self.hardware, self.method)
        obstacle = _TOO_FEW if course and course.config.method not in (None, *course.preview.methods) else ""
        self.data.card.setVisible(step is self.data)
        self.plan.setVisible(planning)
        if course and planning:
            caution = _DISCARDS * (self._fine_tunes and self.run.has_checkpoint)
            self.method.show_what_applies(course.config)
            self.plan.show_course(course, self.hardware.estimate(course.config), obstacle or caution)
        stopped = step is self.run and not running
        can_start = stopped or (planning and not (self._fine_tunes and step is self.encoder))
        self._close.setVisible(not running)
        self._cancel.setVisible(running)
        self._back.setVisible(planning or (stopped and bool(course)))
        self._next.setVisible(step in (self.data, self.encoder, self.hardware))
        self._next.setEnabled(bool(course) and (step is self.data or bool(self.encoder.encoder)))
        self._next.setText(
            f"&Next: {steps[(steps.index(step) + 1) % len(steps)].title.lower()}" if step in steps else ""
        )
        set_kind(self._next, "" if can_start else "primary")
        self._start.setVisible(can_start)
        self._start.setText("Re&sume" if self.run.can_resume else "&Start again" if stopped else "&Start")
        self._start.setEnabled(not obstacle and (stopped or not self._fine_tunes or bool(self.hardware.found)))
        self._save_job.setVisible(self._fine_tunes and step in (self.hardware, self.method))
        self._save_job.setEnabled(bool(course and course.goal.gives_a_model) and not obstacle)
        self._save.setVisible(step is self.compare)
        self._activate.setVisible(step is self.compare and bool(self.compare.version))
        self.badge_changed.emit(self.run.note if step is self.run else "ready" * (step is self.compare))

    def _change_encoder(self, encoder: str) -> None:
        self._go(self.encoder)
        self.encoder.choose(encoder)

    def _begin_run(self) -> None:
        if self._session.check_idle_and_not_teaching():
            self.run.start(self._course)
            self._go(self.run)

    def _show_findings(self, findings: EvaluationReport, version: str) -> None:
        self.compare.show_findings(findings, version, actions.consequences(self._session))
        self._session.status_message.emit("Teaching has finished. The results are under Models.")
        self._go(self.compare)

    def _adopt(self) -> None:
        if self._session.check_idle():
            actions.activate_now(self._session, self.compare.version)
            self._leave()

    def _leave(self) -> None:
        self.closed.emit(self.compare.version)

    def _choose_job_file(self) -> None:
        course, window = self._course, self.window()
        assert course

        def chosen(path: Path) -> None:
            advice = _RUN_THE_JOB.format(name=path.name)
            advice += _FROM_FILES if course.preview.inputs.sources else _FROM_WORKSPACE
            self._session.write(
                lambda workspace: save_job(course.job(workspace), path),
                lambda _: dialogs.show_message(window, "The job is saved", advice),
            )

        dialogs.choose_destination(self, "Save the job", "teaching-job.json", chosen, ["regdesk job (*.json)"])
