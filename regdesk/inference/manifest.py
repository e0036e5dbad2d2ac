"""A model's `manifest.json`, which lists its files, encoders, tasks, thresholds and measured results.

These classes are the file's schema, and msgspec checks a file against their annotations. Workspaces know a model by
digests of the fields' names and values, so a field cannot be renamed, added or spelled otherwise without care.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta

from regdesk.domain.errors import ModelError
from regdesk.domain.messages import ModelProblem
from regdesk.domain.task import Task

FORMAT = 2
MANIFEST_FILE = "manifest.json"
_FROZEN_HEADS_KEY = "witnesses"  # What the file calls `TaskSpec.frozen_heads`.

Files = Path | Mapping[str, bytes]  # A model's folder, or its files' contents by name.
Number = int | float  # A plain float would turn 1 into 1.0, which hashes differently.
Threshold = Annotated[int, Meta(ge=0)] | Annotated[float, Meta(ge=0)]


@dataclass(frozen=True)
class EncoderSpec:
    """An encoder's ONNX file and its tokenizer's JSON file, by name."""

    file: str
    tokenizer: str
    # Set on a second-stage encoder, which is given an excerpt of at most this many tokens. None means the whole report.
    max_tokens: Annotated[int, Meta(gt=0)] | None = None


@dataclass(frozen=True)
class HeadSpec:
    """A head: the small network that turns one encoder's embeddings into one task's logits."""

    encoder: str  # A key of `Manifest.encoders`.
    file: str
    # An encoder's `focus` output holds several channels of weights over the tokens. This is the index of the channel
    # whose heaviest words are shown as the task's evidence.
    focus: int


@dataclass(frozen=True)
class Cascade:
    """How a task gets its logits: from a fast first stage, and from a slower second stage where the first is unsure."""

    first: HeadSpec  # Runs on every report.
    scale: Number = 1.0  # Multiplies the first stage's logits where it answers alone, to calibrate them.
    second: HeadSpec | None = None
    settled_above: Number = 0.0  # The second stage runs where the first's calibrated confidence is below this.
    # Where both ran, the logits are blend[0] * first + blend[1] * second, and `scale` is not used.
    blend: Annotated[Sequence[Number], Meta(min_length=2, max_length=2)] = (0.5, 0.5)


@dataclass(frozen=True)
class TaskSpec:
    """A task, how it is scored, and how sure the model must be to code it alone."""

    task: Task
    cascade: Cascade
    # By class code, the least confidence that is auto-coded. A class without one is never auto-coded.
    thresholds: Mapping[str, Threshold] = field(default_factory=dict)
    # Other tasks as they were before they were retrained. This task's conflicts are checked against their
    # suggestions, so retraining one task never changes another's answers.
    frozen_heads: Sequence["TaskSpec"] = ()


@dataclass(frozen=True)
class ScreenSpec:
    """A classifier that spots reports that need a person however sure a task is, such as hedged or garbled ones."""

    task: Task  # Its classes are the concerns, and their descriptions are the reasons.
    cascade: Cascade
    defers: Mapping[str, Sequence[str]]  # By concern, the names of the tasks that it sends for review.
    threshold: Number = 0.5  # A task is sent for review where the probabilities of its concerns add up to this.


@dataclass(frozen=True)
class Manifest:
    """Everything about a model but its weights."""

    name: str
    encoders: Mapping[str, EncoderSpec]
    tasks: Annotated[Sequence[TaskSpec], Meta(min_length=1)]
    screen: ScreenSpec
    # Suggestions that cannot all be right, each as {task name: class code}. Those tasks then go to review.
    conflicts: Sequence[Mapping[str, str]] = ()
    hashes: Mapping[str, str] = field(default_factory=dict)  # By file name, its SHA-256. `save` works them out.
    training: Mapping[str, Any] = field(default_factory=dict)  # How it was trained. No answer depends on this.
    results: Mapping[str, Any] = field(default_factory=dict)  # What it scored on held-out reports.

    @property
    def version(self) -> str:
        """The name and a digest, such as "starter-74fab364", which changes with anything that can change an answer."""
        content = self._as_json()
        del content["training"], content["results"]
        for spec in content["tasks"]:
            if not spec[_FROZEN_HEADS_KEY]:  # Format 1 lacks the key, and its models must keep their versions.
                del spec[_FROZEN_HEADS_KEY]
        return f"{self.name}-{_json_hash(content)[:8]}"

    @property
    def cascades(self) -> dict[str, Cascade]:
        """The tasks' and the screen's cascades by task name, and the frozen heads' by `frozen_head_name`."""
        own = {spec.task.name: spec.cascade for spec in self.tasks} | {self.screen.task.name: self.screen.cascade}
        return own | {frozen_head_name(spec, each): each.cascade for spec in self.tasks for each in spec.frozen_heads}

    @property
    def heads(self) -> list[HeadSpec]:
        """Both stages of every cascade."""
        return [head for cascade in self.cascades.values() for head in (cascade.first, cascade.second) if head]

    @property
    def files(self) -> list[str]:
        """The names of the model's files, apart from the manifest."""
        heads = list(dict.fromkeys(head.file for head in self.heads))
        return heads + [name for encoder in self.encoders.values() for name in (encoder.file, encoder.tokenizer)]

    def encoder_hash(self, name: str) -> str:
        """The hash of the network of `encoders[name]`. Workspaces cache its embeddings under this."""
        return self.hashes[self.encoders[name].file]

    def scoring(self, name: str) -> str:
        """A digest of `cascades[name]`. Cascades with equal digests, in any model, give equal logits and evidence."""
        cascade = self.cascades[name]
        stages = []
        for head in filter(None, (cascade.first, cascade.second)):
            encoder = self.encoders[head.encoder]
            hashes = [self.hashes[file] for file in (head.file, encoder.file, encoder.tokenizer)]
            stages.append([hashes, head.focus, {"max_tokens": encoder.max_tokens}])
        return _json_hash([stages, cascade.scale, cascade.settled_above, cascade.blend])[:16]

    def judging(self, spec: TaskSpec) -> str:
        """A digest of a task's `scoring`, and of what it must pass to be auto-coded: its thresholds and the screen."""
        screen, name = self.screen, spec.task.name
        deferred_by = [name in tasks for tasks in screen.defers.values()]
        screening = [self.scoring(screen.task.name), screen.threshold, deferred_by]
        return _json_hash([self.scoring(name), list(spec.task.classes), spec.thresholds, screening])[:16]

    def save(self, folder: Path) -> None:
        """Writes the manifest into a folder that already holds the model's other files."""
        hashes = {name: _sha256(folder / name) for name in sorted(self.files)}
        content = {"format": FORMAT, **self._as_json(), "hashes": hashes}
        (folder / MANIFEST_FILE).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8", newline="\n")

    @classmethod
    def load(cls, files: Files, place: str = "the workspace") -> Self:
        """Reads a model's manifest, and checks the hash of every file that it lists. Raises ModelError.

        `place` tells the user where files in memory came from.
        """
        if isinstance(files, Path):
            place = str(files)
            if not (files / MANIFEST_FILE).is_file():
                raise ModelError(ModelProblem.NOT_A_MODEL(path=files, manifest=MANIFEST_FILE))
        try:
            manifest = cls.parse(read_file(files, MANIFEST_FILE))
            intact = all(
                Path(name).name == name and _sha256(path_or_bytes(files, name)) == manifest.hashes[name]
                for name in manifest.files
            )
        except (OSError, ValueError, KeyError, RecursionError):
            intact = False
        if not intact:
            raise ModelError(ModelProblem.DAMAGED_MODEL(place=place))
        return manifest

    @classmethod
    def parse(cls, written: bytes) -> Self:
        """Reads the bytes of a `manifest.json`. Raises ModelError for a newer format, and ValueError for damage."""
        content = json.loads(written)  # msgspec's own parser refuses NaN, which measured results may hold.
        if msgspec.convert(content, _FormatHeader).format > FORMAT:
            raise ModelError(ModelProblem.NEWER_MODEL())
        del content["format"]
        _rename_task_key(content.get("tasks"), _FROZEN_HEADS_KEY, "frozen_heads")
        manifest = msgspec.convert(content, cls)
        _refuse_unknown_keys(content, msgspec.to_builtins(manifest))
        return manifest

    def _as_json(self) -> dict[str, Any]:
        content = asdict(self)  # `msgspec.to_builtins` drops a default that the file left out, which changes digests.
        _rename_task_key(content["tasks"], "frozen_heads", _FROZEN_HEADS_KEY)
        return content


