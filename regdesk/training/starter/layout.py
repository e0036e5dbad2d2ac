"""The starter's parts: their names, and how its manifest joins them before it is calibrated."""

from dataclasses import replace

from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.inference.manifest import Cascade, CheckSpec, HeadSpec, Manifest, Route, RouterSpec, ScreenSpec, TaskSpec
from regdesk.training.data.example import DIAGNOSIS_CHANNEL, METASTASIS_CHANNEL, SCREEN_CHANNEL
from regdesk.training.data.kinds import KIND
from regdesk.training.data.screen import CONFLICTS, DEFERRED_TASKS, SCREEN
from regdesk.training.networks.onnx_export import encoder_spec, head_file_name

FIRST_ENCODER, DETECTOR, SECOND_ENCODER = "compact", "detector", "careful"  # Their names in the manifest.
SECOND_MAX_TOKENS, EXCERPT_TOKENS = 384, 160
TASKS = (TUMOR_GROUP, METASTASIS, SCREEN)
_CHANNELS = {TUMOR_GROUP.name: DIAGNOSIS_CHANNEL, METASTASIS.name: METASTASIS_CHANNEL, SCREEN.name: SCREEN_CHANNEL}


def uncalibrated_manifest() -> Manifest:
    """Every class is auto-coded at any confidence, so that only the screen and the conflicts defer a report."""
    first = encoder_spec(FIRST_ENCODER)
    return Manifest(
        name="starter",
        encoders={
            FIRST_ENCODER: first,
            DETECTOR: replace(encoder_spec(DETECTOR), tokenizer=first.tokenizer),
            SECOND_ENCODER: replace(encoder_spec(SECOND_ENCODER, SECOND_MAX_TOKENS), excerpt_tokens=EXCERPT_TOKENS),
        },
        tasks=[
            TaskSpec(task, _checked_cascade(task), dict.fromkeys(task.classes, 0.0))
            for task in (TUMOR_GROUP, METASTASIS)
        ],
        screen=ScreenSpec(SCREEN, _cascade(SCREEN), DEFERRED_TASKS),
        conflicts=CONFLICTS,
    )


def _cascade(task: Task) -> Cascade:
    first, second = (
        HeadSpec(name, head_file_name(name, task.name), _CHANNELS[task.name])
        for name in (FIRST_ENCODER, SECOND_ENCODER)
    )
    router_head = HeadSpec(FIRST_ENCODER, head_file_name(FIRST_ENCODER, KIND.name), DIAGNOSIS_CHANNEL)
    return Cascade(first, second=second, router=RouterSpec(router_head, [Route(0.0, (0.5, 0.5)) for _ in KIND.classes]))


def _checked_cascade(task: Task) -> Cascade:
    nothing_found = list(task.classes).index(task.nothing_found or "")
    return replace(_cascade(task), check=CheckSpec(DETECTOR, _CHANNELS[task.name], 0.0, nothing_found))
