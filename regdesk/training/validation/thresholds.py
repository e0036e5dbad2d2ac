"""Sets a task's thresholds for auto-coding from held-out predictions, and says what they do and do not guarantee."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from regdesk.domain.messages import Reason
from regdesk.domain.prediction import Prediction, needed_confidence
from regdesk.domain.task import Task
from regdesk.domain.wording import counted
from regdesk.evaluation.audit import STANDARD
from regdesk.evaluation.thresholds import guaranteed_threshold, knee_threshold
from regdesk.inference.deferral import check_thresholds
from regdesk.services.training.config import ThresholdRule
from regdesk.training.data.label_space import LabelSpace
from regdesk.training.networks.starter_weights import starter_task_specs

LabeledPairs = Sequence[tuple[str, Prediction]]  # Each is a report's label, and the model's prediction for it.
STARTER_TARGET = 0.98  # The accuracy that the starter's thresholds guarantee.
_MIN_LABELS_PER_CLASS = 10  # A rarer class is never auto-coded.
_MIN_LABELS_TO_PROVE = 400  # With fewer labels, a single wrong one would fail the guarantee, however good the model.
_NEW_TASK_FLOOR = 0.9
_UNREACHABLE = 2.0  # A threshold above every confidence.
_UNMEASURED = (
    "Accuracy on your reports is unmeasured, since a patient's code cannot vouch for each of their reports. "
    "After activating, draw an audit sample on the Quality page."
)


@dataclass(frozen=True)
class ThresholdChoice:
    """A task's thresholds, and how they came about."""

    thresholds: Mapping[str, float]  # By class. A class with none is never auto-coded.
    explanation: str  # For the evaluation report.


def apply_thresholds(thresholds: Mapping[str, float], predictions: Sequence[Prediction]) -> list[Prediction]:
    """Defers the predictions that miss their class's threshold, as a model with these `thresholds` would."""
    suggested, confidences = [each.suggested for each in predictions], [each.confidence for each in predictions]
    is_confident, is_rare = check_thresholds(thresholds, suggested, confidences)
    return [
        each if each.reason or confident else replace(each, reason=Reason.UNSURE(), forced_review=rare)
        for each, confident, rare in zip(predictions, is_confident.tolist(), is_rare.tolist(), strict=True)
    ]


def thresholds_by_class(
    task: Task, pairs: LabeledPairs, target: float, nothing_found_target: float, floor: float
) -> dict[str, float]:
    """The lowest thresholds, from `floor` up, at which `pairs` show the `target` accuracy with 95% confidence.

    One threshold comes from all the answers. "Nothing found" must also show `nothing_found_target` on its own. A class
    is left out if it has too few labels, or if no threshold is enough.
    """

    def threshold_for(answers: LabeledPairs, accuracy: float) -> float:
        threshold = _guaranteed_threshold(answers, accuracy)
        return _UNREACHABLE if threshold is None else max(threshold, floor)

    overall = threshold_for(pairs, target)
    thresholds = {code: needed_confidence(task, code, overall) for code in _common_classes(task, pairs)}
    if task.nothing_found in thresholds:
        nothing_found = [pair for pair in pairs if pair[1].suggested == task.nothing_found]
        own_threshold = threshold_for(nothing_found, nothing_found_target)
        thresholds[task.nothing_found] = max(thresholds[task.nothing_found], own_threshold)
    return {code: threshold for code, threshold in thresholds.items() if threshold <= 1}


def choose_thresholds(
    label_space: LabelSpace,
    rule: ThresholdRule | float,
    target: float | None,
    local: LabeledPairs,
    written: LabeledPairs,
    has_report_labels: bool,
) -> ThresholdChoice:
    """Chooses the thresholds of a task that a registry has trained.

    Args:
        rule: How to choose, or else the threshold itself.
        target: The accuracy to guarantee. None means the starter's for its own tasks, and otherwise the audit standard.
        local: The held-out patients' reports, predicted with thresholds of zero.
        written: The held-out written reports, likewise.
        has_report_labels: False if `local` has proxy labels.
    """
    # What the screen or a conflict defers goes to review at any threshold.
    local, written = ([pair for pair in pairs if pair[1].answer] for pairs in (local, written))
    if rule is ThresholdRule.GUARANTEED:
        return _with_guarantee(label_space, target, local, written, has_report_labels)
    return _without_guarantee(label_space, rule, local, written, has_report_labels)


