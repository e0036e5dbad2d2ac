"""Writes a model folder: the current model, with one task replaced or added."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from regdesk.domain.task import METASTASIS
from regdesk.inference.manifest import (
    MANIFEST_FILE,
    Cascade,
    CheckSpec,
    EncoderSpec,
    HeadSpec,
    Manifest,
    RouterSpec,
    ScreenSpec,
    TaskSpec,
)
from regdesk.inference.model import starter_model
from regdesk.inference.package import read_model
from regdesk.paths import STARTER_MODEL
from regdesk.services.training.config import STARTER
from regdesk.services.training.splits import HELD_OUT_SHARES, held_out_shares
from regdesk.training.data.example import DIAGNOSIS_CHANNEL, METASTASIS_CHANNEL
from regdesk.training.data.label_space import LabelSpace
from regdesk.training.data.validation_set import ValidationSet
from regdesk.training.networks.calibration import fit_logit_weights
from regdesk.training.networks.onnx_export import export_head, head_file_name
from regdesk.training.networks.starter_weights import starter_encoder_name, starter_task_specs
from regdesk.training.second_stage_routes import fit_routes
from regdesk.training.weak_supervision.context import TrainingContext
from regdesk.training.weak_supervision.methods import TrainedModel

_LOCAL = "local"  # The name of a registry's model. Its own files start with local1, local2 and so on.


@dataclass
class _ModelParts:
    """The files and encoders that the new model may use: the current model's, and those copied from the starter."""

    files: dict[str, bytes]
    encoders: dict[str, EncoderSpec]

    def unused_name(self) -> str:
        names = (f"{_LOCAL}{number}" for number in count(1))
        return next(name for name in names if not any(file.startswith(f"{name}.") for file in self.files))

    def add_starter_encoder(self, name: str) -> str:
        """Returns the new model's name for one of the bundled starter's encoders, and copies it in if need be.

        The current model may hold it already, or an older starter's encoder of the same name.
        """
        starter = starter_model().manifest
        spec = starter.encoders[name]
        network = (STARTER_MODEL / spec.file).read_bytes()
        for own_name, own_spec in self.encoders.items():
            if self.files[own_spec.file] == network:
                return own_name
        own_name = f"{name}-{starter.hashes[spec.file][:8]}"
        tokenizer = (STARTER_MODEL / spec.tokenizer).read_bytes()
        shared = (each.tokenizer for each in self.encoders.values() if self.files[each.tokenizer] == tokenizer)
        own_spec = replace(spec, file=f"{own_name}.onnx", tokenizer=next(shared, f"{own_name}.tokenizer.json"))
        self.encoders[own_name] = own_spec
        self.files[own_spec.file] = network
        self.files[own_spec.tokenizer] = tokenizer
        return own_name

    def add_starter_head(self, head: HeadSpec, file: str) -> HeadSpec:
        """Copies in one of the bundled starter's heads as `file`, with its encoder."""
        self.files[file] = (STARTER_MODEL / head.file).read_bytes()
        return replace(head, encoder=self.add_starter_encoder(head.encoder), file=file)


def write_model(context: TrainingContext, trained: TrainedModel, folder: Path) -> Manifest:
    """Writes a whole, calibrated model into `folder`, and returns its manifest.

    The new task's thresholds are all zero, so only the screen and the conflicts defer a report. Validation needs that
    to set the real ones.
    """
    files = read_model(context.run.current)
    current = Manifest.load(files)
    parts = _ModelParts(files, dict(current.encoders))
    name = parts.unused_name()
    cascade = _write_cascade(context, trained, name, folder, parts)
    auto_coded = (code for code in context.task.classes if code not in context.label_space.never_auto_coded)
    new = TaskSpec(context.task, cascade, dict.fromkeys(auto_coded, 0.0))

    manifest = replace(current, name=_LOCAL, tasks=_tasks_with(current, new), screen=_screen_with(current, new))
    used = {encoder for each in manifest.cascades.values() for encoder in each.encoders}
    keeps_local_encoder = any(encoder.startswith(_LOCAL) and encoder != name for encoder in used)
    inherits_vocabulary = keeps_local_encoder and bool(current.training.get("local_vocabulary"))
    training = _training_record(context, trained, current)
    training["local_vocabulary"] = trained.trainer.has_local_vocabulary or inherits_vocabulary
    encoders = {encoder: spec for encoder, spec in parts.encoders.items() if encoder in used}
    manifest = replace(manifest, encoders=encoders, training=training, results={})

    for file in parts.files.keys() & {*manifest.files} - {MANIFEST_FILE}:
        (folder / file).write_bytes(parts.files[file])
    manifest.save(folder)
    return manifest


