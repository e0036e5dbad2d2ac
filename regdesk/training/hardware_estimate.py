"""Tries a Hugging Face encoder on this computer, and tells from a few timed steps how long a run would take."""

import math
import random
import shutil
import time
from collections.abc import Callable, Sequence
from functools import partial

import psutil
import torch

from regdesk.domain.progress import Monitor
from regdesk.domain.registry.cohort import Cohort
from regdesk.domain.wording import counted, duration
from regdesk.services.training.config import MINILM, Gpu, HardwareEstimate, Method, TrainingConfig
from regdesk.services.training.splits import method_for, split
from regdesk.training.data.example import Example
from regdesk.training.distillation import MAX_TEACHER_REPORTS
from regdesk.training.finetune.trainer import WARM_UP_REPORTS
from regdesk.training.finetune.transformer.classifier import (
    TokenizedExample,
    TransformerClassifier,
    load_transformer_classifier,
)
from regdesk.training.finetune.transformer.distributed import distributed_context
from regdesk.training.finetune.transformer.export import MAX_QUANTIZATION_REPORTS
from regdesk.training.finetune.transformer.trainer import transformer_schedule

_MAX_CPU_SECONDS = 24 * 3600
_SAMPLE_REPORTS = 200
# Typical values of what cannot be measured beforehand.
_TOKENS_PER_WRITTEN_REPORT = 100
_WRITTEN_EMBEDDED, _WRITTEN_VALIDATED = 5000, 1500  # Reports.
_SHARE_KEPT_BY_DISTIL = 0.6
_OTHER_SECONDS, _DISTILLATION_SECONDS = 60, 180


def estimate(request: tuple[TrainingConfig, Cohort], monitor: Monitor) -> HardwareEstimate:
    """Loads the encoder, times it on a sample of the cohort, and gives the settings and time that training would take.

    It takes one argument beside `monitor`, as every function that is run in a child process does.
    """
    config, cohort = request
    monitor.progress("Downloading the encoder" if config.tuning.download else "Loading the encoder", -1)
    classifier = load_transformer_classifier(config, cohort.task, distributed_context().device)
    monitor.progress("Timing a few steps", -1)
    any_label = {cohort.task.name: next(iter(cohort.task.classes))}
    reports = random.Random(0).sample(cohort.reports, min(len(cohort.reports), _SAMPLE_REPORTS))
    examples = (Example.from_text(report.text, any_label) for report in reports)
    sample = [TokenizedExample(example, classifier.truncated_tokens(example.words)) for example in examples]
    seconds = _total_seconds(config, cohort, classifier, sample)

    settings, backbone = classifier.settings, classifier.backbone
    cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count() if settings.on_gpu else 0))
    gpus = [Gpu(card.name, card.total_memory) for card in cards]
    accumulation = math.ceil(config.tuning.reports_per_update / settings.batch_size)
    feasible = bool(gpus) or seconds <= _MAX_CPU_SECONDS
    summary = [
        *_describe_devices(gpus),
        f"The top {backbone.trainable_layers} of {counted(len(backbone.layers), 'layer')} will train in "
        f"{settings.precision}, in batches of {settings.batch_size}, with {accumulation} to an update.",
        f"It should take {duration(seconds)}. It can be stopped, and resumed later.",
    ]
    if not feasible:
        smaller = "fewer layers" if config.encoder == MINILM.name else f"{MINILM.title}, fewer layers"
        summary.append(
            f"That is too long for this computer. Choose {smaller} or the starter, or save a job for a server."
        )
    memory = psutil.virtual_memory().total
    return HardwareEstimate(
        gpus, memory, settings.precision, settings.batch_size, accumulation, seconds, feasible, summary
    )


