"""Tries an encoder on this computer, and tells from a few timed steps how long a study would take."""

import math
import random
import shutil
import time
from collections.abc import Callable, Sequence
from functools import partial

import psutil
import torch

from regdesk.domain.cohort import Cohort
from regdesk.domain.progress import Monitor
from regdesk.domain.wording import counted, duration
from regdesk.services.training.config import MINILM, Gpu, HardwareEstimate, Method, TrainingConfig
from regdesk.services.training.splits import method_for, split
from regdesk.training.example import Example
from regdesk.training.local.distilling import MOST_READ
from regdesk.training.pretrained.crew import crew
from regdesk.training.pretrained.exporting import QUANTIZED_ON
from regdesk.training.pretrained.learner import WARM_UP_REPORTS, course_for
from regdesk.training.pretrained.reader import Lesson, SegmentReader

_DAY = 24 * 3600
_SAMPLED = 200
# What cannot be timed beforehand: written reports' tokens, how many are held out, and the share that DISTIL keeps.
_WRITTEN_TOKENS, _WRITTEN_READ, _WRITTEN_EXAMINED, _KEPT = 100, 5000, 1500, 0.6
_OTHER_SECONDS, _DISTILLING_SECONDS = 60, 180


def survey(asked: tuple[TrainingConfig, Cohort], monitor: Monitor) -> HardwareEstimate:
    config, cohort = asked
    monitor.progress("Downloading the encoder" if config.tuning.download else "Loading the encoder", -1)
    reader = SegmentReader(config, cohort.task, crew().device)
    monitor.progress("Timing a few steps", -1)
    label = {cohort.task.name: next(iter(cohort.task.classes))}
    sample = random.Random(0).sample(cohort.reports, min(len(cohort.reports), _SAMPLED))
    lessons = [(each, reader.tokens(each.words)) for each in (Example.unmarked(case.text, label) for case in sample)]
    seconds, machine = _seconds(config, cohort, reader, lessons), reader.machine
    cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count() if machine.on_gpu else 0))
    gpus = [Gpu(card.name, card.total_memory) for card in cards]
    accumulation = math.ceil(config.tuning.reports_per_update / machine.batch_size)
    feasible = bool(gpus) or seconds <= _DAY
    summary = [
        *_devices_in_words(gpus),
        f"The top {len(reader.body.layers) - reader.body.frozen} of {counted(len(reader.body.layers), 'layer')} will "
        f"train in {machine.precision}, in batches of {machine.batch_size}, with {accumulation} to an update.",
        f"It should take {duration(seconds)}. It can be stopped, and resumed later.",
    ]
    if not feasible:
        smaller = "fewer layers" if config.encoder == MINILM.name else f"{MINILM.title}, fewer layers"
        summary.append(
            f"That is too long for this computer. Choose {smaller} or the starter, or save a job for a server."
        )
    memory = psutil.virtual_memory().total
    return HardwareEstimate(
        gpus, memory, machine.precision, machine.batch_size, accumulation, seconds, feasible, summary
    )


def _seconds(config: TrainingConfig, cohort: Cohort, reader: SegmentReader, lessons: Sequence[Lesson]) -> float:
    learning, reading = _seconds_per_token(reader, lessons)
    body, course, parts = reader.body, course_for(config.tuning), split(cohort.reports)
    local = sum(len(tokens.ids) for _, tokens in lessons) / len(lessons)
    written, method = min(_WRITTEN_TOKENS, reader.most_tokens), method_for(cohort, config)
    frozen = reading * body.frozen / len(body.layers)
    reports = sum(map(len, parts.training)) * (_KEPT if method is Method.DISTIL else 1)
    epoch = min(reports, course.most_per_epoch) * (local + course.rehearsed * written)
    epochs = 0 if method is Method.ABMIL_WS else course.schedule.scaled(config.effort).epochs
    held_out = sum(map(len, parts.held_out))
    read = len(cohort.reports) + (min(len(cohort.reports), MOST_READ) if config.tuning.distil else 0)
    examined = (min(held_out, QUANTIZED_ON) + held_out * 0.75) * local + _WRITTEN_EXAMINED * written
    return (
        learning * WARM_UP_REPORTS * min(config.effort, 1) * written
        + (epochs * (learning - frozen) + min(epochs, 1) * frozen) * epoch
        + reading * ((read + (epochs + 2) * len(parts.choosing) + min(reports, 1000)) * local)
        + reading * _WRITTEN_READ * min(max(config.effort, 0.1), 1) * written
        + examined * 2 * sum(each.numel() for each in body.layers.parameters()) / _cpu_operations_a_second()
        + _OTHER_SECONDS
        + _DISTILLING_SECONDS * config.effort * config.tuning.distil
    )


def _seconds_per_token(reader: SegmentReader, lessons: Sequence[Lesson]) -> tuple[float, float]:
    """To learn and to read. One update on a GPU; on a CPU, where that could take minutes, a few reports."""
    machine, chosen, tokens = reader.machine, [], 0
    for lesson in lessons:
        if tokens < (2 * machine.batch_tokens if machine.on_gpu else 1500):
            chosen.append(lesson)
            tokens += len(lesson[1].ids)

    def learn() -> None:
        machine.within_memory(partial(reader.learn, chosen, 1.0))
        if machine.on_gpu:
            torch.cuda.synchronize()

    return _timed(learn) / tokens, _timed(partial(reader.embeddings, [each for _, each in chosen])) / tokens


def _cpu_operations_a_second() -> float:
    """The finished model is examined on the CPU, at about the speed of a matrix product."""
    square = torch.ones(1024, 1024)
    return float(2 * len(square) ** 3 / _timed(lambda: square @ square))


def _timed(work: Callable[[], object]) -> float:
    work()  # The first time loads kernels.
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _devices_in_words(gpus: Sequence[Gpu]) -> list[str]:
    if gpus:
        found = [f"Training will use the graphics card {gpus[0].name}, with {gpus[0].memory / 2**30:.0f} GB."]
        return found + [f"To use all {len(gpus)} cards, save a job and run it with accelerate launch."] * (
            len(gpus) > 1
        )
    said = ["No graphics card was found that training can use, so it will run on the processor."]
    if shutil.which("nvidia-smi"):
        said.append("An NVIDIA driver is installed. Its card needs regdesk's GPU edition, or PyTorch with CUDA.")
    return said