def _write_cascade(
    context: TrainingContext, trained: TrainedModel, name: str, folder: Path, parts: _ModelParts
) -> Cascade:
    """Exports the new first stage. It keeps the starter's second stage if the task still means the same."""
    task, from_starter = context.task, context.run.config.encoder == STARTER
    head_file = head_file_name(name, task.name)
    if trained.encoder_is_frozen and from_starter:
        export_head(trained.trainer.head, folder / head_file)
        encoder_name = parts.add_starter_encoder(starter_encoder_name())
    else:
        parts.encoders[name] = trained.trainer.export(name, folder)
        encoder_name = name
    focus = METASTASIS_CHANNEL if task.name == METASTASIS.name else DIAGNOSIS_CHANNEL
    first, scale = HeadSpec(encoder_name, head_file, focus), _logit_scale(context.validation_set, trained)

    cascade = Cascade(first, scale, check=_starter_check(context.label_space, parts))
    starter_spec = starter_task_specs().get(task.name)
    if not (from_starter and context.label_space.matches_starter and starter_spec):
        return cascade
    original = starter_spec.cascade
    assert original.second and original.router
    held_out, local = context.validation_set, slice(context.validation_set.local_count)
    logits, targets = trained.validation_logits[local].numpy(), held_out.targets[local].numpy()
    routes = fit_routes(original, scale, held_out.texts[local], logits, targets)
    router = RouterSpec(parts.add_starter_head(original.router.head, f"{name}.router.onnx"), routes)
    return replace(cascade, second=parts.add_starter_head(original.second, f"{name}.second.onnx"), router=router)


def _starter_check(label_space: LabelSpace, parts: _ModelParts) -> CheckSpec | None:
    """The starter's check on "nothing found", unless the registry gives that answer for some findings too."""
    task, source = label_space.task, starter_task_specs()[label_space.source_task]
    findings = (classes for code, classes in label_space.class_mapping.items() if code != source.task.nothing_found)
    check = source.cascade.check
    if not (check and task.nothing_found) or any(task.nothing_found in classes for classes in findings):
        return None
    column = list(task.classes).index(task.nothing_found)
    return replace(check, encoder=parts.add_starter_encoder(check.encoder), nothing_found=column)


def _logit_scale(validation_set: ValidationSet, trained: TrainedModel) -> float:
    """The inverse of the temperature that calibrates the model, but never above 1."""
    is_labeled = validation_set.targets.any(1)
    if not is_labeled.any():
        return 1.0
    logits, targets = trained.validation_logits[is_labeled], validation_set.targets[is_labeled]
    (scale,) = fit_logit_weights([logits.numpy()], targets.numpy())
    # A few right answers in a row, or proxy labels chosen for agreeing with the model, are no reason to be surer.
    return min(scale, 1.0)


def _screen_with(current: Manifest, new: TaskSpec) -> ScreenSpec:
    """The current screen. A task that is new to the model goes to review for every one of its reasons."""
    screen, name = current.screen, new.task.name
    if any(spec.task.name == name for spec in current.tasks):
        return screen
    return replace(screen, defers={code: [*tasks, name] for code, tasks in screen.defers.items()})


def _tasks_with(current: Manifest, new: TaskSpec) -> list[TaskSpec]:
    """The current tasks, with `new` added or in the place of the task of its name.

    A task that can conflict with the replaced one keeps the old version as a frozen head, so its answers stay the same.
    """
    name = new.task.name
    old = next((spec for spec in current.tasks if spec.task.name == name), None)
    if old is None:
        return [*current.tasks, new]
    conflicting = {other for conflict in current.conflicts if name in conflict for other in conflict}

    def with_frozen_head(spec: TaskSpec) -> TaskSpec:
        if spec.task.name not in conflicting or any(frozen.task.name == name for frozen in spec.frozen_heads):
            return spec
        return replace(spec, frozen_heads=[*spec.frozen_heads, TaskSpec(old.task, old.cascade)])

    return [new if spec is old else with_frozen_head(spec) for spec in current.tasks]


def _training_record(context: TrainingContext, trained: TrainedModel, current: Manifest) -> dict[str, Any]:
    """For `Manifest.training`. A model may be shared, so it holds no id, and no path that could name a user."""
    config, task_name = context.run.config, context.task.name
    targets: Mapping[str, float] = current.training.get("targets", {})
    return {
        "task": task_name,
        "method": str(trained.method),
        "encoder": Path(config.encoder).name if Path(config.encoder).is_absolute() else config.encoder,
        "patients": len(context.split.training),
        "reports": sum(map(len, context.split.training)),
        "seed": config.seed,
        "from": current.version,
        "targets": {**targets, **({task_name: config.target} if config.target else {})},
        HELD_OUT_SHARES: {**held_out_shares(current), task_name: context.run.held_out_share},
    }
