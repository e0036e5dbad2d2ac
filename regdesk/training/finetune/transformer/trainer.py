"""The trainer of a Hugging Face encoder. Its long steps are shared with worker processes, and survive a stop."""

import copy
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from regdesk.domain.progress import Monitor, Progress, silent
from regdesk.domain.task import Task
from regdesk.inference.manifest import EncoderSpec
from regdesk.inference.tokens import Tokens
from regdesk.services.training.checkpoints import create_folder
from regdesk.services.training.config import FineTuningConfig, TrainingConfig
from regdesk.services.training.run import TrainingRun
from regdesk.services.training.splits import split
from regdesk.training.augmentation.replay import ReplayBuffer
from regdesk.training.finetune.trainer import WARM_UP_REPORTS, EncoderTrainer, TrainingSchedule
from regdesk.training.finetune.transformer.checkpoints import EmbeddingStore, digest, digest_record
from regdesk.training.finetune.transformer.classifier import TransformerClassifier, load_transformer_classifier
from regdesk.training.finetune.transformer.distributed import distributed_context
from regdesk.training.finetune.transformer.export import export_transformer
from regdesk.training.finetune.transformer.loop import TrainingLoop
from regdesk.training.finetune.transformer.plan import TrainingPlan, draw_plan
from regdesk.training.networks.classifier import EpochSampler
from regdesk.training.networks.optimization import Hyperparameters

_REPORTS_BETWEEN_SAVES = 256  # For each process.


@dataclass(frozen=True)
class _LoadCommand:
    """Tells the workers to load an encoder."""

    config: TrainingConfig
    task: Task


@dataclass(frozen=True)
class _EmbedCommand:
    """Tells the workers to embed their share of `reports`."""

    reports: Sequence[Tokens]
    send_weights: bool  # Whether they first need the main process's weights.


def transformer_schedule(tuning: FineTuningConfig) -> TrainingSchedule:
    """It has no augmentation, since the activation cache helps only where the same text comes again."""
    hyperparameters = Hyperparameters(tuning.epochs, learning_rate=1e-3, reports_per_step=tuning.reports_per_update)
    return TrainingSchedule(hyperparameters, replay_ratio=1.0, augment=False)


