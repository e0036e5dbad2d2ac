"""The wizard's step "Hardware", shown only for a Hugging Face encoder."""

from functools import partial

from PySide6.QtCore import Signal

from regdesk.domain.progress import Monitor
from regdesk.domain.registry.cohort import Cohort
from regdesk.domain.wording import duration
from regdesk.services.training.config import MINILM, STARTER, HardwareEstimate, TrainingConfig
from regdesk.services.training.launcher import estimate_hardware
from regdesk.ui.models.teaching.step import LatestJob, WizardStep, error_text
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import button, label
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, vbox

_CAPTIONS = ("Graphics card", "Memory", "Time needed", "Precision", "Batch")
_MEASURING = "Loading the encoder, and timing a few steps…"
_CPU_ALTERNATIVES = "What a processor can finish by itself:"
_GPU_ADVICE = (
    "To use an NVIDIA graphics card, ask IT for regdesk's GPU edition, which opens the same workspaces. "
    "If regdesk came from pip, install a build of PyTorch with CUDA instead."
)
_SERVER_ADVICE = "To run it on a server, save it as a job. The job names your files, and holds no report text."


class HardwareStep(WizardStep):
    """Shows this computer's graphics card and memory, and how long fine-tuning would take on it."""

    encoder_requested = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__("Hardware")
        self._session, self._job = session, LatestJob(session, self)
        self.estimate: HardwareEstimate | None = None
        self._measured_for: tuple[TrainingConfig, int] | None = None  # With the cohort's `id`.
        self._values = {caption: label("–", "heading", elide=True) for caption in _CAPTIONS}
        self.summary, self.notice = label(wrap=True), label(wrap=True)
        self._gpu_advice = label(_GPU_ADVICE, "quiet", wrap=True)
        self._minilm_button = button(f"Use {MINILM.title}", partial(self.encoder_requested.emit, MINILM.name))
        starter = button("Use the starter", partial(self.encoder_requested.emit, STARTER))
        self._alternatives = frame(hbox(starter, self._minilm_button, STRETCH, spacing=6))
        self._notice_frame = frame(vbox(self.notice, self._alternatives), "notice", 10)
        values = (vbox(label(caption, "quiet"), value, spacing=2) for caption, value in self._values.items())
        self.set_content(
            label("Can this computer do it?", "heading"),
            frame(hbox(*values, spacing=18), "card", 14),
            self.summary,
            self._notice_frame,
            self._gpu_advice,
            label(_SERVER_ADVICE, "quiet", wrap=True),
        )

    def measure(self, config: TrainingConfig, cohort: Cohort) -> None:
        """Times a few training steps in the background, unless these settings and this cohort were timed already."""
        if self.estimate and self._measured_for == (config, id(cohort)):
            return
        self._measured_for = config, id(cohort)
        self._minilm_button.setVisible(config.encoder != MINILM.name)
        self._show(None, "", _MEASURING)
        self._job.run(
            "Measuring this computer",
            lambda _, progress: estimate_hardware(config, cohort, Monitor(progress)),
            lambda estimate: self._show(
                estimate, "" if estimate.gpus else _CPU_ALTERNATIVES, "\n".join(estimate.summary)
            ),
            lambda error: self._show(None, f"{error_text(self._session, error)} Go back, then on, to try again.", ""),
        )

    def time_needed(self, config: TrainingConfig) -> str:
        """The estimated duration in words, or "" unless exactly this `config` was timed."""
        return (
            duration(self.estimate.seconds)
            if self.estimate and self._measured_for and self._measured_for[0] == config
            else ""
        )

    def cancel_jobs(self) -> None:
        self._job.cancel()
        self.estimate = None

    def _show(self, estimate: HardwareEstimate | None, notice: str, summary: str) -> None:
        self.estimate = estimate
        for value, text in zip(
            self._values.values(), _format_estimate(estimate) if estimate else "–" * len(_CAPTIONS), strict=True
        ):
            value.setText(text)
        self.summary.setText(summary)
        self.summary.setVisible(bool(summary))
        self.notice.setText(notice)
        self._notice_frame.setVisible(bool(notice))
        self._alternatives.setVisible(bool(estimate))
        self._gpu_advice.setVisible(bool(estimate and not estimate.gpus))
        self.changed.emit()


def _format_estimate(estimate: HardwareEstimate) -> list[str]:
    """One text for each of `_CAPTIONS`."""
    gpus = estimate.gpus
    multiple = f"{len(gpus)} × " if len(gpus) > 1 else ""
    return [
        multiple + gpus[0].name if gpus else "None found",
        f"{(gpus[0].memory if gpus else estimate.memory) / 2**30:.0f} GB",
        duration(estimate.seconds).capitalize(),
        estimate.precision,
        f"{estimate.batch_size} × {estimate.accumulation} steps",
    ]
