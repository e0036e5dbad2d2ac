"""Trains the starter's compact encoder on a fine-tuned encoder's answers, so that an ordinary PC can keep up."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from regdesk.domain.progress import Monitor, Progress, part
from regdesk.domain.wording import counted
from regdesk.evaluation.model_tables import comparison
from regdesk.inference.model import Model
from regdesk.services.training.config import STARTER
from regdesk.services.training.splits import is_reserved
from regdesk.training.finetune.factory import create_starter_trainer
from regdesk.training.finetune.trainer import EncoderTrainer
from regdesk.training.validation.candidate import CandidateModel, build_candidate
from regdesk.training.validation.held_out import local_results
from regdesk.training.weak_supervision.context import TrainingContext
from regdesk.training.weak_supervision.methods import fine_tune

MAX_TEACHER_REPORTS = 24_000  # The compact encoder's epochs hold no more.
_MIN_TEACHER_CONFIDENCE = 0.8
_MAX_TIMED_REPORTS, _TIMED_BATCH_SIZE, _MAX_TIMED_SECONDS = 400, 8, 20


def distil(context: TrainingContext, teacher: CandidateModel, folder: Path, progress: Progress) -> CandidateModel:
    """Trains a compact student, and writes it into the existing `folder`.

    Returns the model to keep, with notes and a table that compare the two. That is the student, unless the run asks
    for the fine-tuned encoder.
    """
    config, method = context.run.config, teacher.trained.method
    labels = _pseudo_labels(context, teacher.trained.trainer, part(progress, 0, 0.4))
    # As a run of the starter, so that the student is packaged with the starter's second stage.
    student_context = replace(context, run=replace(context.run, config=replace(config, encoder=STARTER)))
    trainer = create_starter_trainer(context.task)
    fine_tune(student_context, trainer, method, labels, Monitor(part(progress, 0.4, 0.85)))
    logits = trainer.logits(context.validation_set.texts)
    trained = replace(teacher.trained, trainer=trainer, validation_logits=logits, is_distilled=True)
    student = build_candidate(student_context, trained, folder, part(progress, 0.85, 0.95))

    progress("Timing both models", 0.95)
    models = {"Fine-tuned encoder": teacher, "Compact encoder": student}
    held_out = sorted(index for patient in context.split.held_out for index in patient)
    texts = [context.reports[index].text for index in held_out[:_MAX_TIMED_REPORTS]]
    speeds = [_reports_per_second(model.folder, texts) for model in models.values()]
    results = [local_results(context, model.predictions, name) for name, model in models.items()]
    table = comparison(context.task, results, "Distilling")
    table = replace(
        table,
        note=f"{table.note} Speed is for all tasks, on one core of the computer that trained.",
        headers=[*table.headers, "Reports a second"],
        rows=[[*row, speed] for row, speed in zip(table.rows, speeds, strict=True)],
    )
    notes = [
        *teacher.trained.notes,
        f"The compact encoder learned the fine-tuned one's answers on {counted(len(labels), 'report')}. On one core it "
        f"reads {speeds[1]} reports a second, against {speeds[0]}.",
        f"This model holds the {'fine-tuned' if config.tuning.keep_large else 'compact'} encoder.",
    ]
    kept = teacher if config.tuning.keep_large else student
    return replace(kept, trained=replace(kept.trained, notes=notes, tables=[table, *teacher.trained.tables]))


def _pseudo_labels(context: TrainingContext, teacher: EncoderTrainer, progress: Progress) -> dict[int, str]:
    """The teacher's confident answers, by report index, for patients who are not reserved, coded or not."""
    share = context.run.held_out_share
    usable = [index for index, report in enumerate(context.reports) if not is_reserved(report, share)]
    indices = sorted(context.rng.sample(usable, min(len(usable), MAX_TEACHER_REPORTS)))
    logits = teacher.logits([context.reports[index].text for index in indices], progress)
    confidences, columns = logits.softmax(1).max(1)
    # A guess, taught as a fact, would come back as a confident answer. At least the surer half is kept.
    is_confident = confidences >= min(_MIN_TEACHER_CONFIDENCE, float(confidences.median()))
    classes = list(context.task.classes)
    answers = zip(indices, columns.tolist(), is_confident.tolist(), strict=True)
    return {index: classes[column] for index, column, confident in answers if confident}


def _reports_per_second(folder: Path, texts: Sequence[str]) -> str:
    """The speed of the model in `folder`, rounded for display."""
    model = Model(folder, try_out=True)  # This loads every encoder before the clock starts.
    began, done = time.perf_counter(), 0
    while done < len(texts) and time.perf_counter() - began < _MAX_TIMED_SECONDS:
        done += len(model.predict(texts[done : done + _TIMED_BATCH_SIZE]))
    speed = done / (time.perf_counter() - began)
    return f"{speed:,.0f}" if speed >= 10 else f"{speed:.2g}"
