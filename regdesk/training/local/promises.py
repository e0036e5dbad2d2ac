"""Sets a locally taught task's thresholds, and says what they do and do not promise."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from regdesk.domain.messages import Reason
from regdesk.domain.prediction import Prediction, needed_confidence
from regdesk.domain.wording import counted
from regdesk.evaluation.audit import STANDARD
from regdesk.evaluation.thresholds import guaranteed_threshold, knee_threshold
from regdesk.services.training.config import ThresholdRule
from regdesk.training.calibration import FEWEST_PER_CLASS, STARTER_TARGET, thresholds
from regdesk.training.local.classroom import Classroom

Pairs = Sequence[tuple[str, Prediction]]
_ENOUGH_TO_PROVE = 400  # With fewer labels, a single wrong one would fail the guarantee, however good the model.
_FLOOR = 0.9
_UNMEASURED = (
    "Accuracy on your reports is unmeasured, since a patient's code cannot vouch for each of their reports. "
    "After activating, draw an audit sample on the Quality page."
)


@dataclass(frozen=True)
class Promise:
    thresholds: Mapping[str, float]
    in_words: str

    def applied(self, said: Prediction) -> Prediction:
        sure = said.confidence >= self.thresholds.get(said.suggested, 2.0)
        return (
            said
            if said.reason or sure
            else replace(said, reason=Reason.UNSURE(), forced_review=said.suggested not in self.thresholds)
        )


def promise(room: Classroom, local: Pairs, written: Pairs, earlier_target: float | None) -> Promise:
    """Takes the answers, before any threshold, for the held-out reports of the registry and of the starter."""
    local, written = ([pair for pair in each if pair[1].answer] for each in (local, written))
    task, config, pooled = room.task, room.study.config, [*local, *written]
    if config.threshold is not ThresholdRule.GUARANTEED:
        return _unguaranteed(room, local if room.has_report_labels else pooled, pooled)

    known = room.starter.specs.get(task.name)
    target = config.target or earlier_target or (STARTER_TARGET if known else STANDARD)
    floor = min(known.thresholds.values(), default=_FLOOR) if known else _FLOOR
    by_class = _automatable(room, thresholds(task, pooled, target, max(target, STARTER_TARGET), floor))
    kind = (
        "labelled" if room.has_report_labels else "well-supported" if room.syllabus.as_the_starter else "best-matching"
    )
    held_out = f"{counted(len(local), f'{kind} report')} of held-out patients"
    ending = "" if room.has_report_labels else f" {_UNMEASURED}"
    # Findings are judged apart, since many easy "nothing found" answers would hide their errors.
    passing = [(label, said) for label, said in local if Promise(by_class, "").applied(said).answer]
    findings = [(label, said) for label, said in passing if said.suggested != task.nothing_found]
    if not _seem_right([(label, said) for label, said in passing if said.suggested == task.nothing_found]):
        del by_class[task.nothing_found or ""]
    too_few = len(local) < _ENOUGH_TO_PROVE or not room.has_report_labels
    if room.syllabus.as_the_starter and by_class and too_few and _seem_right(findings):
        words = f"The thresholds show {target:.1%} accuracy on {held_out} and {len(written):,} model-written ones."
        return Promise(by_class, words + (ending or " Your own labels are too few to prove that alone."))

    proven = guaranteed_threshold([p.confidence for _, p in findings], [a == p.suggested for a, p in findings], target)
    if proven is None:
        advice = "Every report would go to review for this task. More labels, or reviewers' decisions, may mend that."
        return Promise({}, f"No threshold shows {target:.1%} accuracy on the {held_out}. {advice}")
    by_class = {code: max(value, needed_confidence(task, code, proven)) for code, value in by_class.items()}
    return Promise(
        by_class, f"Auto-coded findings show {target:.1%} accuracy, with 95% confidence, on {held_out}.{ending}"
    )


def _seem_right(answers: Pairs) -> bool:
    return sum(label == said.suggested for label, said in answers) >= STANDARD * len(answers)


def _unguaranteed(room: Classroom, labelled: Pairs, pooled: Pairs) -> Promise:
    asked = room.study.config.threshold
    threshold = knee_threshold(room.task, labelled) if isinstance(asked, ThresholdRule) else asked
    if threshold is None:
        return Promise(
            {}, "The held-out reports show no knee, so every report would go to review. Use the default rule."
        )
    seen = Counter(label for label, _ in pooled)
    common = (code for code in room.task.classes if seen[code] >= FEWEST_PER_CLASS)
    source = "the knee of recall against review" if asked is ThresholdRule.KNEE else "your own"
    return Promise(
        _automatable(room, {code: needed_confidence(room.task, code, threshold) for code in common}),
        f"The threshold, {threshold:.4g}, is {source}, and promises no accuracy."
        + ("" if room.has_report_labels else f" {_UNMEASURED}"),
    )


def _automatable(room: Classroom, by_class: Mapping[str, float]) -> dict[str, float]:
    return {code: value for code, value in by_class.items() if code not in room.syllabus.never_auto}
