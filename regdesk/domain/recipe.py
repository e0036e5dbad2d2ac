"""How a model is to be taught."""

from dataclasses import dataclass, field
from enum import StrEnum

from regdesk.domain.task import TUMOR_GROUP
from regdesk.domain.tuning import Tuning

STARTER, SCRATCH, HISAN = "starter", "scratch", "hisan"
BUILT_IN_ENCODERS = (STARTER, SCRATCH, HISAN)


class Method(StrEnum):
    DISTIL = "distil"
    ABMIL_WS = "abmil-ws"
    PROPAGATION = "propagation"
    CONCATENATION = "concatenation"
    SUPERVISED = "supervised"


class Sieve(StrEnum):
    """What DISTIL ranks a patient's reports by."""

    RELEVANCE = "relevance"
    ATTENTION = "attention"


class Rule(StrEnum):
    """Where thresholds come from, unless the user gives one."""

    GUARANTEED = "guaranteed"
    KNEE = "knee"


@dataclass(frozen=True)
class Recipe:
    task: str = TUMOR_GROUP.name
    method: Method | None = None  # None: DISTIL for patients' codes, supervised for labelled reports.
    encoder: str = STARTER  # Built in, or a Hugging Face name or folder.
    sieve: Sieve = Sieve.RELEVANCE
    threshold: Rule | float = Rule.GUARANTEED
    target: float | None = None  # The accuracy to guarantee. None: no lower than the model that it replaces.
    effort: float = 1.0  # Scales how long the encoder trains.
    seed: int = 0
    tuning: Tuning = field(default_factory=Tuning)

    @property
    def fine_tunes(self) -> bool:
        return self.encoder not in BUILT_IN_ENCODERS
