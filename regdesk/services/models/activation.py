"""The last step of a change of model: its staged answers are put in force, all in one transaction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from regdesk.domain.activation import STARTER, ActivationState, PreviousModel, trimmed_history
from regdesk.domain.filter import Filter
from regdesk.domain.progress import Progress
from regdesk.domain.result import Result, Status, result_after_recoding
from regdesk.domain.task import task_signature
from regdesk.domain.wording import counted
from regdesk.inference.manifest import Manifest
from regdesk.inference.model import Model, starter_encoder, starter_model
from regdesk.services.own_thresholds import own_thresholds
from regdesk.storage.repositories import Repositories
from regdesk.storage.repositories.answers.staged import Stage
from regdesk.storage.repositories.base import KeyRange, key_batches

_WAITING = Filter(status=Status.REVIEW)


@dataclass
class ActivationSummary:
    version: str
    reports: int = 0
    changed: int = 0  # Reports that wait because this model's answer is not the one that was auto-coded.
    into_review: int = 0
    out_of_review: int = 0

    def summary(self) -> str:
        if not self.reports:
            return f"{self.version} is active. No report needed recoding."
        return (
            f"{self.version} is active. Recoded {counted(self.reports, 'report')}: {self.into_review:,} went to review "
            f"and {self.out_of_review:,} left it. Waiting because an auto-coded answer would change: {self.changed:,}."
        )


def put_in_force(store: Repositories, model: Model, outgoing: Manifest, progress: Progress) -> ActivationSummary:
    """Makes `model` the active one. Every report that another model coded must have its next answers staged."""
    store.staged_answers.clear_outdated()
    summary = ActivationSummary(model.version, store.staged_answers.count_ready())
    old_tasks, waited = {task.name for task in store.settings.tasks()}, set(store.report_lists.keys(_WAITING))
    tasks_change = old_tasks != {task.name for task in model.tasks}
    event = "rolled back" if store.settings.activation().rolling_back else "model activated"
    can_roll_back = _make_active(store, model, recodes=bool(summary.reports))
    entry = store.log.record(event, f"After {outgoing.version}", model=model.version)
    old_thresholds = own_thresholds(store).get(outgoing.version, {})
    _share_thresholds(store, outgoing, model.manifest)
    new_thresholds = own_thresholds(store)[model.version]

    for keys, fraction in store.reports.key_ranges():
        progress("Putting the answers in force", fraction)
        if can_roll_back:
            store.staged_answers.keep_as_earlier(keys, model.version, all_tasks=tasks_change)
        _replace_answers(store, keys, model, old_tasks, entry)
        for task in model.tasks:  # An answer that stayed may have been given under another threshold.
            if task.name in new_thresholds and new_thresholds[task.name] != old_thresholds.get(task.name):
                store.bulk_answers.apply_threshold(keys, model.version, task, new_thresholds[task.name], entry)
        summary.changed += store.bulk_answers.count_overruled(keys)
        store.staged_answers.clear(Stage.NEXT, keys)
    waiting = set(store.report_lists.keys(_WAITING))
    summary.into_review, summary.out_of_review = len(waiting - waited), len(waited - waiting)

    manifest = model.manifest
    encoders = [manifest.encoder_hash(cascade.first.encoder) for cascade in manifest.cascades.values()]
    store.embeddings.keep_only([starter_encoder(), *encoders])
    store.log.record("recoded", summary.summary(), model=model.version)
    return summary


def _replace_answers(store: Repositories, keys: KeyRange, model: Model, old_tasks: set[str], entry: int) -> None:
    """Most answers change in bulk. Reports with a hold, or a history that bears on a new task, go one by one."""
    tasks = {task.name for task in model.tasks}
    one_by_one = store.bulk_answers.needing_whole_result(keys, tasks_added=bool(tasks - old_tasks))
    pairs = [pair for batch in key_batches(one_by_one) for pair in _before_and_after(store, batch, model)]
    if tasks != old_tasks:
        store.staged_answers.retire_other_tasks(keys, tasks)

    store.bulk_answers.apply_next(keys, one_by_one, model.version, tasks - old_tasks, own_thresholds(store), entry)
    store.answers.save([after for before, after in pairs if _codes(before) != _codes(after)], entry)
    store.answers.save([after for before, after in pairs if _codes(before) == _codes(after)], None)
    if tasks != old_tasks:
        store.answers.summarize(store.staged_answers.ready(keys), entry)


def _make_active(store: Repositories, model: Model, recodes: bool) -> bool:
    """Updates the settings and the history. Returns whether a roll-back will return to how things stand now."""
    state, latest = store.settings.activation(), model.version
    active, history = STARTER if model.version == starter_model().version else model.version, list(state.history)
    if state.rolling_back:
        previous = history.pop()
        history = trimmed_history(active, history)
        restored_models = store.staged_answers.next_models()
        if previous.latest in restored_models and model.version not in restored_models:
            latest = previous.latest
        store.staged_answers.clear(Stage.EARLIER)
    elif recodes or active != state.active:
        history.append(
            PreviousModel(state.active, store.settings.latest_model(), task_signature(store.settings.tasks()))
        )
        store.staged_answers.clear(Stage.EARLIER)
    store.settings.set_activation(ActivationState(active, history))
    store.settings.set_latest_model(latest)
    store.settings.set_tasks(model.tasks)
    return len(history) > len(state.history)


def _share_thresholds(store: Repositories, outgoing: Manifest, incoming: Manifest) -> None:
    """Models that answer a task alike share its audits, so they share the threshold that it was audited under."""
    digests = store.settings.task_digests() | {
        each.version: {spec.task.name: each.judging(spec) for spec in each.tasks} for each in (outgoing, incoming)
    }
    store.settings.set_task_digests(digests)
    thresholds = own_thresholds(store)
    shared = {  # The outgoing model comes last, so that its threshold wins.
        (task, digest): thresholds[version][task]
        for version in (*digests, outgoing.version)
        for task, digest in digests[version].items()
        if task in thresholds.get(version, {})
    }
    for version, by_task in digests.items():
        thresholds[version] = {
            task: shared[task, digest] for task, digest in by_task.items() if (task, digest) in shared
        }
    store.settings.set_thresholds(thresholds)


def _before_and_after(store: Repositories, keys: Sequence[int], model: Model) -> Iterator[tuple[Result, Result]]:
    """For each of these reports that has next answers: its result now, and under the new model."""
    staged, retired = (store.staged_answers.load(stage, keys) for stage in (Stage.NEXT, Stage.RETIRED))
    thresholds, tasks = own_thresholds(store), [task.name for task in model.tasks]
    for before in store.reports.load([key for key in keys if key in staged]):
        incoming = staged[before.key]
        version = next(iter(incoming.values())).model
        returning = {task: each for task, each in retired.get(before.key, {}).items() if task in tasks}
        staying = {task: answer for task, answer in before.answers.items() if task in tasks}
        latest, own = staying | {task: each.answer for task, each in incoming.items()}, thresholds.get(version, {})
        predictions = {
            task.name: latest[task.name].prediction.with_threshold(task, own.get(task.name)) for task in model.tasks
        }
        with_returning = replace(before, answers={task: each.answer for task, each in returning.items()} | staying)
        amended = [task for task, each in returning.items() if each.versions != before.versions]
        yield before, result_after_recoding(with_returning, model.tasks, predictions, version, amended)


def _codes(result: Result) -> dict[str, str]:
    """The answers as an export shows them."""
    return {task: answer.code for task, answer in result.answers.items()}
