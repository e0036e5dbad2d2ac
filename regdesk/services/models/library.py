"""A workspace's models: keeping, activating, rolling back and sharing them. A model is named by its version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, select, update

from regdesk.domain.errors import UserError
from regdesk.domain.messages import ModelProblem
from regdesk.domain.progress import Progress
from regdesk.domain.task import Task
from regdesk.domain.wording import counted
from regdesk.evaluation.result_table import EvaluationReport, tables_from_json, tables_to_json
from regdesk.export.provenance import problems_first
from regdesk.inference.manifest import Manifest
from regdesk.inference.model import Model, starter_model
from regdesk.inference.package import read_model
from regdesk.paths import STARTER_MODEL
from regdesk.services.models import sharing
from regdesk.services.models.activation import ActivationSummary
from regdesk.services.models.provenance import export_provenance, patient_provenance, provenance_counts, provenance_page
from regdesk.services.models.recoding import recode
from regdesk.services.training.workspace_data import training_folders, training_reports
from regdesk.storage import journal, models, provenance, schema, selection, shelves
from regdesk.storage.adoption import STARTER, Adoption, back_from
from regdesk.storage.shelves import Shelf
from regdesk.storage.workspace import Workspace

__all__ = [
    "ActivationStatus",
    "ActivationSummary",
    "StoredModel",
    "activate",
    "activation_status",
    "active_model",
    "evaluation_report_of",
    "export_model",
    "export_provenance",
    "find",
    "finish_activation",
    "load_model",
    "patient_provenance",
    "provenance_counts",
    "provenance_page",
    "remove",
    "roll_back",
    "store_model",
    "stored_models",
    "training_folders",
    "training_reports",
]  # fmt: skip


@dataclass(frozen=True)
class StoredModel:
    version: str
    tasks: Sequence[Task]
    training: Mapping[str, Any]
    active: bool
    at: datetime | None = None  # None for the bundled starter.
    user: str = ""

    @property
    def starter(self) -> bool:
        return self.at is None

    @property
    def needs_consent(self) -> bool:
        """Whether `export_model` refuses it unless the user has agreed."""
        return sharing.needs_consent(self.training)

    @property
    def sharing_notice(self) -> str:
        """What to tell the user before it is exported."""
        return (
            "The starter has learned nothing from your reports."
            if self.starter
            else sharing.sharing_notice(self.training)
        )


@dataclass(frozen=True)
class ActivationStatus:
    active: str
    earlier: str  # What `roll_back` returns to; empty if nothing.
    outdated: int  # Reports that another model coded. Activating the active model recodes them.
    unfinished: str  # The model whose activation was stopped, for `finish_activation`; empty if none.
    remaining: int  # Reports that it has yet to read.

    def in_words(self) -> str:
        """Empty when nothing is outdated or unfinished."""
        if self.unfinished:
            left = counted(self.remaining, "report")
            return f"The change to {self.unfinished} was stopped with {left} left to read. No answer has changed yet."
        outdated = f"Another model coded {counted(self.outdated, 'report')}. To recode them, activate {self.active}."
        return outdated if self.outdated else ""


def stored_models(workspace: Workspace) -> list[StoredModel]:
    """Newest first, and the starter last."""
    with workspace.reading() as db:
        active, found = Adoption.load(db).active or starter_model().version, models.listed(db)

    def kept(manifest: Manifest, at: datetime | None = None, user: str = "") -> StoredModel:
        tasks = [spec.task for spec in manifest.tasks]
        return StoredModel(manifest.version, tasks, manifest.training, manifest.version == active, at, user)

    return [*(kept(manifest, row.at, row.user) for row, manifest in found), kept(starter_model().manifest)]


def find(workspace: Workspace, typed: str) -> StoredModel:
    """By its version or the start of that, in any letter case. "starter" is always the bundled one."""
    kept, wanted = stored_models(workspace), typed.strip().casefold()
    exact = [each for each in kept if wanted == each.version.casefold() or (wanted == "starter" and each.starter)]
    found = exact[:1] or [each for each in kept if wanted and each.version.casefold().startswith(wanted)]
    if len(found) != 1:
        raise UserError(ModelProblem.WHICH_MODEL(versions=tuple(each.version for each in kept)))
    return found[0]


def activation_status(workspace: Workspace) -> ActivationStatus:
    with workspace.reading() as db:
        adoption, starter = Adoption.load(db), starter_model().version
        active = adoption.active or starter
        # An upgrade may have replaced the starter that was on its way in.
        coming = adoption.coming if not adoption.coming or models.key_of(db, adoption.coming) else starter
        return ActivationStatus(
            active,
            earlier=(adoption.history[-1].active or starter) if adoption.history else "",
            outdated=selection.count(db, shelves.coded_by_another(db, active)),
            unfinished=coming,
            remaining=len(shelves.unread(db, coming)) if coming else 0,
        )


def active_model(workspace: Workspace) -> Model:
    with workspace.reading() as db:
        return _model(db, Adoption.load(db).active)


def load_model(workspace: Workspace, version: str) -> Model:
    with workspace.reading() as db:
        return _model(db, version)


def store_model(workspace: Workspace, folder: Path, findings: EvaluationReport | None = None) -> StoredModel:
    """Stores a model from a folder or a shared file, without activating it."""
    files = read_model(folder)
    model = Model(files, try_out=True)
    if model.version != starter_model().version:
        with workspace.writing() as db:
            key = models.key_of(db, model.version) or models.add(db, model.manifest, files)
            if findings:
                told = {"summary": list(findings.summary), "exhibits": tables_to_json(findings.result_tables)}
                db.execute(update(schema.models).where(schema.models.c.key == key).values(findings=told))
                codes = problems_first(findings.provenance.codes)
                provenance.replace(db, key, replace(findings.provenance, codes=codes))
            journal.record(db, "model taught" if findings else "model added", model=model.version)
    return find(workspace, model.version)


def evaluation_report_of(workspace: Workspace, which: str) -> EvaluationReport:
    """Without the provenance, which is read a page at a time."""
    with workspace.reading() as db:
        told = db.scalar(select(schema.models.c.findings).where(schema.models.c.version == which))
    return EvaluationReport(told["summary"], tables_from_json(told["exhibits"])) if told else EvaluationReport([], [])


def activate(workspace: Workspace, which: str, progress: Progress) -> ActivationSummary:
    """Until it has finished, the model that was active stays so, with all of its answers."""
    return _change_to(workspace, find(workspace, which).version, False, progress)


def roll_back(workspace: Workspace, progress: Progress) -> ActivationSummary:
    with workspace.reading() as db:
        history = Adoption.load(db).history
    if not history:
        raise UserError(ModelProblem.NO_EARLIER_MODEL())
    return _change_to(workspace, history[-1].active, True, progress)


def finish_activation(workspace: Workspace, progress: Progress) -> ActivationSummary:
    with workspace.reading() as db:
        going_back = Adoption.load(db).going_back
    return (
        roll_back(workspace, progress)
        if going_back
        else activate(workspace, activation_status(workspace).unfinished, progress)
    )


def remove(workspace: Workspace, which: str) -> None:
    kept = find(workspace, which)
    if kept.starter:
        raise UserError(ModelProblem.STARTER_STAYS())
    if kept.active:
        raise UserError(ModelProblem.MODEL_IS_ACTIVE())
    with workspace.writing() as db:
        adoption = Adoption.load(db)
        history = [each for each in adoption.history if each.active != kept.version]
        if history[-1:] != adoption.history[-1:]:
            shelves.clear(db, Shelf.EARLIER)
            history = back_from(adoption.active, history)
        if adoption.coming == kept.version:
            shelves.clear(db, Shelf.NEXT)
            adoption = replace(adoption, coming="", going_back=False)
        replace(adoption, history=history).save(db)
        models.remove(db, kept.version)
        journal.record(db, "model removed", model=kept.version)


def export_model(workspace: Workspace, which: str, path: Path, agreed: bool = False) -> Path:
    """Gives the file written, whose name ends in inference.package.MODEL_SUFFIX."""
    kept = find(workspace, which)
    with workspace.reading() as db:
        files = read_model(STARTER_MODEL) if kept.starter else models.files_of(db, kept.version)
    written = sharing.share(files, path, agreed)
    with workspace.writing() as db:
        journal.record(db, "model exported", "With its vocabulary, as agreed" * kept.needs_consent, model=kept.version)
    return written


def _change_to(workspace: Workspace, version: str, going_back: bool, progress: Progress) -> ActivationSummary:
    with workspace.reading() as db:
        model, outgoing = _model(db, version), _model(db, Adoption.load(db).active)
    return recode(workspace, model, outgoing, going_back, progress)


def _model(db: Connection, version: str) -> Model:
    return starter_model() if version in (STARTER, starter_model().version) else Model(models.files_of(db, version))