class _FormatHeader(msgspec.Struct):
    """The one field that every format has."""

    format: int


def frozen_head_name(spec: TaskSpec, frozen_head: TaskSpec) -> str:
    """The key of one of a task's frozen heads in `Manifest.cascades`."""
    return f"{frozen_head.task.name} for {spec.task.name}"


def path_or_bytes(files: Files, name: str) -> Path | bytes:
    """One of a model's files, left unread if it is on disk."""
    return files / name if isinstance(files, Path) else files[name]


def read_file(files: Files, name: str) -> bytes:
    """The contents of one of a model's files."""
    return (files / name).read_bytes() if isinstance(files, Path) else files[name]


def _rename_task_key(specs: object, old: str, new: str) -> None:
    """Renames the key of the frozen heads in the JSON of task specs, since msgspec renames no dataclass's fields."""
    for spec in specs if isinstance(specs, list | tuple) else ():
        if isinstance(spec, dict) and old in spec:
            spec[new] = spec.pop(old)
            _rename_task_key(spec[new], old, new)


def _refuse_unknown_keys(given: Any, parsed: Any) -> None:
    """msgspec skips keys that a dataclass lacks, so a misspelled setting would silently take its default."""
    if isinstance(given, dict):
        if unknown := given.keys() - parsed.keys():
            raise ValueError(f"Unknown keys: {sorted(unknown)}")
        for key, value in given.items():
            _refuse_unknown_keys(value, parsed[key])
    elif isinstance(given, list):
        for value, parsed_value in zip(given, parsed, strict=True):
            _refuse_unknown_keys(value, parsed_value)


def _sha256(file: Path | bytes) -> str:
    if isinstance(file, bytes):
        return hashlib.sha256(file).hexdigest()
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _json_hash(content: object) -> str:
    """Workspaces store these, so the spelling must stay that of `json.dumps`, which msgspec's differs from."""
    return _sha256(json.dumps(content, sort_keys=True).encode())
