"""Gives the stored reports another model's answers.

The model's answers first go onto a shelf, which can be stopped and taken up again while review goes on. One
transaction then puts them all in force, so a workspace never holds two models' sets of classes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import Connection

from regdesk.domain.prediction import Prediction
from regdesk.domain.progress import Progress
from regdesk.domain.result import Answer, Result
from regdesk.domain.task import Task
from regdesk.inference.cached_predictor import CachedPredictor, TaskPredictions
from regdesk.inference.manifest import Manifest
from regdesk.inference.model import Model, ModelOutput
from regdesk.services.models.activation import ActivationSummary, put_in_force
from regdesk.services.pipeline.classify import on_every_core
from regdesk.services.pipeline.concurrency import store_meanwhile
from regdesk.services.pipeline.importing import task_signature
from regdesk.storage import arrivals, journal, results, shelves
from regdesk.storage.adoption import Adoption
from regdesk.storage.message_json import decode, encode
from regdesk.storage.shelves import Shelf
from regdesk.storage.workspace import Workspace

_RECALLED_AT_ONCE = 2048


def recode(
    workspace: Workspace, model: Model, outgoing: Model, going_back: bool, progress: Progress
) -> ActivationSummary:
    with workspace.writing() as db:
        _begin(db, model, going_back)
    recall = CachedPredictor(model, outgoing)
    with workspace.reading() as db:
        unread = shelves.unread(db, model.version)
    if recall.possible:
        unread = _recall(workspace, unread, recall, model, outgoing, progress)
    while True:
        _read(workspace, unread, model, outgoing.manifest, progress)
        with workspace.writing() as db:  # Reports may have come in meanwhile.
            if not (unread := shelves.unread(db, model.version)):
                return put_in_force(db, model, outgoing.manifest, progress)


def _begin(db: Connection, model: Model, going_back: bool) -> None:
    adoption = Adoption.load(db)
    if (adoption.coming, adoption.going_back) == (model.version, going_back):
        return
    replace(adoption, coming=model.version, going_back=going_back).save(db)
    shelves.clear(db, Shelf.NEXT)
    # Going back restores even the answers of an earlier release's starter, whose weights are gone.
    restoring = going_back and adoption.history[-1].questions == task_signature(model.tasks)
    shelves.make_earlier_next(db, None if restoring else model.version)
    journal.record(db, "roll-back begun" if going_back else "activation begun", model=model.version)


def _recall(
    workspace: Workspace,
    keys: Sequence[int],
    recall: CachedPredictor,
    model: Model,
    outgoing: Model,
    progress: Progress,
) -> list[int]:
    """Shelves what the cache can answer, and gives the reports that must be read."""
    left, names = set(keys), [task.name for task in outgoing.tasks]

    def batches() -> Iterator[tuple[float, list[tuple[Any, ...]]]]:
        for start in range(0, len(keys), _RECALLED_AT_ONCE):
            some = keys[start : start + _RECALLED_AT_ONCE]
            with workspace.reading() as db:
                own = journal.thresholds(db).get(model.version, {})
                found = shelves.recallable(db, (some[0], some[-1]), outgoing.version, names, recall.encoder)
            found = [row for row in found if row[0] in left]
            rows = _recalled(found, recall, model, outgoing.tasks, own) if found else []
            left.difference_update(row[0] for row in rows)
            yield (start + len(some)) / len(keys), rows

    def shelve(batch: tuple[float, list[tuple[Any, ...]]]) -> float:
        with workspace.writing() as db:
            shelves.put_next(db, batch[1])
        return batch[0]

    store_meanwhile(batches(), shelve, "Recoding reports", progress)
    return sorted(left)


def _recalled(
    found: Sequence[Any], recall: CachedPredictor, model: Model, earlier_tasks: Sequence[Task], own: dict[str, float]
) -> list[tuple[Any, ...]]:
    """Rows for the shelf, a column at a time: half a million reports leave no time for an object each."""
    keys, versions, vectors, *columns = zip(*found, strict=True)
    width = len(shelves.RECALLED)
    earlier = {
        task.name: dict(zip(shelves.RECALLED, columns[at * width : (at + 1) * width], strict=True))
        for at, task in enumerate(earlier_tasks)
    }

    def matrix(blobs: Sequence[bytes], kind: str) -> Any:
        return np.frombuffer(b"".join(blobs), kind).astype(np.float32).reshape(len(keys), -1)

    stored = {
        task.name: TaskPredictions.from_scores(
            task,
            matrix(was["scores"], "f"),
            np.array(was["attention"]),
            list(zip(map(decode, was["reason"]), was["forced_review"], strict=True)),
        )
        for task, was in zip(earlier_tasks, earlier.values(), strict=True)
    }
    said, unknown = recall.predict(matrix(vectors, "<f2"), stored, own)
    rows: list[tuple[Any, ...]] = []
    # With no task changed, one is shelved as it is, to show that the report is done.
    for task in [each for each in model.tasks if each.name in said] or model.tasks[:1]:
        now = said.get(task.name) or stored[task.name]
        was = earlier[recall.evidence_of.get(task.name, task.name)]
        scores = np.ascontiguousarray(now.logits).view(f"V{now.logits[0].nbytes}")[:, 0].tolist()
        shelved: dict[str, Sequence[Any]] = {
            "report": keys,
            "scores": scores,
            "attention": now.attention.tolist(),
            "suggested": now.suggested,
            "confidence": now.confidence.tolist(),
            "reason": [encode(each) for each, _ in now.reasons],
            "forced_review": [each for _, each in now.reasons],
            **{name: was[name] for name in ("evidence", "evidence_start")},
        }
        same = {"task": task.name, "model": model.version, "hold": "", "coded_as": "", "decision": None}
        shelved |= {name: [value] * len(keys) for name, value in same.items()}
        every = zip(*(shelved[name] for name in results.ANSWER_COLUMNS), versions, strict=True)
        rows += [row for row, skipped in zip(every, unknown.tolist(), strict=True) if not skipped]
    return rows


def _read(workspace: Workspace, keys: Sequence[int], model: Model, outgoing: Manifest, progress: Progress) -> None:
    scored = {outgoing.scoring(spec.task.name): spec.task for spec in outgoing.tasks}
    unchanged = {name: task for name in model.manifest.cascades if (task := scored.get(model.manifest.scoring(name)))}
    stored_by, done = outgoing.version, 0

    def stored() -> Iterator[Result]:
        for batch in results.batches(keys):
            with workspace.reading() as db:
                loaded = results.load(db, batch, text=True)
            yield from loaded

    def verdicts(chunk: list[Result]) -> list[ModelOutput]:
        known = {
            name: [_with_scores(each.answers[task.name].prediction, len(task.classes)) for each in chunk]
            for name, task in (unchanged.items() if all(each.model == stored_by for each in chunk) else ())
        }
        return model.predict([each.report.text for each in chunk], known)

    def shelve(chunk: list[tuple[Result, ModelOutput]]) -> float:
        nonlocal done
        rows = [
            (*results.answer_row(each.key, task, model.version, Answer(prediction)), each.versions)
            for each, said in chunk
            for task, prediction in said.predictions.items()
        ]
        with workspace.writing() as db:
            current = shelves.put_next(db, rows)
            arrivals.cache_embeddings(db, [(each.key, said.embeddings) for each, said in chunk if each.key in current])
        done += len(chunk)
        return done / len(keys)

    store_meanwhile(on_every_core(stored(), verdicts), shelve, "Recoding reports by reading them", progress)


def _with_scores(prediction: Prediction, classes: int) -> Prediction:
    """An empty report has none."""
    return prediction if prediction.scores else replace(prediction, scores=[0.0] * classes)
