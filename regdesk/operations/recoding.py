"""Gives the stored reports another model's answers.

The model first reads every report onto a shelf, which can be stopped and taken up again while review goes on. One
transaction then puts all of its answers in force, so a workspace never holds two models' sets of classes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, delete, select

from regdesk.domain.prediction import Prediction
from regdesk.domain.progress import Progress, tracked
from regdesk.domain.result import Result, recoded
from regdesk.domain.wording import counted
from regdesk.inference.manifest import Manifest
from regdesk.inference.model import Model, Verdict, starter_encoder, starter_model
from regdesk.operations.classify import on_every_core
from regdesk.operations.importing import questions
from regdesk.operations.thresholds import THRESHOLDS
from regdesk.store import arrivals, journal, results, shelves
from regdesk.store.adoption import STARTER, Adoption, Before, back_from
from regdesk.store.schema import answers, embeddings, reports, shelved
from regdesk.store.shelves import Shelf
from regdesk.store.workspace import Workspace


@dataclass
class Recoded:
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


def recode(workspace: Workspace, model: Model, outgoing: Manifest, going_back: bool, progress: Progress) -> Recoded:
    with workspace.writing() as db:
        _begin(db, model, going_back)
    while True:
        with workspace.writing() as db:
            if not (unread := db.scalars(shelves.unread(db, model.version)).all()):
                return _put_in_force(db, model, outgoing, progress)
        _read(workspace, unread, model, outgoing, progress)


def _begin(db: Connection, model: Model, going_back: bool) -> None:
    adoption = Adoption.load(db)
    if (adoption.coming, adoption.going_back) == (model.version, going_back):
        return
    replace(adoption, coming=model.version, going_back=going_back).save(db)
    shelves.clear(db, Shelf.NEXT)
    # Going back restores even the answers of an earlier release's starter, whose weights are gone.
    restoring = going_back and adoption.history[-1].questions == questions(model.tasks)
    shelves.make_earlier_next(db, None if restoring else model.version)
    journal.record(db, "roll-back begun" if going_back else "activation begun", model=model.version)


def _read(workspace: Workspace, keys: Sequence[int], model: Model, outgoing: Manifest, progress: Progress) -> None:
    scored = {outgoing.scoring(spec.task.name): spec.task for spec in outgoing.tasks}
    unchanged = {name: task for name in model.manifest.cascades if (task := scored.get(model.manifest.scoring(name)))}
    stored_by, worth_caching = outgoing.version, starter_encoder()

    def stored() -> Iterator[Result]:
        for batch in results.batches(keys):
            with workspace.reading() as db:
                loaded = results.load(db, batch, text=True)
            yield from loaded

    def verdicts(chunk: list[Result]) -> list[Verdict]:
        known = {
            name: [_with_scores(each.answers[task.name].prediction, len(task.classes)) for each in chunk]
            for name, task in (unchanged.items() if all(each.model == stored_by for each in chunk) else ())
        }
        return model.predict([each.report.text for each in chunk], known)

    done = 0
    for chunk in on_every_core(stored(), verdicts):
        with workspace.writing() as db:
            held = select(*reports.c["key", "versions"]).where(reports.c.key.in_([each.key for each, _ in chunk]))
            now = {row.key: row.versions for row in db.execute(held)}
            read = [(each, said) for each, said in chunk if now.get(each.key) == each.versions]
            shelves.put_next(db, model.version, [(each.key, each.versions, said.predictions) for each, said in read])
            vectors = [(each.key, said.embeddings) for each, said in read if worth_caching in said.embeddings]
            arrivals.cache_embeddings(db, [(key, {worth_caching: each[worth_caching]}) for key, each in vectors])
        done += len(chunk)
        progress("Recoding reports", done / len(keys))


def _with_scores(prediction: Prediction, classes: int) -> Prediction:
    """An empty report has none."""
    return prediction if prediction.scores else replace(prediction, scores=[0.0] * classes)


def _put_in_force(db: Connection, model: Model, outgoing: Manifest, progress: Progress) -> Recoded:
    keys, names = db.scalars(shelves.ready()).all(), [task.name for task in model.tasks]
    going_back = Adoption.load(db).going_back
    _make_active(db, model, bool(keys))
    entry = journal.record(
        db, "rolled back" if going_back else "model activated", f"After {outgoing.version}", model=model.version
    )
    _carry_over(db, outgoing, model.manifest)
    shelves.shelve_answers(db, Shelf.RETIRED, answers.c.task.not_in(names))

    outcome = Recoded(model.version, len(keys))
    for batch in results.batches(tracked(keys, len(keys), "Putting the answers in force", progress)):
        pairs = list(_recoded(db, batch, model))
        results.save(db, [after for before, after in pairs if _on_export(before) != _on_export(after)], entry)
        results.save(db, [after for before, after in pairs if _on_export(before) == _on_export(after)], None)
        for before, after in pairs:
            outcome.changed += any(answer.overruled for answer in after.answers.values())
            outcome.into_review += after.waiting and not before.waiting
            outcome.out_of_review += before.waiting and not after.waiting

    db.execute(delete(answers).where(answers.c.task.not_in(names)))
    db.execute(delete(embeddings).where(embeddings.c.encoder != arrivals.encoder_name(starter_encoder())))
    shelves.clear(db, Shelf.RETIRED, shelved.c.task.in_(names))
    shelves.clear(db, Shelf.NEXT)
    journal.record(db, "recoded", outcome.summary(), model=model.version)
    return outcome


def _make_active(db: Connection, model: Model, recodes: bool) -> None:
    adoption, latest = Adoption.load(db), model.version
    active, history = STARTER if model.version == starter_model().version else model.version, list(adoption.history)
    if adoption.going_back:
        before = history.pop()
        history = back_from(active, history)
        coded_by = set(db.scalars(select(shelved.c.model).where(shelved.c.shelf == Shelf.NEXT).distinct()))
        latest = before.latest if before.latest in coded_by and model.version not in coded_by else latest
        shelves.clear(db, Shelf.EARLIER)
    elif recodes or active != adoption.active:
        history.append(Before(adoption.active, journal.model(db), questions(journal.tasks(db))))
        shelves.clear(db, Shelf.EARLIER)
        shelves.shelve_answers(db, Shelf.EARLIER, answers.c.model != model.version)
    Adoption(active, history).save(db)
    journal.set_setting(db, "model", latest)
    journal.set_tasks(db, model.tasks)


def _carry_over(db: Connection, outgoing: Manifest, incoming: Manifest) -> None:
    """Models that judge a task alike share its audits, so they share the threshold that it was audited under."""
    judging = journal.setting(db, journal.JUDGING, {}) | {
        each.version: {spec.task.name: each.judging(spec) for spec in each.tasks} for each in (outgoing, incoming)
    }
    journal.set_setting(db, journal.JUDGING, judging)
    own = journal.setting(db, THRESHOLDS, {})
    latest = {
        (task, digest): own[version][task]
        for version in (*judging, outgoing.version)
        for task, digest in judging[version].items()
        if task in own.get(version, {})
    }
    for version, by_task in judging.items():
        own[version] = {task: latest[task, digest] for task, digest in by_task.items() if (task, digest) in latest}
    journal.set_setting(db, THRESHOLDS, own)


def _recoded(db: Connection, keys: Sequence[int], model: Model) -> Iterator[tuple[Result, Result]]:
    """Each report's result, before and after."""
    coming, retired = (shelves.load(db, shelf, keys) for shelf in (Shelf.NEXT, Shelf.RETIRED))
    thresholds = journal.setting(db, THRESHOLDS, {})
    for before in results.load(db, keys):
        said = coming[before.key]
        returning = {task: each for task, each in retired.get(before.key, {}).items() if task in said}
        version = said[model.tasks[0].name].model
        predictions = {
            task.name: said[task.name].answer.prediction.judged_by(task, thresholds.get(version, {}).get(task.name))
            for task in model.tasks
        }
        staying = {task: answer for task, answer in before.answers.items() if task in said}
        with_returning = replace(before, answers={task: each.answer for task, each in returning.items()} | staying)
        amended = [task for task, each in returning.items() if each.versions != before.versions]
        yield before, recoded(with_returning, model.tasks, predictions, version, amended)


def _on_export(result: Result) -> dict[str, str]:
    return {task: answer.code for task, answer in result.answers.items()}
