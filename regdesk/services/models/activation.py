"""Puts a model's shelved answers in force, all in one transaction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, delete, select, union

from regdesk.domain.progress import Progress
from regdesk.domain.result import Result, result_after_recoding
from regdesk.domain.wording import counted
from regdesk.inference.manifest import Manifest
from regdesk.inference.model import Model, starter_encoder, starter_model
from regdesk.services.pipeline.importing import task_signature
from regdesk.storage import arrivals, bulk, journal, results, selection, shelves, summaries
from regdesk.storage.adoption import STARTER, Adoption, Before, back_from
from regdesk.storage.schema import answers, embeddings, reports, shelved
from regdesk.storage.shelves import Shelf
from regdesk.storage.sqlite import database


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


def put_in_force(db: Connection, model: Model, outgoing: Manifest, progress: Progress) -> ActivationSummary:
    shelves.clear_outdated(db)
    earlier_tasks, going_back = {task.name for task in journal.tasks(db)}, Adoption.load(db).going_back
    outcome, waited = ActivationSummary(model.version, selection.count(db, shelves.ready())), _waiting(db)
    remembered = _make_active(db, model, bool(outcome.reports))
    entry = journal.record(
        db, "rolled back" if going_back else "model activated", f"After {outgoing.version}", model=model.version
    )
    judged_by = journal.thresholds(db).get(outgoing.version, {})
    _carry_over(db, outgoing, model.manifest)
    own = journal.thresholds(db)[model.version]
    for span in bulk.spans(db, "Putting the answers in force", progress):
        if remembered:
            shelves.shelve_replaced(db, span, model.version, earlier_tasks == {task.name for task in model.tasks})
        _switch(db, span, model, earlier_tasks, entry)
        for task in model.tasks:  # An answer that stayed may have come under another threshold.
            if task.name in own and own[task.name] != judged_by.get(task.name):
                bulk.rejudge(db, span, model.version, task, own[task.name], entry)
        overruled = answers.c.decision.is_(None), answers.c.coded_as != "", answers.c.coded_as != answers.c.suggested
        among = database.unindexed(answers.c.report).in_(shelves.ready().where(shelved.c.report.between(*span)))
        theirs = select(answers.c.report).where(answers.c.report.between(*span), *overruled, among)
        outcome.changed += selection.count(db, theirs.distinct())
        shelves.clear(db, Shelf.NEXT, shelved.c.report.between(*span))
    waiting = _waiting(db)
    outcome.into_review, outcome.out_of_review = len(waiting - waited), len(waited - waiting)

    manifest = model.manifest
    used = [manifest.hashes[manifest.encoders[each.first.encoder].file] for each in manifest.cascades.values()]
    unused = embeddings.c.encoder.not_in(map(arrivals.encoder_name, [starter_encoder(), *used]))
    # The inner query reads only the index.
    db.execute(delete(embeddings).where(unused, embeddings.c.report.in_(select(embeddings.c.report).where(unused))))
    journal.record(db, "recoded", outcome.summary(), model=model.version)
    return outcome


def _waiting(db: Connection) -> set[int]:
    return set(database.numbers(db, select(reports.c.key).where(selection.WAITING)))


def _switch(db: Connection, span: bulk.Span, model: Model, earlier_tasks: set[str], entry: int) -> None:
    """Most reports change in SQL. Those with more to them go one by one, by the rules of `recoded`."""
    names, here = [task.name for task in model.tasks], answers.c.report.between(*span)
    added, ready = set(names) - earlier_tasks, shelves.ready().where(shelved.c.report.between(*span))
    special = [select(answers.c.report).where(here, answers.c.hold != "")]
    if added:
        special += [
            select(answers.c.report).where(here, answers.c.decision.is_not(None)),
            select(reports.c.key).where(reports.c.key.between(*span), reports.c.versions > 1),
            select(shelved.c.report).where(shelved.c.report.between(*span), shelved.c.shelf == Shelf.RETIRED),
        ]
    keys = sorted(set(db.scalars(union(*special))))
    pairs = [pair for batch in results.batches(keys) for pair in _recoded(db, batch, model)]
    if earlier_tasks != set(names):
        shelves.shelve_answers(db, Shelf.RETIRED, here & answers.c.task.not_in(names))
        db.execute(delete(answers).where(here, answers.c.task.not_in(names)))
        shelves.clear(db, Shelf.RETIRED, shelved.c.report.between(*span), shelved.c.task.in_(names))

    thresholds = journal.thresholds(db)
    bulk.bring_in_next(db, span, keys, model.version, model.tasks, thresholds, entry)
    for task in (each for each in model.tasks if each.name in added):
        bulk.add_next(db, span, keys, task, thresholds)
    results.save(db, [after for before, after in pairs if _on_export(before) != _on_export(after)], entry)
    results.save(db, [after for before, after in pairs if _on_export(before) == _on_export(after)], None)
    if earlier_tasks != set(names):
        summaries.renew(db, names, database.numbers(db, ready), entry)


def _make_active(db: Connection, model: Model, recodes: bool) -> bool:
    """Gives whether a roll-back will return to how things stand now."""
    adoption, latest = Adoption.load(db), model.version
    active, history = STARTER if model.version == starter_model().version else model.version, list(adoption.history)
    if adoption.going_back:
        before = history.pop()
        history = back_from(active, history)
        coded_by = set(db.scalars(select(shelved.c.model).where(shelved.c.shelf == Shelf.NEXT).distinct()))
        latest = before.latest if before.latest in coded_by and model.version not in coded_by else latest
        shelves.clear(db, Shelf.EARLIER)
    elif recodes or active != adoption.active:
        history.append(Before(adoption.active, journal.model(db), task_signature(journal.tasks(db))))
        shelves.clear(db, Shelf.EARLIER)
    Adoption(active, history).save(db)
    journal.set_setting(db, "model", latest)
    journal.set_tasks(db, model.tasks)
    return len(history) > len(adoption.history)


def _carry_over(db: Connection, outgoing: Manifest, incoming: Manifest) -> None:
    """Models that judge a task alike share its audits, so they share the threshold that it was audited under."""
    judging = journal.setting(db, journal.JUDGING, {}) | {
        each.version: {spec.task.name: each.judging(spec) for spec in each.tasks} for each in (outgoing, incoming)
    }
    journal.set_setting(db, journal.JUDGING, judging)
    own = journal.thresholds(db)
    latest = {
        (task, digest): own[version][task]
        for version in (*judging, outgoing.version)
        for task, digest in judging[version].items()
        if task in own.get(version, {})
    }
    for version, by_task in judging.items():
        own[version] = {task: latest[task, digest] for task, digest in by_task.items() if (task, digest) in latest}
    journal.set_setting(db, journal.THRESHOLDS, own)


def _recoded(db: Connection, keys: Sequence[int], model: Model) -> Iterator[tuple[Result, Result]]:
    """Each report's result, before and after."""
    coming, retired = (shelves.load(db, shelf, keys) for shelf in (Shelf.NEXT, Shelf.RETIRED))
    thresholds, names = journal.thresholds(db), [task.name for task in model.tasks]
    for before in results.load(db, [key for key in keys if key in coming]):
        said = coming[before.key]
        returning = {task: each for task, each in retired.get(before.key, {}).items() if task in names}
        version = next(iter(said.values())).model
        staying = {task: answer for task, answer in before.answers.items() if task in names}
        latest, own = staying | {task: each.answer for task, each in said.items()}, thresholds.get(version, {})
        predictions = {
            task.name: latest[task.name].prediction.judged_by(task, own.get(task.name)) for task in model.tasks
        }
        with_returning = replace(before, answers={task: each.answer for task, each in returning.items()} | staying)
        amended = [task for task, each in returning.items() if each.versions != before.versions]
        yield before, result_after_recoding(with_returning, model.tasks, predictions, version, amended)


def _on_export(result: Result) -> dict[str, str]:
    return {task: answer.code for task, answer in result.answers.items()}
