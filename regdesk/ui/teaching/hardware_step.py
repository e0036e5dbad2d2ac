"""What this computer can fine-tune, and how long that would take."""

from functools import partial

from PySide6.QtCore import Signal

from regdesk.domain.cohort import Cohort
from regdesk.domain.progress import Monitor
from regdesk.domain.wording import duration
from regdesk.services.training.config import MINILM, STARTER, HardwareEstimate, TrainingConfig
from regdesk.services.training.launcher import estimate_hardware
from regdesk.ui.session import Session
from regdesk.ui.teaching.step import LatestJob, WizardStep, in_words
from regdesk.ui.widgets.controls import button, label
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, vbox

_CAPTIONS = ("Graphics card", "Memory", "Time needed", "Precision", "Batch")
_MEASURING = "Loading the encoder, and timing a few steps…"
_ON_A_CPU = "What a processor can finish by itself:"
_ADD_GPU = (
    "To use an NVIDIA graphics card, ask IT for regdesk's GPU edition, which opens the same workspaces. "
    "If regdesk came from pip, install a build of PyTorch with CUDA instead."
)
_SERVER = "To run it on a server, save it as a job. The job names your files, and holds no report text."


class HardwareStep(WizardStep):
    encoder_requested = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__("Hardware")
        self._session, self._job = session, LatestJob(session, self)
        self.found: HardwareEstimate | None = None
        self._asked: tuple[TrainingConfig, int] | None = None
        self._values = {caption: label("–", "heading", elide=True) for caption in _CAPTIONS}
        self.summary, self.notice = label(wrap=True), label(wrap=True)
        self._add_gpu = label(_ADD_GPU, "quiet", wrap=True)
        self._minilm = button(f"Use {MINILM.title}", partial(self.encoder_requested.emit, MINILM.name))
        starter = button("Use the starter", partial(self.encoder_requested.emit, STARTER))
        self._offers = frame(hbox(starter, self._minilm, STRETCH, spacing=6))
        self._notice = frame(vbox(self.notice, self._offers), "notice", 10)
        values = (vbox(label(caption, "quiet"), value, spacing=2) for caption, value in self._values.items())
        self.set_content(
            label("Can this computer do it?", "heading"),
            frame(hbox(*values, spacing=18), "card", 14),
            self.summary,
            self._notice,
            self._add_gpu,
            label(_SERVER, "quiet", wrap=True),
        )

    def measure(self, config: TrainingConfig, cohort: Cohort) -> None:
        if self.found and self._asked == (config, id(cohort)):
            return
        self._asked = config, id(cohort)
        self._minilm.setVisible(config.encoder != MINILM.name)
        self._show(None, "", _MEASURING)
        self._job.run(
            "Measuring this computer",
            lambda _, progress: estimate_hardware(config, cohort, Monitor(progress)),
            lambda found: self._show(found, "" if found.gpus else _ON_A_CPU, "\n".join(found.summary)),
            lambda error: self._show(None, f"{in_words(self._session, error)} Go back, then on, to try again.", ""),
        )

    def estimate(self, config: TrainingConfig) -> str:
        """Empty unless these very settings were timed."""
        return duration(self.found.seconds) if self.found and self._asked and self._asked[0] == config else ""

    def stop_work(self) -> None:
        self._job.cancel()
        self.found = None

    def _show(self, found: HardwareEstimate | None, notice: str, summary: str) -> None:
        self.found = found
        for value, text in zip(self._values.values(), _values(found) if found else "–" * len(_CAPTIONS), strict=True):
            value.setText(text)
        self.summary.setText(summary)
        self.summary.setVisible(bool(summary))
        self.notice.setText(notice)
        self._notice.setVisible(bool(notice))
        self._offers.setVisible(bool(found))
        self._add_gpu.setVisible(bool(found and not found.gpus))
        self.changed.emit()


def _values(found: HardwareEstimate) -> list[str]:
    gpus = found.gpus
    return [
        f"{len(gpus)} × " * (len(gpus) > 1) + gpus[0].name if gpus else "None found",
        f"{(gpus[0].memory if gpus else found.memory) / 2**30:.0f} GB",
        duration(found.seconds).capitalize(),
        found.precision,
        f"{found.batch_size} × {found.accumulation} steps",
    ]