def _with_guarantee(
    label_space: LabelSpace, target: float | None, local: LabeledPairs, written: LabeledPairs, has_report_labels: bool
) -> ThresholdChoice:
    task = label_space.task
    starter_spec = starter_task_specs().get(task.name)
    target = target or (STARTER_TARGET if starter_spec else STANDARD)
    floor = min(starter_spec.thresholds.values(), default=_NEW_TASK_FLOOR) if starter_spec else _NEW_TASK_FLOOR
    pooled = thresholds_by_class(task, [*local, *written], target, max(target, STARTER_TARGET), floor)
    thresholds = {code: value for code, value in pooled.items() if code not in label_space.never_auto_coded}

    # The local reports alone must bear those out. Findings are judged apart, since many easy "nothing found" answers
    # would hide their errors.
    thresholded = apply_thresholds(thresholds, [prediction for _, prediction in local])
    auto_coded = [pair for pair, prediction in zip(local, thresholded, strict=True) if prediction.answer]
    findings = [pair for pair in auto_coded if pair[1].suggested != task.nothing_found]
    if not _meets_standard([pair for pair in auto_coded if pair[1].suggested == task.nothing_found]):
        del thresholds[task.nothing_found or ""]

    proxy_kind = "well-supported" if label_space.matches_starter else "best-matching"
    kind = "labelled" if has_report_labels else proxy_kind
    held_out = f"{counted(len(local), f'{kind} report')} of held-out patients"
    caveat = "" if has_report_labels else f" {_UNMEASURED}"
    too_few_to_prove = len(local) < _MIN_LABELS_TO_PROVE or not has_report_labels
    if label_space.matches_starter and thresholds and too_few_to_prove and _meets_standard(findings):
        shown = f"The thresholds show {target:.1%} accuracy on {held_out} and {len(written):,} model-written ones."
        return ThresholdChoice(thresholds, shown + (caveat or " Your own labels are too few to prove that alone."))

    proven = _guaranteed_threshold(findings, target)
    if proven is None:
        advice = "Every report would go to review for this task. More labels, or reviewers' decisions, may mend that."
        return ThresholdChoice({}, f"No threshold shows {target:.1%} accuracy on the {held_out}. {advice}")
    return ThresholdChoice(
        {code: max(value, needed_confidence(task, code, proven)) for code, value in thresholds.items()},
        f"Auto-coded findings show {target:.1%} accuracy, with 95% confidence, on {held_out}.{caveat}",
    )


def _without_guarantee(
    label_space: LabelSpace,
    rule: ThresholdRule | float,
    local: LabeledPairs,
    written: LabeledPairs,
    has_report_labels: bool,
) -> ThresholdChoice:
    task, pooled = label_space.task, [*local, *written]
    if isinstance(rule, ThresholdRule):
        threshold = knee_threshold(task, local if has_report_labels else pooled)
        source = "the knee of recall against review"
    else:
        threshold, source = rule, "your own"
    if threshold is None:
        no_knee = "The held-out reports show no knee, so every report would go to review. Use the default rule."
        return ThresholdChoice({}, no_knee)
    auto_coded = (code for code in _common_classes(task, pooled) if code not in label_space.never_auto_coded)
    caveat = "" if has_report_labels else f" {_UNMEASURED}"
    return ThresholdChoice(
        {code: needed_confidence(task, code, threshold) for code in auto_coded},
        f"The threshold, {threshold:.4g}, is {source}, and promises no accuracy.{caveat}",
    )


def _common_classes(task: Task, pairs: LabeledPairs) -> list[str]:
    label_counts = Counter(label for label, _ in pairs)
    return [code for code in task.classes if label_counts[code] >= _MIN_LABELS_PER_CLASS]


def _guaranteed_threshold(pairs: LabeledPairs, target: float) -> float | None:
    confidences = [prediction.confidence for _, prediction in pairs]
    return guaranteed_threshold(confidences, [label == prediction.suggested for label, prediction in pairs], target)


def _meets_standard(pairs: LabeledPairs) -> bool:
    """Whether the observed accuracy, with no margin for chance, is that of the audit standard. True for no pairs."""
    return sum(label == prediction.suggested for label, prediction in pairs) >= STANDARD * len(pairs)