def _total_seconds(
    config: TrainingConfig, cohort: Cohort, classifier: TransformerClassifier, sample: Sequence[TokenizedExample]
) -> float:
    """Counts the tokens that each stage of a run will handle, and multiplies by the measured time for one."""
    backbone, schedule = classifier.backbone, transformer_schedule(config.tuning)
    parts, method = split(cohort.reports), method_for(cohort, config)
    training_cost, embedding_cost = _seconds_per_token(classifier, sample)
    frozen_cost = embedding_cost * backbone.frozen_layers / len(backbone.layers)
    onnx_cost = 2 * sum(weight.numel() for weight in backbone.layers.parameters()) / _cpu_operations_per_second()
    local_length = sum(len(tokens.ids) for _, tokens in sample) / len(sample)
    written_length = min(_TOKENS_PER_WRITTEN_REPORT, classifier.max_tokens)

    warm_up = training_cost * WARM_UP_REPORTS * min(config.effort, 1) * written_length

    trained_on = sum(map(len, parts.training)) * (_SHARE_KEPT_BY_DISTIL if method is Method.DISTIL else 1)
    epochs = 0 if method is Method.ABMIL_WS else schedule.hyperparameters.with_effort(config.effort).epochs
    epoch_tokens = min(trained_on, schedule.max_local_per_epoch) * (
        local_length + schedule.replay_ratio * written_length
    )
    fine_tuning = (epochs * (training_cost - frozen_cost) + min(epochs, 1) * frozen_cost) * epoch_tokens

    # Every report once, the validation set after each epoch and twice more, and some reports for the attention.
    local_embedded = len(cohort.reports) + (epochs + 2) * len(parts.validation) + min(trained_on, 1000)
    if config.tuning.distil:
        local_embedded += min(len(cohort.reports), MAX_TEACHER_REPORTS)
    written_embedded = _WRITTEN_EMBEDDED * min(max(config.effort, 0.1), 1)
    embedding = embedding_cost * (local_embedded * local_length + written_embedded * written_length)

    held_out = sum(map(len, parts.held_out))
    local_validated = min(held_out, MAX_QUANTIZATION_REPORTS) + held_out * 0.75
    validation = onnx_cost * (local_validated * local_length + _WRITTEN_VALIDATED * written_length)

    distillation = _DISTILLATION_SECONDS * config.effort if config.tuning.distil else 0
    return float(warm_up + fine_tuning + embedding + validation + distillation + _OTHER_SECONDS)


def _seconds_per_token(classifier: TransformerClassifier, sample: Sequence[TokenizedExample]) -> tuple[float, float]:
    """To train, and to embed. It times two batches on a GPU, and a few reports on a CPU, where that takes minutes."""
    settings = classifier.settings
    enough_tokens = 2 * settings.batch_tokens if settings.on_gpu else 1500
    examples, token_count = [], 0
    for example in sample:
        if token_count < enough_tokens:
            examples.append(example)
            token_count += len(example.tokens.ids)

    def train() -> None:
        settings.retry_on_out_of_memory(partial(classifier.accumulate_gradients, examples, 1.0))
        if settings.on_gpu:
            torch.cuda.synchronize()

    embed = partial(classifier.embed_tokens, [tokens for _, tokens in examples])
    return _time(train) / token_count, _time(embed) / token_count


def _cpu_operations_per_second() -> float:
    """The exported model is validated on the CPU, at about the speed of a matrix product."""
    square = torch.ones(1024, 1024)
    return float(2 * len(square) ** 3 / _time(lambda: square @ square))


def _time(work: Callable[[], object]) -> float:
    work()  # The first time loads kernels.
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _describe_devices(gpus: Sequence[Gpu]) -> list[str]:
    if gpus:
        sentences = [f"Training will use the graphics card {gpus[0].name}, with {gpus[0].memory / 2**30:.0f} GB."]
        if len(gpus) > 1:
            sentences.append(f"To use all {len(gpus)} cards, save a job and run it with accelerate launch.")
        return sentences
    sentences = ["No graphics card was found that training can use, so it will run on the processor."]
    if shutil.which("nvidia-smi"):
        sentences.append("An NVIDIA driver is installed. Its card needs regdesk's GPU edition, or PyTorch with CUDA.")
    return sentences