class TransformerTrainer(EncoderTrainer):
    """Runs in the main process. Each fit and each chunk of embeddings is saved, and is loaded if asked for again.

    Attributes:
        lineage: A digest of the pretrained weights and of every fit since, which names the present weights in the
            checkpoint folder. It is empty during a fit.
    """

    classifier: TransformerClassifier

    def __init__(self, classifier: TransformerClassifier, run: TrainingRun, checkpoint_folder: Path) -> None:
        super().__init__(classifier, transformer_schedule(run.config.tuning))
        self._run, self._checkpoint_folder = run, checkpoint_folder
        self._embedding_store = EmbeddingStore(checkpoint_folder, (report.text for report in run.cohort.reports))
        self.lineage = _initial_lineage(classifier)

    def copy(self) -> Self:
        """A trainer with its own copy of the trainable weights. The frozen ones are shared."""
        classifier = self.classifier
        frozen_weights = (weight for weight in classifier.parameters() if not weight.requires_grad)
        shared = [self._run, classifier.tokenize, classifier.settings, *frozen_weights]
        return copy.deepcopy(self, {id(each): each for each in shared})

    def warm_up(self, replay: ReplayBuffer, effort: float, rng: random.Random, progress: Progress) -> None:
        """One epoch of written reports, for the new pooling and head. With `first_512`, the backbone stays as it is."""
        count = max(round(WARM_UP_REPORTS * min(effort, 1)), 1)
        one_epoch = replace(self.schedule.hyperparameters, epochs=1)
        plan = draw_plan(self.classifier, lambda: replay.draw(count), one_epoch, rng)
        plan = replace(plan, trains_backbone=not self._run.config.tuning.first_512)
        self._carry_out("warm-up", plan, Monitor(progress))

    def fit(self, name: str, draw_epoch: EpochSampler, effort: float, rng: random.Random, monitor: Monitor) -> None:
        plan = draw_plan(self.classifier, draw_epoch, self.schedule.hyperparameters.with_effort(effort), rng)
        self._carry_out(name, plan, monitor)

    def embed(self, texts: Sequence[str], progress: Progress = silent) -> Tensor:
        size = _REPORTS_BETWEEN_SAVES * distributed_context().world_size
        chunks = [self.classifier.embed_tokens([])]  # Gives the result its width, even with no texts.
        for start in range(0, len(texts), size):
            progress("Reading the reports", start / len(texts))
            chunks.append(self._embed_chunk(texts[start : start + size]))
        return torch.cat(chunks)

    def export(self, name: str, folder: Path) -> EncoderSpec:
        reports = self._run.cohort.reports
        validation = split(reports, share=self._run.held_out_share).validation
        held_out = [reports[index] for patient in validation for index in patient]
        spec, note = export_transformer(self.classifier, name, folder, held_out)
        self.export_notes = [note]
        return spec

    def _carry_out(self, name: str, plan: TrainingPlan, monitor: Monitor) -> None:
        processes = distributed_context()
        lineage = digest(self.lineage, str(name), plan.digest())
        self.lineage = ""
        processes.broadcast(plan)
        TrainingLoop(self.classifier, plan, self._checkpoint_folder / f"{lineage}.checkpoint").run(monitor)
        self.lineage = processes.workers_lineage = lineage

    def _embed_chunk(self, texts: Sequence[str]) -> Tensor:
        name = digest(self.lineage, *texts)
        if (saved := self._embedding_store.load(name)) is not None:
            return saved
        reports = [self.classifier.truncated_tokens(text.split()) for text in texts]
        if not self.lineage:  # This is for a held-out score in the middle of a fit, which the workers are busy with.
            return self.classifier.embed_tokens(reports)
        processes = distributed_context()
        command = _EmbedCommand(reports, send_weights=processes.workers_lineage != self.lineage)
        embeddings = _embed_in_all_processes(self.classifier, processes.broadcast(command))
        processes.workers_lineage = self.lineage
        self._embedding_store.save(name, embeddings)
        return embeddings


def create_transformer_trainer(run: TrainingRun, task: Task) -> TransformerTrainer:
    """Loads `run.config.encoder` in every process, and claims the folder `run.checkpoints`."""
    assert run.checkpoints
    processes = distributed_context()
    classifier = load_transformer_classifier(run.config, task, processes.device)
    processes.broadcast(_LoadCommand(run.config, task))
    processes.workers_lineage = ""
    create_folder(run.checkpoints)  # Only now, so that a mistyped encoder costs no earlier run its checkpoint.
    return TransformerTrainer(classifier, run, run.checkpoints)


def run_worker() -> None:
    """Loads, trains and embeds as the main process commands, until it shuts down. Reads no file but the encoder's."""
    processes = distributed_context()
    while command := processes.broadcast():
        match command:
            case _LoadCommand(config, task):
                classifier = load_transformer_classifier(config, task, processes.device)
            case TrainingPlan():
                TrainingLoop(classifier, command).run(Monitor())
            case _EmbedCommand():
                _embed_in_all_processes(classifier, command)


def _embed_in_all_processes(classifier: TransformerClassifier, command: _EmbedCommand) -> Tensor:
    """Each process embeds every nth report, and all of them get the whole result, of shape (reports, width)."""
    processes = distributed_context()
    if command.send_weights:
        processes.copy_from_main(classifier.trainable_parameters().values())
    own_shard = classifier.embed_tokens(command.reports[processes.rank :: processes.world_size])
    embeddings = torch.empty(len(command.reports), classifier.width)
    for rank, shard in enumerate(processes.all_gather(own_shard)):
        embeddings[rank :: processes.world_size] = shard
    return embeddings


def _initial_lineage(classifier: TransformerClassifier) -> str:
    task = classifier.task
    return digest(
        classifier.backbone.model.config.to_json_string(),
        classifier.tokenize.tokenizer.to_str(),
        digest_record("Task", name=task.name, title=task.title, classes=task.classes, nothing_found=task.nothing_found),
        *(digest(weight.detach().cpu().numpy().tobytes()) for weight in classifier.parameters()),
    )
