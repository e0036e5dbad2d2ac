"""Teaches the compact encoder a fine-tuned encoder's answers, so that an ordinary PC can keep up."""

import copy
import time
from dataclasses import replace
from pathlib import Path

import torch

from regdesk.domain.progress import Monitor, Progress, part
from regdesk.domain.wording import counted
from regdesk.evaluation.model_tables import comparison
from regdesk.evaluation.result_table import ResultTable
from regdesk.inference.model import Model
from regdesk.services.training.config import STARTER
from regdesk.training.local.classroom import Classroom
from regdesk.training.local.encoders import from_starter
from regdesk.training.local.examining import Candidate, finish, local_trial
from regdesk.training.local.methods import teach_like

MOST_READ = 24_000  # The compact encoder's course has room for no more.
_SURE = 0.8
_TIMED_REPORTS, _TIMED_AT_ONCE, _TIMED_SECONDS = 400, 8, 20


def distil(room: Classroom, large: Candidate, progress: Progress) -> tuple[Candidate, list[str], ResultTable]:
    """Over the training patients' reports and those with no code at all. No held-out patient's are read."""
    config, cases, teacher = room.study.config, room.reports, large.taught.learner
    held_out = {at for patient in room.split.held_out for at in patient}
    usable = [at for at in range(len(cases)) if at not in held_out]
    read = sorted(room.rng.sample(usable, min(len(usable), MOST_READ)))
    with torch.no_grad():
        logits, _ = teacher.head(teacher.embed([cases[at].text for at in read], part(progress, 0, 0.4)))
    confidences, best = logits.softmax(1).max(1)
    # A guess, taught as a fact, would come back as a confident answer.
    sure, codes = confidences >= min(_SURE, float(confidences.median())), list(room.task.classes)
    labels = {at: codes[code] for at, code, keep in zip(read, best.tolist(), sure.tolist(), strict=True) if keep}

    as_starter = copy.copy(room)  # So that it is packed with the starter's second reader.
    as_starter.study = replace(room.study, config=replace(config, encoder=STARTER))
    student = from_starter(room.starter, room.task)
    taught = teach_like(as_starter, large.taught, student, labels, Monitor(part(progress, 0.4, 0.85)))
    folder = room.study.folder / ".compact"
    folder.mkdir(exist_ok=True)
    compact = finish(as_starter, taught, folder, part(progress, 0.85, 0.95))

    both, texts = {"Fine-tuned encoder": large, "Compact encoder": compact}, [cases[at].text for at in sorted(held_out)]
    progress("Timing both models", 0.95)
    speeds = [_reports_a_second(each.folder, texts[:_TIMED_REPORTS]) for each in both.values()]
    table = comparison(room.task, [local_trial(room, each.answers, name) for name, each in both.items()], "Distilling")
    note = f"{table.note} Speed is for all tasks, on one core of the computer that trained."
    rows = [[*row, speed] for row, speed in zip(table.rows, speeds, strict=True)]
    notes = [
        f"The compact encoder learned the fine-tuned one's answers on {counted(len(labels), 'report')}. On one core it "
        f"reads {speeds[1]} reports a second, against {speeds[0]}.",
        f"This model holds the {'fine-tuned' if config.tuning.keep_large else 'compact'} encoder.",
    ]
    return compact, notes, replace(table, note=note, headers=[*table.headers, "Reports a second"], rows=rows)


def _reports_a_second(folder: Path, texts: list[str]) -> str:
    model = Model(folder, try_out=True)  # Which loads every encoder before the clock starts.
    began, done = time.perf_counter(), 0
    while done < len(texts) and time.perf_counter() - began < _TIMED_SECONDS:
        done += len(model.predict(texts[done : done + _TIMED_AT_ONCE]))
    speed = done / (time.perf_counter() - began)
    return f"{speed:,.0f}" if speed >= 10 else f"{speed:.2g}"
