"""Works out how a report would stand if some of its versions had never come."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from regdesk.domain.messages import Reason
from regdesk.domain.prediction import Prediction
from regdesk.domain.report import Change
from regdesk.domain.result import Decision, Result, result_for_version
from regdesk.domain.task import Task
from regdesk.domain.versions.history import KnownReport
from regdesk.domain.versions.placing import Placement, add_version


def without_versions(known: KnownReport, keys: Collection[int]) -> tuple[list[Placement], KnownReport]:
    """Places the other versions again, in the order that they came. Gives each step, and the report at the end."""
    first, *later = (each for each in known.versions if each.key not in keys)
    if first is not known.versions[0]:
        doubt = Reason.CHANGES_UNKNOWN_REPORT() if first.own else None  # It added to a text that is gone.
        first = replace(first, report=replace(first.sent, doubt=doubt), own=None)
    steps = [Placement(Change.NEW, first)]
    now = steps[0].applied(known.key)
    for version in later:
        returned = version.report.doubt if version.report.doubt == Reason.EARLIER_WORDING_AGAIN() else None
        step = add_version(now, version.sent, version.digest, returned)
        if (
            step.change is Change.DUPLICATE
        ):  # It only took back a version that is gone, but people may have decided on it.
            step = Placement(Change.MENDED, replace(now.current, digest=version.digest), now)
        steps.append(replace(step, version=replace(step.version, key=version.key)))
        now = steps[-1].applied(known.key)
    return steps, now


def replayed_result(
    steps: Sequence[Placement],
    predictions: Mapping[str, Mapping[str, Prediction]],
    model: str,
    tasks: Sequence[Task],
    decisions: Sequence[tuple[int, str, Decision]],
    texts_read: Mapping[int, str],
) -> Result:
    """The result after these steps.

    Args:
        predictions: By each version's `text_for_model`.
        decisions: Oldest first, each after the key of its version and its task.
        texts_read: By a version's key, the text that people were shown. A decision on another is looked at again.
    """
    result = None
    for step in steps:
        report, key = step.version.report, step.version.key
        result = result_for_version(report, predictions[report.text_for_model], model, result, step.change, tasks)
        answers = dict(result.answers)
        for _, task, decision in (each for each in decisions if each[0] == key and each[1] in answers):
            hold = (
                None if texts_read[key] == result.report.text else Reason.AMENDED_AFTER_DECISION(decided=decision.code)
            )
            answers[task] = replace(answers[task], hold=hold, decision=decision)
        result = replace(result, answers=answers)
    assert result
    return result
