"""Tries models on the held-out patients and written reports. It runs the ONNX files, which are what ships."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from regdesk.domain.cohort import LabeledReport
from regdesk.domain.prediction import Prediction
from regdesk.domain.progress import Progress, part
from regdesk.evaluation.labeled_predictions import LabeledPrediction, ModelPredictions
from regdesk.inference.model import Model
from regdesk.services.evaluation.labeled_reports import answers_to
from regdesk.services.training.splits import report_labels
from regdesk.training.local.classroom import Classroom
from regdesk.training.local.methods import Taught
from regdesk.training.local.packing import pack
from regdesk.training.local.promises import Promise, promise
from regdesk.training.local.tracing import SUPPORTS


@dataclass(frozen=True)
class Answers:
    local: dict[int, Prediction]  # By position in the cohort.
    written: Sequence[Prediction]

    def under(self, promised: Promise) -> "Answers":
        local = {at: promised.applied(said) for at, said in self.local.items()}
        return Answers(local, list(map(promised.applied, self.written)))


@dataclass(frozen=True)
class Candidate:
    taught: Taught
    folder: Path
    promised: Promise
    answers: Answers


def finish(room: Classroom, taught: Taught, folder: Path, progress: Progress) -> Candidate:
    """Writes the model into `folder`, with its thresholds."""
    progress("Writing the model", 0)
    manifest = pack(room, taught, folder)
    answers = examine(room, Model(folder), part(progress, 0.4, 1))
    labelled = room.labelled(room.split.held_out)
    if room.syllabus.as_the_starter and not room.has_report_labels:
        # Some codes rest on no pathology report at all, and would count as the model's errors.
        labelled = [(at, code) for at, code in labelled if room.trace.relevance[at] >= SUPPORTS]
    written = [(each.label, each.prediction) for each in written_trial(room, answers, "").predictions]
    local = [(label, answers.local[at]) for at, label in labelled]
    promised = promise(room, local, written, manifest.training["targets"].get(room.task.name))
    own = room.task.name
    tasks = [
        replace(each, thresholds=promised.thresholds) if each.task.name == own else each for each in manifest.tasks
    ]
    replace(manifest, tasks=tasks).save(folder)
    return Candidate(taught, folder, promised, answers.under(promised))


def examine(room: Classroom, model: Model, progress: Progress) -> Answers:
    wanted = {at for at, _ in room.labelled(room.split.held_out)}
    if not room.has_report_labels:
        wanted.update(at for patient in room.split.reporting for at in patient)
    positions = sorted(wanted)
    cases = [
        *(room.reports[at] for at in positions),
        *(LabeledReport(report.text) for report in room.rehearsal.held_out),
    ]
    (said,) = answers_to(model, {room.task.name: cases}, progress)
    return Answers(dict(zip(positions, said, strict=False)), said[len(positions) :])


def local_trial(room: Classroom, answers: Answers, name: str) -> ModelPredictions:
    """On the half of the held-out patients that chose nothing. By patient, where reports have no labels."""
    cases, task = room.reports, room.task
    if room.has_report_labels:
        labelled = list(report_labels(cases, room.split.reporting))
    else:

        def standing(at: int, code: str) -> tuple[bool, bool, float]:
            said = answers.local[at]
            return said.suggested == code, task.is_finding(said.suggested), said.confidence

        coded = ((patient, code) for patient in room.split.reporting for code in cases[patient[0]].codes)
        labelled = [(max((standing(at, code), at) for at in patient)[1], code) for patient, code in coded]
    return ModelPredictions(
        name, [replace(LabeledPrediction.of(cases[at], answers.local[at]), label=label) for at, label in labelled]
    )


def written_trial(room: Classroom, answers: Answers, name: str) -> ModelPredictions:
    """A written report that may be of several classes can show an answer wrong, but not right."""
    pairs = zip(room.rehearsal.held_out, answers.written, strict=True)
    decidable = (
        (report.one_of, said) for report, said in pairs if report.labels or said.suggested not in report.one_of
    )
    return ModelPredictions(name, [LabeledPrediction(allowed[0], said) for allowed, said in decidable])
