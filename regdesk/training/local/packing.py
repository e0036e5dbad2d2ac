"""Writes a model folder: the current model, with one task replaced or added."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from regdesk.domain.task import METASTASIS
from regdesk.inference.manifest import MANIFEST_FILE, Cascade, EncoderSpec, HeadSpec, Manifest, ScreenSpec, TaskSpec
from regdesk.inference.model import starter_model
from regdesk.inference.package import read_model
from regdesk.paths import STARTER_MODEL
from regdesk.services.training.config import STARTER
from regdesk.training.calibration import best_weights
from regdesk.training.example import DIAGNOSIS, SPREAD
from regdesk.training.local.classroom import Classroom
from regdesk.training.local.methods import Taught
from regdesk.training.onnx_export import export_head, head_file

_LOCAL = "local"


def pack(room: Classroom, taught: Taught, folder: Path) -> Manifest:
    """For now every class that may be auto-coded is, so that only the screen and the conflicts defer a report."""
    files = read_model(room.study.current)
    current, task, learner = Manifest.load(files), room.task, taught.learner
    name = next(f"{_LOCAL}{n}" for n in count(1) if not any(each.startswith(f"{_LOCAL}{n}.") for each in files))
    encoders, from_starter = dict(current.encoders), room.study.config.encoder == STARTER
    focus, head = SPREAD if task.name == METASTASIS.name else DIAGNOSIS, head_file(name, task.name)
    if taught.frozen and from_starter:
        export_head(learner.head, folder / head)
        first = HeadSpec(_borrow(room.starter.first.encoder, files, encoders), head, focus)
    else:
        encoders[name] = learner.export(name, folder)
        first = HeadSpec(name, head, focus)
    cascade = Cascade(first, _scale(room, taught))
    if from_starter and room.syllabus.as_the_starter and (known := room.starter.specs.get(task.name)):
        cascade = _with_second_reader(cascade, known.cascade, f"{name}.second", files, encoders)

    new = TaskSpec(task, cascade, {code: 0.0 for code in task.classes if code not in room.syllabus.never_auto})
    manifest = replace(current, name=_LOCAL, tasks=_with_task(current, new), screen=_screen(current, new), results={})
    used = {each.encoder for each in manifest.heads}
    manifest = replace(manifest, encoders={key: spec for key, spec in encoders.items() if key in used})
    inherited = any(key.startswith(_LOCAL) and key != name for key in used) and current.training.get("local_vocabulary")
    training = _summary(room, taught, current) | {"local_vocabulary": bool(learner.local_vocabulary or inherited)}
    for file in files.keys() & {*manifest.files} - {MANIFEST_FILE}:
        (folder / file).write_bytes(files[file])
    manifest = replace(manifest, training=training)
    manifest.save(folder)
    return manifest


def _scale(room: Classroom, taught: Taught) -> float:
    labelled = room.yardstick.allowed.any(1)
    if not labelled.any():
        return 1.0
    (scale,) = best_weights([taught.logits[labelled].numpy()], room.yardstick.allowed[labelled].numpy())
    # A few right answers in a row, or stand-ins chosen for agreeing with the model, are no reason to be surer.
    return min(scale, 1.0)


def _with_second_reader(
    cascade: Cascade, starters: Cascade, name: str, files: dict[str, bytes], encoders: dict[str, EncoderSpec]
) -> Cascade:
    if not starters.second:
        return cascade
    files[f"{name}.onnx"] = (STARTER_MODEL / starters.second.file).read_bytes()
    second = replace(starters.second, encoder=_borrow(starters.second.encoder, files, encoders), file=f"{name}.onnx")
    blend = [round(starters.blend[0] * cascade.scale / starters.scale, 4), starters.blend[1]]
    return replace(starters, first=cascade.first, scale=cascade.scale, second=second, blend=blend)


def _borrow(name: str, files: dict[str, bytes], encoders: dict[str, EncoderSpec]) -> str:
    """One of the bundled starter's encoders. The current model may hold it, or an older one of the same name."""
    starter = starter_model().manifest
    spec = starter.encoders[name]
    network = (STARTER_MODEL / spec.file).read_bytes()
    if held := next((key for key, each in encoders.items() if files[each.file] == network), None):
        return held
    key = f"{name}-{starter.hashes[spec.file][:8]}"
    encoders[key] = replace(spec, file=f"{key}.onnx", tokenizer=f"{key}.tokenizer.json")
    files[f"{key}.onnx"], files[f"{key}.tokenizer.json"] = network, (STARTER_MODEL / spec.tokenizer).read_bytes()
    return key


def _screen(current: Manifest, new: TaskSpec) -> ScreenSpec:
    """A new task goes to review for every one of the screen's reasons."""
    screen, name = current.screen, new.task.name
    if any(spec.task.name == name for spec in current.tasks):
        return screen
    return replace(screen, defers={code: [*tasks, name] for code, tasks in screen.defers.items()})


def _with_task(current: Manifest, new: TaskSpec) -> list[TaskSpec]:
    name = new.task.name
    old = next((spec for spec in current.tasks if spec.task.name == name), None)
    if old is None:
        return [*current.tasks, new]
    rivals = {other for conflict in current.conflicts if name in conflict for other in conflict}

    def unchanged(spec: TaskSpec) -> TaskSpec:
        if spec.task.name not in rivals or any(each.task.name == name for each in spec.frozen_heads):
            return spec
        return replace(spec, frozen_heads=[*spec.frozen_heads, TaskSpec(old.task, old.cascade)])

    return [new if spec is old else unchanged(spec) for spec in current.tasks]


def _summary(room: Classroom, taught: Taught, current: Manifest) -> dict[str, Any]:
    config = room.study.config
    encoder = Path(config.encoder).name if Path(config.encoder).is_absolute() else config.encoder  # No user's name.
    targets: Mapping[str, float] = current.training.get("targets", {})
    return {
        "task": room.task.name,
        "method": str(taught.method),
        "encoder": encoder,
        "patients": len(room.split.training),
        "reports": sum(map(len, room.split.training)),
        "seed": config.seed,
        "from": current.version,
        "targets": {**targets, **({room.task.name: config.target} if config.target else {})},
    }
