"""The rules that turn probabilities into suggestions and reasons, at their edges."""

from dataclasses import replace

import numpy as np
import pytest

from regdesk.domain.messages import Reason
from regdesk.domain.task import METASTASIS, Task
from regdesk.inference import deferral
from regdesk.inference.manifest import Cascade, HeadSpec, Manifest, ScreenSpec, TaskSpec

CASCADE = Cascade(HeadSpec("encoder", "head.onnx", 0))
GROUP = Task("group", "Group", {"LU": "Lung", "NONE": "No cancer", "BR": "Breast", "SA": "Sarcoma"}, "NONE")
SPEC = TaskSpec(GROUP, CASCADE, {"LU": 0.9, "NONE": 0.9, "BR": 0.875})
SCREEN = ScreenSpec(
    Task(
        "screen", "Screen", {"clear": "", "hedged": "A hedged diagnosis", "faded": "Faded print", "garbled": "Garbled"}
    ),
    CASCADE,
    {"hedged": ["group"], "faded": ["group"], "garbled": ["metastasis"]},
)
MANIFEST = Manifest(
    "rules",
    {},
    [SPEC, TaskSpec(METASTASIS, CASCADE)],
    SCREEN,
    [{"group": "NONE", "metastasis": "positive"}, {"group": "SA", "metastasis": "positive"}],
)
CLEAR, NEGATIVE, POSITIVE = [1, 0, 0, 0], [1, 0], [0, 1]
# The probabilities of the group, of metastasis and of the screen; then the reason, and whether review is forced.
REPORTS = [
    ([1, 0, 0, 0], NEGATIVE, CLEAR, None, False),
    ([0.125, 0, 0.875, 0], NEGATIVE, CLEAR, None, False),
    ([0.9, 0.1, 0, 0], NEGATIVE, CLEAR, Reason.UNSURE(), False),  # 0.9 as a float32 is a little under 0.9.
    ([0.1, 0.8, 0.1, 0], NEGATIVE, CLEAR, Reason.PROBABLY_NOTHING(), False),
    ([0.2, 0.8, 0, 0], NEGATIVE, CLEAR, Reason.COULD_BE(first="No cancer", second="Lung"), False),
    ([0.5, 0, 0.5, 0], NEGATIVE, CLEAR, Reason.COULD_BE(first="Lung", second="Breast"), False),
    ([0.25, 0, 0.5, 0.25], NEGATIVE, CLEAR, Reason.COULD_BE(first="Breast", second="Sarcoma"), False),
    ([0, 0, 0, 1], NEGATIVE, CLEAR, Reason.RARE_CLASS(), True),
    ([0, 0, 0, 1], POSITIVE, CLEAR, Reason.CONFLICTING_ANSWERS(), True),
    ([0, 1, 0, 0], [0.5, 0.5], CLEAR, Reason.CONFLICTING_ANSWERS(), True),
    ([0, 0, 0, 1], POSITIVE, [0.5, 0.375, 0.125, 0], Reason.HEDGED(), True),
    ([1, 0, 0, 0], NEGATIVE, [0, 0.5, 0.5, 0], Reason.SCREENED_OUT(concern="Faded print"), True),
    ([1, 0, 0, 0], NEGATIVE, [0, 0.2, 0.35, 0.45], Reason.SCREENED_OUT(concern="Faded print"), True),
    ([1, 0, 0, 0], NEGATIVE, [0, 0.2, 0.2, 0.6], None, False),
]


def reasons_for(reports, spec=SPEC, more=None):
    group, metastasis, screen, *_ = zip(*reports, strict=True)
    probabilities = {"group": np.float32(group), "metastasis": np.float32(metastasis), **(more or {})}
    from_screen = deferral.screen_reasons(SCREEN, "group", np.float32(screen))
    return deferral.review_reasons(MANIFEST, spec, probabilities, from_screen)


def test_each_report_gets_its_reason_alone_and_in_a_batch():
    expected = [(reason, forced) for *_, reason, forced in REPORTS]
    assert reasons_for(REPORTS) == expected
    assert [reasons_for([report])[0] for report in REPORTS] == expected


def test_a_frozen_head_stands_in_for_its_task_in_a_conflict():
    spec = replace(SPEC, frozen_heads=[TaskSpec(METASTASIS, CASCADE)])
    reports = [([0, 1, 0, 0], POSITIVE, CLEAR), ([0, 1, 0, 0], NEGATIVE, CLEAR)]
    frozen = {"metastasis for group": np.float32([NEGATIVE, POSITIVE])}
    assert reasons_for(reports, spec, frozen) == [(None, False), (Reason.CONFLICTING_ANSWERS(), True)]


def test_a_tie_goes_to_the_last_code_in_the_alphabet():
    suggested, confidence = deferral.top_class(GROUP, np.float32([[0.5, 0, 0.5, 0], [0.5, 0.5, 0, 0], [0.25] * 4]))
    assert (suggested.tolist(), confidence.tolist()) == (["LU", "NONE", "SA"], [0.5, 0.5, 0.25])


def test_more_logits_than_classes_give_no_suggestion():
    with pytest.raises(ValueError, match="one logit for each class"):
        deferral.top_class(METASTASIS, np.float32([[0.1, 0.1, 0.8]]))
