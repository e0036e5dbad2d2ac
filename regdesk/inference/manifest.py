"""A model's `manifest.json`, which lists its files, encoders, tasks, thresholds and measured results.

These classes are the file's schema, and msgspec checks a file against their annotations. Workspaces know a model by
digests of the fields' names and values, so a field cannot be renamed, added or spelled otherwise without care.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta

from regdesk.domain.errors import ModelError
from regdesk.domain.messages import ModelProblem
from regdesk.domain.task import Task

FORMAT = 3
MANIFEST_FILE = "manifest.json"
_FROZEN_HEADS_KEY = "witnesses"  # What the file calls `TaskSpec.frozen_heads`.
# Fields that format 3 added. Where they are None they are not written, so that earlier models keep their digests.
_OPTIONAL_KEYS = ("excerpt_tokens", "router", "check")

Files = Path | Mapping[str, bytes]  # A model's folder, or its files' contents by name.
Number = int | float  # A plain float would turn 1 into 1.0, which hashes differently.
Threshold = Annotated[int, Meta(ge=0)] | Annotated[float, Meta(ge=0)]
Blend = Annotated[Sequence[Number], Meta(min_length=2, max_length=2)]


@dataclass(frozen=True)
class EncoderSpec:
    """An encoder's ONNX file and its tokenizer's JSON file, by name."""

    file: str
    tokenizer: str
    # Set on a second-stage encoder, which is given only an excerpt of a report that has more tokens than this.
    max_tokens: Annotated[int, Meta(gt=0)] | None = None
    excerpt_tokens: Annotated[int, Meta(gt=0)] | None = None  # The size of that excerpt, if it is not `max_tokens`.


@dataclass(frozen=True)
class HeadSpec:
    """A head: the small network that turns one encoder's embeddings into one task's logits."""

    encoder: str  # A key of `Manifest.encoders`.
    file: str
    # An encoder's `focus` output holds several channels of weights over the tokens. This is the index of the channel
    # whose heaviest words are shown as the task's evidence.
    focus: int


@dataclass(frozen=True)
class Route:
    """When the second stage runs, and how much it counts, for one kind of report. The fields are `Cascade`'s."""

    settled_above: Number  # Above 1, the second stage always runs.
    blend: Blend


@dataclass(frozen=True)
class RouterSpec:
    """Sorts reports into kinds, such as forms and long prose, which need the second stage more or less often."""

    head: HeadSpec
    routes: Annotated[Sequence[Route], Meta(min_length=2)]  # One for each of the head's classes.


@dataclass(frozen=True)
class CheckSpec:
    """An independent check on "nothing found": a detector that scores every phrase of a report for a finding."""

    encoder: str  # A key of `Manifest.encoders`. Its embedding is the highest score in each of its focus channels.
    channel: int
    found_above: Number  # The score from which the detector is taken to see a finding.
    nothing_found: int  # The index of that class in the cascade's logits.


@dataclass(frozen=True)
class Cascade:
    """How a task gets its logits: from a fast first stage, and from a slower second stage where the first is unsure."""

    first: HeadSpec  # Runs on every report.
    scale: Number = 1.0  # Multiplies the first stage's logits where it answers alone, to calibrate them.
    second: HeadSpec | None = None
    settled_above: Number = 0.0  # The second stage runs where the first's calibrated confidence is below this.
    # Where both ran, the logits are blend[0] * first + blend[1] * second, and `scale` is not used.
    blend: Blend = (0.5, 0.5)
    router: RouterSpec | None = None  # Its routes take the place of `settled_above` and `blend`.
    check: CheckSpec | None = None

    @property
    def routes(self) -> Sequence[Route]:
        return self.router.routes if self.router else [Route(self.settled_above, self.blend)]

    @property
    def heads(self) -> list[HeadSpec]:
        """Both stages, and the router's."""
        return [head for head in (self.first, self.second, self.router.head if self.router else None) if head]

    @property
    def encoders(self) -> set[str]:
        """The names of the encoders that it may run."""
        return {each.encoder for each in (*self.heads, self.check) if each}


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
    def files(self) -> list[str]:
        """The names of the model's files, apart from the manifest."""
        heads = [head.file for cascade in self.cascades.values() for head in cascade.heads]
        encoders = [name for encoder in self.encoders.values() for name in (encoder.file, encoder.tokenizer)]
        return list(dict.fromkeys(heads + encoders))

    def encoder_hash(self, name: str) -> str:
        """The hash of the network of `encoders[name]`. Workspaces cache its embeddings under this."""
        return self.hashes[self.encoders[name].file]

    def encoder_identity(self, name: str) -> tuple[str, str, tuple[tuple[str, int | None], ...]]:
        """Equal for two encoders, in any models, that give the same outputs. It starts with `encoder_hash`."""
        encoder = self.encoders[name]
        sizes = _without_unset([("max_tokens", encoder.max_tokens), ("excerpt_tokens", encoder.excerpt_tokens)])
        return self.hashes[encoder.file], self.hashes[encoder.tokenizer], tuple(sizes.items())

    def check_identity(self, check: CheckSpec) -> object:
        """Equal for two checks, in any models, that see a finding in the same reports."""
        return self.encoder_identity(check.encoder), check.channel, check.found_above

    def scoring(self, name: str) -> str:
        """A digest of `cascades[name]`. Cascades with equal digests, in any model, give equal logits and evidence."""
        cascade = self.cascades[name]
        stages = []
        for head in cascade.heads:
            network, tokenizer, sizes = self.encoder_identity(head.encoder)
            stages.append([[self.hashes[head.file], network, tokenizer], head.focus, dict(sizes)])
        content: list[object] = [stages, cascade.scale, cascade.settled_above, cascade.blend]
        if cascade.router:
            content.append([astuple(route) for route in cascade.routes])
        if cascade.check:
            content += [self.check_identity(cascade.check), cascade.check.nothing_found]
        return _json_hash(content)[:16]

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
        # `msgspec.to_builtins` drops a default that the file left out, which changes digests.
        content = asdict(self, dict_factory=_without_unset)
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


def _without_unset(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if value is not None or name not in _OPTIONAL_KEYS}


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
