"""Training keeps to the reserved patients of `splits`, in every step that learns from reports."""

from dataclasses import replace
from types import SimpleNamespace

import torch

from regdesk.domain.progress import Monitor, silent
from regdesk.domain.registry.cohort import Cohort, LabeledReport
from regdesk.domain.task import TUMOR_GROUP
from regdesk.inference.manifest import Manifest
from regdesk.paths import STARTER_MODEL
from regdesk.services.training.config import Method, TrainingConfig
from regdesk.services.training.run import TrainingGoal, TrainingRun
from regdesk.services.training.splits import HELD_OUT_SHARES, held_out_shares, is_reserved
from regdesk.training import distillation
from regdesk.training.runner import run_training
from regdesk.training.weak_supervision.context import prepare_context
from tests.training.registry import patients

CONFIG = TrainingConfig(method=Method.ABMIL_WS, effort=0.01)
REPORTS = [LabeledReport(texts[0], who, who, (code,)) for who, code, texts in patients(160)]


def train(current, folder):
    folder.mkdir()
    run_training(TrainingRun(TrainingGoal.TRAIN, CONFIG, Cohort(TUMOR_GROUP, REPORTS), current, folder), Monitor())
    return Manifest.load(folder)


def unreserved(share):
    return sum(not is_reserved(report, share) for report in REPORTS)


def test_a_model_records_its_share_and_holds_out_none_that_0_3_0_trained_on(less_training, tmp_path):
    first = train(STARTER_MODEL, tmp_path / "first")
    assert (first.training[HELD_OUT_SHARES], first.training["patients"]) == ({"tumor_group": 0.2}, unreserved(0.2))

    # As 0.3.0 would have recorded a cohort of 5,000, of which it reserved a tenth.
    replace(first, training={"task": "tumor_group", "patients": 4500}).save(tmp_path / "first")
    second = train(tmp_path / "first", tmp_path / "second")
    assert second.training["patients"] == unreserved(0.1) > unreserved(0.2)
    assert held_out_shares(second) == {"tumor_group": 0.1}


def test_distillation_skips_reserved_patients_who_have_no_code_yet(less_training, tmp_path):
    uncoded = [LabeledReport(f"Report {n}", f"U{n}", f"U{n}") for n in range(50)]
    reports = [*REPORTS, *uncoded]
    run = TrainingRun(TrainingGoal.TRAIN, CONFIG, Cohort(TUMOR_GROUP, reports), STARTER_MODEL, tmp_path)
    context = prepare_context(run, Method.ABMIL_WS, silent)
    teacher = SimpleNamespace(logits=lambda texts, progress: torch.zeros(len(texts), len(TUMOR_GROUP.classes)))
    labels = distillation._pseudo_labels(context, teacher, silent)
    assert any(map(is_reserved, uncoded))
    assert list(labels) == [index for index, report in enumerate(reports) if not is_reserved(report)]
