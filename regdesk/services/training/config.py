"""The settings of a training run, their limits, and the estimate of what hardware a run needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.task import TUMOR_GROUP

STARTER, SCRATCH, HISAN = "starter", "scratch", "hisan"
BUILT_IN_ENCODERS = (STARTER, SCRATCH, HISAN)


class Method(StrEnum):
    """Which texts are trained on, with which labels. All but SUPERVISED learn from patients' codes."""

    DISTIL = "distil"  # The reports that best explain each patient's code.
    ABMIL_WS = "abmil-ws"  # Each patient's reports as one bag. Only a head trains.
    PROPAGATION = "propagation"  # Every report, with its patient's code.
    CONCATENATION = "concatenation"  # A patient's reports joined into one text.
    SUPERVISED = "supervised"  # Only the reports that have a label of their own.


class InstanceRanking(StrEnum):
    """What DISTIL ranks a patient's reports by."""

    RELEVANCE = "relevance"  # The probability that a report, read alone, gives its patient's code.
    ATTENTION = "attention"  # A report's attention weight among its patient's reports.


class ThresholdRule(StrEnum):
    """Where thresholds come from, unless the user gives one."""

    GUARANTEED = "guaranteed"  # The lowest confidence at which held-out reports show the target accuracy.
    KNEE = "knee"  # The knee of the deferral curve.


MAX_LAYERS, MAX_EPOCHS, MAX_BATCH_SIZE, MAX_ACCUMULATION = 100, 100, 1024, 1024
MIN_EFFORT, MAX_EFFORT = 0.01, 100
MIN_THRESHOLD, MAX_SEED = 0.5, 2**32
HELD_OUT_SHARE = 0.2  # Of patients, whatever the cohort's size. Raising it would hold out some that models trained on.
_REPORTS_PER_UPDATE = 32


class Precision(StrEnum):
    """The floating-point format that fine-tuning computes in."""

    FLOAT32 = "float32"
    BFLOAT16 = "bfloat16"
    FLOAT16 = "float16"


@dataclass(frozen=True)
class FineTuningConfig:
    """How a Hugging Face encoder is fine-tuned. A None is chosen to suit the hardware. Built-in encoders ignore it."""

    layers: int = 6  # How many of the top layers train.
    first_512: bool = False  # Embed only the first 512 tokens, by the CLS token. Otherwise every segment is read.
    epochs: int = 3
    precision: Precision | None = None
    batch_size: int | None = None  # Full segments that a device reads at once.
    accumulation: int | None = None  # An update learns from batch_size times this many reports.
    download: bool = False  # The user agreed to fetch the encoder from Hugging Face.
    distil: bool = False  # Also distil the result into the compact encoder, and keep that one.
    keep_large: bool = False  # With `distil`: compare the two, but keep the fine-tuned encoder.

    def __post_init__(self) -> None:
        limits = {
            "layers": MAX_LAYERS,
            "epochs": MAX_EPOCHS,
            "batch_size": MAX_BATCH_SIZE,
            "accumulation": MAX_ACCUMULATION,
        }
        for name, most in limits.items():
            if (value := getattr(self, name)) is not None and not 1 <= value <= most:
                raise UserError(TrainingProblem.SETTING_OUT_OF_RANGE(most=most, setting=name.replace("_", " ")))

    @property
    def reports_per_update(self) -> int:
        """The effective batch size. It ignores the hardware, so a smaller batch or more GPUs give the same model."""
        if self.batch_size and self.accumulation:
            return self.batch_size * self.accumulation
        return max(_REPORTS_PER_UPDATE, self.batch_size or 0, self.accumulation or 0)


@dataclass(frozen=True)
class TrainingConfig:
    """What to train and how: every setting of a run that a user can choose."""

    task: str = TUMOR_GROUP.name
    method: Method | None = None  # None: DISTIL for patients' codes, supervised for labelled reports.
    encoder: str = STARTER  # Built in, or a Hugging Face name or folder.
    ranking: InstanceRanking = InstanceRanking.RELEVANCE
    threshold: ThresholdRule | float = ThresholdRule.GUARANTEED
    target: float | None = None  # The accuracy to guarantee. None: no lower than the model that it replaces.
    effort: float = 1.0  # Scales how long the encoder trains.
    seed: int = 0
    tuning: FineTuningConfig = field(default_factory=FineTuningConfig)

    @property
    def fine_tunes(self) -> bool:
        """Whether the encoder is a Hugging Face one, which `tuning` applies to."""
        return self.encoder not in BUILT_IN_ENCODERS


@dataclass(frozen=True)
class Gpu:
    """A graphics card that training can use."""

    name: str
    memory: int  # Bytes.


@dataclass(frozen=True)
class HardwareEstimate:
    """This computer's hardware, the settings that training will choose for it, and how long a run would take."""

    gpus: Sequence[Gpu]
    memory: int  # The computer's, in bytes.
    precision: Precision
    batch_size: int
    accumulation: int
    seconds: float  # For the whole run, roughly.
    feasible: bool  # Always with a GPU. On a CPU, whether it would finish within a day.
    summary: Sequence[str]  # Sentences to show.


@dataclass(frozen=True)
class RecommendedEncoder:
    """A Hugging Face encoder that the window offers, and why one would choose it."""

    name: str  # On Hugging Face.
    title: str
    why: str


GATORTRON = RecommendedEncoder(
    "UFNLP/gatortron-base",
    "GatorTron",
    "Pretrained on clinical notes, so it knows pathology's words and abbreviations. The paper's encoder is a variant.",
)
MINILM = RecommendedEncoder(
    "sentence-transformers/all-MiniLM-L6-v2",
    "MiniLM",
    "Pretrained on general text, and small enough to fine-tune and run with no graphics card.",
)
RECOMMENDED = (GATORTRON, MINILM)
