"""Blind random samples of auto-coded answers, and the accuracy that they show."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from regdesk.domain.messages import Reason
from regdesk.domain.result import Status
from regdesk.domain.task import Task
from regdesk.evaluation.audit import UNMEASURED, Audit
from regdesk.storage.repositories import Repositories
from regdesk.storage.repositories.audits import AuditedAnswer
from regdesk.storage.workspace import Workspace


@dataclass(frozen=True)
class Quality:
    """What the audits of one task have found so far."""

    overall: Audit
    nothing_found: Audit  # Only the answers that were auto-coded as nothing found.
    by_month: dict[str, Audit]
    by_lab: dict[str, Audit]
    waiting: int  # Drawn, but not checked yet.


def draw_sample(workspace: Workspace, size: int) -> int:
    """Sends up to `size` reports that the latest model auto-coded into review, at random. Returns their number."""
    with workspace.writing() as store:
        pool = store.audits.auto_coded_reports()
        drawn = list(store.reports.stream(random.SystemRandom().sample(pool, min(size, len(pool)))))
        if not drawn:
            return 0
        summary = f"{len(drawn):,} of {len(pool):,} auto-coded reports"
        entry = store.log.record("audit drawn", summary, model=drawn[0].model)
        held = []
        for result in drawn:
            answers = dict(result.answers)
            for task, answer in result.answers.items():
                if answer.status is Status.AUTO:
                    store.audits.add(result, task, entry)
                    answers[task] = replace(answer, hold=Reason.AUDIT_SAMPLE())
            held.append(replace(result, answers=answers))
        store.answers.save(held, entry)
        return len(drawn)


def quality(workspace: Workspace, task: Task) -> Quality:
    with workspace.reading() as store:
        checked = store.audits.checked(task)
        return Quality(
            overall=_audit(checked),
            nothing_found=_audit([each for each in checked if each.suggested == task.nothing_found]),
            by_month=_grouped(checked, lambda each: each.collected[:7] if len(each.collected) > 4 else "No month"),
            by_lab=_grouped(checked, lambda each: each.lab or "No lab given"),
            waiting=store.audits.count_unchecked(task),
        )


def accuracy_in_words(store: Repositories, tasks: Sequence[Task]) -> dict[str, str]:
    """Lines for an export's Summary sheet, by their labels."""
    lines = {}
    for task in tasks:
        audit, unchecked = _audit(store.audits.checked(task)), store.audits.count_unchecked(task)
        # The hard ones may be those that were skipped, so a figure from part of a sample must say so.
        caveat = f" Drawn, but not checked yet: {unchecked:,}." if unchecked else ""
        measured = f"{audit.in_words()} This is of model {store.settings.latest_model()}.{caveat}"
        lines[f"Accuracy: {task.title.lower()}"] = measured if audit.checked else UNMEASURED
    return {"Accuracy": UNMEASURED} if set(lines.values()) == {UNMEASURED} else lines


def _audit(checked: Sequence[AuditedAnswer]) -> Audit:
    return Audit(len(checked), sum(each.decided != each.suggested for each in checked))


def _grouped(checked: Sequence[AuditedAnswer], group_of: Callable[[AuditedAnswer], str]) -> dict[str, Audit]:
    groups = defaultdict(list)
    for each in checked:
        groups[group_of(each)].append(each)
    return {name: _audit(group) for name, group in sorted(groups.items())}
