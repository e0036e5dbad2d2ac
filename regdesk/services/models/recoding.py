"""Gives the stored reports another model's answers.

The new answers are first staged, which can be stopped and resumed while review goes on. One transaction then puts
them all in force, so a workspace never holds two models' sets of classes.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from regdesk.domain.prediction import Prediction
from regdesk.domain.progress import Progress
from regdesk.domain.result import Result
from regdesk.domain.task import task_signature
from regdesk.inference.cached_predictor import CachedPredictor, TaskPredictions
from regdesk.inference.manifest import Manifest
from regdesk.inference.model import Model, ModelOutput
from regdesk.services.models.activation import ActivationSummary, put_in_force
from regdesk.services.own_thresholds import own_thresholds
from regdesk.services.pipeline.concurrency import predict_in_threads, save_in_background
from regdesk.storage.repositories import Repositories
from regdesk.storage.repositories.answers.staged import PredictionBatch, PredictionColumns, Stage
from regdesk.storage.repositories.base import key_batches
from regdesk.storage.workspace import Workspace

_CACHED_BATCH = 2048


def recode(
    workspace: Workspace, model: Model, outgoing: Model, rolling_back: bool, progress: Progress
) -> ActivationSummary:
    """Changes from the `outgoing` model to `model`, or finishes such a change that was stopped."""
    with workspace.writing() as store:
        _begin(store, model, rolling_back)
    predictor = CachedPredictor(model, outgoing)
    with workspace.reading() as store:
        remaining = store.staged_answers.not_ready(model.version)
    if predictor.possible:
        remaining = _stage_from_cache(workspace, remaining, predictor, model, outgoing, progress)
    while True:
        _stage_from_text(workspace, remaining, model, outgoing.manifest, progress)
        with workspace.writing() as store:  # Reports may have come in meanwhile.
            if not (remaining := store.staged_answers.not_ready(model.version)):
                return put_in_force(store, model, outgoing.manifest, progress)


def _begin(store: Repositories, model: Model, rolling_back: bool) -> None:
    state = store.settings.activation()
    if (state.incoming, state.rolling_back) == (model.version, rolling_back):
        return
    store.settings.set_activation(replace(state, incoming=model.version, rolling_back=rolling_back))
    store.staged_answers.clear(Stage.NEXT)
    # A roll-back restores even the answers of an earlier release's starter, whose weights are gone.
    restores_all = rolling_back and state.history[-1].tasks == task_signature(model.tasks)
    store.staged_answers.copy_earlier_to_next(only_model=None if restores_all else model.version)
    store.log.record("roll-back begun" if rolling_back else "activation begun", model=model.version)


def _stage_from_cache(
    workspace: Workspace,
    keys: Sequence[int],
    predictor: CachedPredictor,
    model: Model,
    outgoing: Model,
    progress: Progress,
) -> list[int]:
    """Stages what cached embeddings can answer, and returns the keys of the reports that the model must read."""
    remaining, old_tasks = set(keys), [task.name for task in outgoing.tasks]

    def batches() -> Iterator[tuple[PredictionBatch, list[bool], float]]:
        for start in range(0, len(keys), _CACHED_BATCH):
            some = keys[start : start + _CACHED_BATCH]
            with workspace.reading() as store:
                thresholds = own_thresholds(store).get(model.version, {})
                stored = store.staged_answers.current_batch(some, outgoing.version, old_tasks, predictor.encoder)
            if stored:
                predicted, reliable = _predict_from_cache(stored, predictor, model, thresholds)
                remaining.difference_update(key for key, sure in zip(stored.keys, reliable, strict=True) if sure)
                yield predicted, reliable, (start + len(some)) / len(keys)

    def save(batch: tuple[PredictionBatch, list[bool], float]) -> float:
        predicted, reliable, fraction = batch
        with workspace.writing() as store:
            store.staged_answers.add_next_batch(model.version, predicted, reliable)
        return fraction

    save_in_background(batches(), save, "Recoding reports", progress)
    return sorted(remaining)


def _predict_from_cache(
    stored: PredictionBatch, predictor: CachedPredictor, model: Model, thresholds: Mapping[str, float]
) -> tuple[PredictionBatch, list[bool]]:
    """The batch with the new model's predictions for the tasks that change, and for each report whether they hold."""
    old = {
        task: TaskPredictions(
            each.scores,
            each.attention,
            list(zip(each.reason, each.forced_review, strict=True)),
            list(each.suggested),
            each.confidence,
        )
        for task, each in stored.by_task.items()
    }
    predicted, unreliable = predictor.predict(stored.embeddings, old, thresholds)
    by_task = {}
    for task, new in predicted.items():
        reasons, forced = zip(*new.reasons, strict=True)
        same_evidence = stored.by_task[predictor.evidence_of[task]]
        evidence = same_evidence.evidence, same_evidence.evidence_start
        by_task[task] = PredictionColumns(
            new.suggested, new.confidence, reasons, forced, *evidence, new.logits, new.attention
        )
    if not by_task:  # One task is staged as it is, to show that the report is ready.
        by_task[model.tasks[0].name] = stored.by_task[model.tasks[0].name]
    return replace(stored, by_task=by_task), (~unreliable).tolist()


def _stage_from_text(
    workspace: Workspace, keys: Sequence[int], model: Model, outgoing: Manifest, progress: Progress
) -> None:
    """Has the model read these reports. Where it scores a task just as the outgoing one did, it reuses those scores."""
    scored = {outgoing.scoring(spec.task.name): spec.task for spec in outgoing.tasks}
    unchanged = {name: task for name in model.manifest.cascades if (task := scored.get(model.manifest.scoring(name)))}
    outgoing_version, done = outgoing.version, 0

    def results() -> Iterator[Result]:
        for batch in key_batches(keys):
            with workspace.reading() as store:
                loaded = store.reports.load(batch, text=True)
            yield from loaded

    def predict(chunk: list[Result]) -> list[ModelOutput]:
        known = {
            name: [_with_scores(each.answers[task.name].prediction, len(task.classes)) for each in chunk]
            for name, task in (unchanged.items() if all(each.model == outgoing_version for each in chunk) else ())
        }
        return model.predict([each.report.text_for_model for each in chunk], known)

    def save(chunk: list[tuple[Result, ModelOutput]]) -> float:
        nonlocal done
        with workspace.writing() as store:
            staged = store.staged_answers.add_next(
                model.version, [(each, output.predictions) for each, output in chunk]
            )
            store.embeddings.save((each.key, output.embeddings) for each, output in chunk if each.key in staged)
        done += len(chunk)
        return done / len(keys)

    save_in_background(predict_in_threads(results(), predict), save, "Recoding reports by reading them", progress)


def _with_scores(prediction: Prediction, classes: int) -> Prediction:
    """Gives zeros for scores to the prediction for an empty report, which has none."""
    return prediction if prediction.scores else replace(prediction, scores=[0.0] * classes)
