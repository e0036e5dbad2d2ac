"""The description of a model folder: its files, encoders, tasks, thresholds and measured results."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from regdesk.domain.errors import ModelError
from regdesk.domain.messages import ModelProblem
from regdesk.domain.task import Task

FORMAT = 2
MANIFEST_FILE = "manifest.json"
Files = Path | Mapping[str, bytes]  # A model's folder, or what its files hold, by name.


@dataclass(frozen=True)
class EncoderSpec:
    file: str
    tokenizer: str
    max_tokens: int | None = None  # Set on a second reader, which sees an excerpt of a longer report.


@dataclass(frozen=True)
class HeadSpec:
    encoder: str
    file: str
    focus: int  # The encoder's focus channel that points at this task's evidence.


@dataclass(frozen=True)
class Cascade:
    """A first reader for every report, and optionally a slower second one for those it doubts."""

    first: HeadSpec
    scale: float = 1.0  # Calibrates the first reader's logits when it answers alone.
    second: HeadSpec | None = None
    settled_above: float = 0.0  # Below this confidence the second reader is asked.
    blend: Sequence[float] = (0.5, 0.5)  # Weights of the two readers' logits.


@dataclass(frozen=True)
class TaskSpec:
    task: Task
    cascade: Cascade
    thresholds: Mapping[str, float] = field(default_factory=dict)  # A class without one is never auto-coded.
    # Other tasks as they were before retraining. Conflicts are judged by these, so that this task's answers stay put.
    frozen_heads: Sequence["TaskSpec"] = ()


@dataclass(frozen=True)
class ScreenSpec:
    """Spots reports that need a person however sure a task is. Its classes' descriptions are the reasons."""

    task: Task
    cascade: Cascade
    defers: Mapping[str, Sequence[str]]  # Class to the tasks that it sends for review.
    threshold: float = 0.5


@dataclass(frozen=True)
class Manifest:
    name: str
    encoders: Mapping[str, EncoderSpec]
    tasks: Sequence[TaskSpec]
    screen: ScreenSpec
    conflicts: Sequence[Mapping[str, str]] = ()  # Answers that cannot hold together, as task to class.
    hashes: Mapping[str, str] = field(default_factory=dict)
    training: Mapping[str, Any] = field(default_factory=dict)
    results: Mapping[str, Any] = field(default_factory=dict)

    @property
    def version(self) -> str:
        """Changes with anything that can change an answer."""
        deciding = {key: value for key, value in self._stored().items() if key not in ("training", "results")}
        for spec in deciding["tasks"]:
            if not spec["witnesses"]:  # Format 1 had none, and workspaces know its models by their versions.
                del spec["witnesses"]
        return f"{self.name}-{hashlib.sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()[:8]}"

    @property
    def cascades(self) -> dict[str, Cascade]:
        """By task name, or by `witness_name`."""
        own = {spec.task.name: spec.cascade for spec in self.tasks} | {self.screen.task.name: self.screen.cascade}
        return own | {frozen_head_name(spec, each): each.cascade for spec in self.tasks for each in spec.frozen_heads}

    @property
    def heads(self) -> list[HeadSpec]:
        return [head for cascade in self.cascades.values() for head in (cascade.first, cascade.second) if head]

    @property
    def files(self) -> list[str]:
        heads = list(dict.fromkeys(head.file for head in self.heads))
        return heads + [name for encoder in self.encoders.values() for name in (encoder.file, encoder.tokenizer)]

    def scoring(self, name: str) -> str:
        """Equal in any two models where this one of their `cascades` gives the same scores and evidence."""
        cascade = self.cascades[name]
        readers = []
        for head in filter(None, (cascade.first, cascade.second)):
            encoder = asdict(self.encoders[head.encoder])
            files = [self.hashes[file] for file in (head.file, encoder.pop("file"), encoder.pop("tokenizer"))]
            readers.append([files, head.focus, encoder])
        return _digest(readers, cascade.scale, cascade.settled_above, cascade.blend)

    def judging(self, spec: TaskSpec) -> str:
        """Equal in any two models that score a task alike, and ask as much before they auto-code it."""
        screen, name = self.screen, spec.task.name
        screening = self.scoring(screen.task.name), screen.threshold, [name in each for each in screen.defers.values()]
        return _digest(self.scoring(name), list(spec.task.classes), spec.thresholds, screening)

    def _stored(self) -> dict[str, Any]:
        return asdict(self, dict_factory=lambda pairs: {{"frozen_heads": "witnesses"}.get(k, k): v for k, v in pairs})

    def save(self, folder: Path) -> None:
        hashes = {name: _hash(folder / name) for name in sorted(self.files)}
        content = {"format": FORMAT, **self._stored(), "hashes": hashes}
        (folder / MANIFEST_FILE).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8", newline="\n")

    @classmethod
    def load(cls, files: Files, place: str = "the workspace") -> Self:
        """`place` says where files in memory came from."""
        if isinstance(files, Path):
            place = str(files)
            if not (files / MANIFEST_FILE).is_file():
                raise ModelError(ModelProblem.NOT_A_MODEL(path=files, manifest=MANIFEST_FILE))
        try:
            manifest = cls.parse(content_of(files, MANIFEST_FILE))
            intact = all(
                Path(name).name == name and _hash(part(files, name)) == manifest.hashes[name] for name in manifest.files
            )
        except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
            intact = False
        if not intact:
            raise ModelError(ModelProblem.DAMAGED_MODEL(place=place))
        return manifest

    @classmethod
    def parse(cls, written: bytes) -> Self:
        content = json.loads(written)
        if content.pop("format") > FORMAT:
            raise ModelError(ModelProblem.NEWER_MODEL())
        content["encoders"] = {name: EncoderSpec(**spec) for name, spec in content["encoders"].items()}
        content["tasks"] = list(map(_task_spec, content["tasks"]))
        content["screen"] = ScreenSpec(**_with_parts(content["screen"]))
        return cls(**content)


def frozen_head_name(spec: TaskSpec, frozen_head: TaskSpec) -> str:
    return f"{frozen_head.task.name} for {spec.task.name}"


def _task_spec(spec: dict[str, Any]) -> TaskSpec:
    frozen_heads = tuple(_task_spec(each) for each in spec.pop("witnesses", ()))
    return TaskSpec(**_with_parts({**spec, "frozen_heads": frozen_heads}))


def _with_parts(spec: dict[str, Any]) -> dict[str, Any]:
    cascade = spec["cascade"]
    heads = {reader: HeadSpec(**cascade[reader]) for reader in ("first", "second") if cascade[reader]}
    return spec | {"task": Task(**spec["task"]), "cascade": Cascade(**cascade | heads)}


def part(files: Files, name: str) -> Path | bytes:
    return files / name if isinstance(files, Path) else files[name]


def content_of(files: Files, name: str) -> bytes:
    return (files / name).read_bytes() if isinstance(files, Path) else files[name]


def _hash(file: Path | bytes) -> str:
    if isinstance(file, bytes):
        return hashlib.sha256(file).hexdigest()
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _digest(*parts: object) -> str:
    return _hash(json.dumps(parts, sort_keys=True).encode())[:16]
