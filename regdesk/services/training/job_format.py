"""The JSON of a job file, as msgspec Structs.

Every field's name here is its name on disk, where users may have written it by hand, so none may be renamed. Each
Struct stands for one dataclass. Where the two have the same fields, they are converted by name.
"""

from dataclasses import asdict
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType, field, structs

from regdesk.domain.dates import DateOrder
from regdesk.evaluation.audit import STANDARD
from regdesk.intake.options import Role
from regdesk.services.training.config import (
    MAX_ACCUMULATION,
    MAX_BATCH_SIZE,
    MAX_EFFORT,
    MAX_EPOCHS,
    MAX_LAYERS,
    MAX_SEED,
    MIN_EFFORT,
    MIN_THRESHOLD,
    FineTuningConfig,
    InstanceRanking,
    Method,
    Precision,
    ThresholdRule,
    TrainingConfig,
)
from regdesk.services.training.run import TrainingGoal

JOB_FORMAT = 1


class JobHeaderJson(Struct):
    """Read before the rest, since a newer format may have fields that this one would refuse."""

    format: int = JOB_FORMAT


class _Section(Struct, forbid_unknown_fields=True):
    """A misspelled field is an error, so that no setting is silently ignored."""


class TuningJson(_Section):
    """A FineTuningConfig."""

    layers: Annotated[int, Meta(ge=1, le=MAX_LAYERS)] = FineTuningConfig.layers
    first_512: bool = False
    epochs: Annotated[int, Meta(ge=1, le=MAX_EPOCHS)] = FineTuningConfig.epochs
    precision: Precision | None = None
    batch_size: Annotated[int, Meta(ge=1, le=MAX_BATCH_SIZE)] | None = None
    accumulation: Annotated[int, Meta(ge=1, le=MAX_ACCUMULATION)] | None = None
    download: bool = False
    distil: bool = False
    keep_large: bool = False


class RecipeJson(_Section):
    """A TrainingConfig."""

    task: str = TrainingConfig.task
    method: Method | None = None
    encoder: str = TrainingConfig.encoder
    sieve: InstanceRanking = TrainingConfig.ranking
    threshold: ThresholdRule | Annotated[float, Meta(ge=MIN_THRESHOLD, le=1)] = TrainingConfig.threshold
    target: Annotated[float, Meta(ge=STANDARD, lt=1)] | None = None
    effort: Annotated[float, Meta(ge=MIN_EFFORT, le=MAX_EFFORT)] = TrainingConfig.effort
    seed: Annotated[int, Meta(ge=0, le=MAX_SEED)] = TrainingConfig.seed
    tuning: TuningJson = field(default_factory=TuningJson)


class ReportChoicesJson(_Section):
    """A LayoutOptions."""

    sheet: str | None = None
    columns: dict[Role, tuple[str, ...]] = field(default_factory=dict)
    date_order: DateOrder | None = None
    usual_date_order: DateOrder | None = None
    more_sheets: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    # These are written only where they are used.
    set_aside: tuple[str, ...] | UnsetType = UNSET
    only_named_text: bool | UnsetType = UNSET


class LabelChoicesJson(_Section):
    """A LabelLayoutOptions."""

    join_on: str | None = None
    sheet: str | None = None
    site: str | None = None
    histology: str | None = None
    behavior: str | None = None
    group: str | None = None
    date_order: DateOrder | None = None
    task: str | None = None


class LabelsJson(_Section):
    """A LabelsFile."""

    path: str
    choices: LabelChoicesJson = field(default_factory=LabelChoicesJson)
    groups: str | None = None


class JobJson(_Section):
    """A Job: the whole file. A relative path starts from the file's own folder."""

    recipe: RecipeJson
    reports: list[str] = field(default_factory=list)
    workspace: str | None = None
    choices: ReportChoicesJson = field(default_factory=ReportChoicesJson)
    labels: LabelsJson | None = None
    model: str | None = None
    aim: TrainingGoal = TrainingGoal.TRAIN
    type_column: str | None = None
    format: int = JOB_FORMAT


def config_to_json(config: TrainingConfig) -> RecipeJson:
    return RecipeJson(
        task=config.task,
        method=config.method,
        encoder=config.encoder,
        sieve=config.ranking,
        threshold=config.threshold,
        target=config.target,
        effort=float(config.effort),
        seed=config.seed,
        tuning=TuningJson(**asdict(config.tuning)),
    )


def config_from_json(recipe: RecipeJson) -> TrainingConfig:
    return TrainingConfig(
        task=recipe.task,
        method=recipe.method,
        encoder=recipe.encoder,
        ranking=recipe.sieve,
        threshold=recipe.threshold,
        target=recipe.target,
        effort=recipe.effort,
        seed=recipe.seed,
        tuning=FineTuningConfig(**structs.asdict(recipe.tuning)),
    )
