"""A workspace's models: storing, activating, rolling back and sharing them. A model is named by its version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from regdesk.domain.activation import STARTER, trimmed_history
from regdesk.domain.errors import UserError
from regdesk.domain.messages import ModelProblem
from regdesk.domain.progress import Progress
from regdesk.domain.task import Task
from regdesk.domain.wording import counted
from regdesk.evaluation.result_table import EvaluationReport, tables_from_json, tables_to_json
from regdesk.export.provenance import problems_first
from regdesk.inference.manifest import MANIFEST_FILE, Manifest
from regdesk.inference.model import Model, starter_model
from regdesk.inference.package import read_model
from regdesk.paths import STARTER_MODEL
from regdesk.services.models import sharing
from regdesk.services.models.activation import ActivationSummary
from regdesk.services.models.recoding import recode
from regdesk.storage.repositories import Repositories
from regdesk.storage.repositories.answers.staged import Stage
from regdesk.storage.workspace import Workspace


@dataclass(frozen=True)
class StoredModel:
    version: str
    tasks: Sequence[Task]
    training: Mapping[str, Any]  # The manifest's record of how it was trained.
    active: bool
    at: datetime | None = None  # When it was stored. None for the bundled starter.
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
    with workspace.reading() as store:
        active, records = store.settings.activation().active or starter_model().version, store.models.all()

    def describe(manifest: Manifest, at: datetime | None = None, user: str = "") -> StoredModel:
        tasks = [spec.task for spec in manifest.tasks]
        return StoredModel(manifest.version, tasks, manifest.training, manifest.version == active, at, user)

    stored = [describe(Manifest.parse(each.manifest), each.at, each.user) for each in records]
    return [*stored, describe(starter_model().manifest)]


def find(workspace: Workspace, name: str) -> StoredModel:
    """By its version or the start of that, in any letter case. "starter" is always the bundled one."""
    models, wanted = stored_models(workspace), name.strip().casefold()
    exact = [each for each in models if wanted == each.version.casefold() or (wanted == "starter" and each.starter)]
    found = exact[:1] or [each for each in models if wanted and each.version.casefold().startswith(wanted)]
    if len(found) != 1:
        raise UserError(ModelProblem.WHICH_MODEL(versions=tuple(each.version for each in models)))
    return found[0]


def activation_status(workspace: Workspace) -> ActivationStatus:
    with workspace.reading() as store:
        state, starter = store.settings.activation(), starter_model().version
        active = state.active or starter
        # An upgrade may have replaced the starter that was being activated.
        incoming = state.incoming if not state.incoming or store.models.manifest(state.incoming) else starter
        return ActivationStatus(
            active,
            earlier=(state.history[-1].active or starter) if state.history else "",
            outdated=store.answers.count_coded_by_other(active),
            unfinished=incoming,
            remaining=len(store.staged_answers.not_ready(incoming)) if incoming else 0,
        )


def active_model(workspace: Workspace) -> Model:
    with workspace.reading() as store:
        return _load(store, store.settings.activation().active)


def load_model(workspace: Workspace, version: str) -> Model:
    with workspace.reading() as store:
        return _load(store, version)


def model_files(store: Repositories, version: str) -> dict[str, bytes]:
    """A stored model's files, by name."""
    if not (content := store.models.manifest(version)):
        raise UserError(ModelProblem.MODEL_GONE())
    manifest = Manifest.parse(content)
    return {MANIFEST_FILE: content} | {name: store.models.file(manifest.hashes[name]) for name in manifest.files}


def store_model(workspace: Workspace, folder: Path, evaluation: EvaluationReport | None = None) -> StoredModel:
    """Stores a model from a folder or a shared file, without activating it. One trained here has an `evaluation`."""
    files = read_model(folder)
    model = Model(files, try_out=True)
    version, manifest = model.version, model.manifest
    if version != starter_model().version:
        with workspace.writing() as store:
            if not store.models.manifest(version):
                by_hash = {manifest.hashes[name]: files[name] for name in manifest.files}
                store.models.add(version, files[MANIFEST_FILE], by_hash)
            if evaluation:
                provenance = evaluation.provenance
                store.models.set_evaluation(version, list(evaluation.summary), tables_to_json(evaluation.result_tables))
                store.provenance.replace(version, problems_first(provenance.codes), provenance.reports)
            store.log.record("model taught" if evaluation else "model added", model=version)
    return find(workspace, version)


def evaluation_report_of(workspace: Workspace, version: str) -> EvaluationReport:
    """From the model's training, without the provenance, which is read a page at a time. It may be empty."""
    with workspace.reading() as store:
        stored = store.models.evaluation(version)
    return EvaluationReport(stored[0], tables_from_json(stored[1])) if stored else EvaluationReport([], [])


def activate(workspace: Workspace, name: str, progress: Progress) -> ActivationSummary:
    """Recodes every report with this model. Until that has finished, the active one stays, with all of its answers."""
    return _change_to(workspace, find(workspace, name).version, False, progress)


def roll_back(workspace: Workspace, progress: Progress) -> ActivationSummary:
    """Returns to the model that was active before, and to its answers."""
    with workspace.reading() as store:
        history = store.settings.activation().history
    if not history:
        raise UserError(ModelProblem.NO_EARLIER_MODEL())
    return _change_to(workspace, history[-1].active, True, progress)


def finish_activation(workspace: Workspace, progress: Progress) -> ActivationSummary:
    """Resumes an activation or a roll-back that was stopped."""
    with workspace.reading() as store:
        rolling_back = store.settings.activation().rolling_back
    if rolling_back:
        return roll_back(workspace, progress)
    return activate(workspace, activation_status(workspace).unfinished, progress)


def remove(workspace: Workspace, name: str) -> None:
    model = find(workspace, name)
    if model.starter:
        raise UserError(ModelProblem.STARTER_STAYS())
    with workspace.writing() as store:
        state = store.settings.activation()
        if state.active == model.version:
            raise UserError(ModelProblem.MODEL_IS_ACTIVE())
        history = [each for each in state.history if each.active != model.version]
        if history[-1:] != state.history[-1:]:
            store.staged_answers.clear(Stage.EARLIER)
            history = trimmed_history(state.active, history)
        if state.incoming == model.version:
            store.staged_answers.clear(Stage.NEXT)
            state = replace(state, incoming="", rolling_back=False)
        store.settings.set_activation(replace(state, history=history))
        others = [Manifest.parse(each.manifest) for each in store.models.all() if each.version != model.version]
        store.models.remove(model.version, {other.hashes[file] for other in others for file in other.files})
        store.log.record("model removed", model=model.version)


def export_model(workspace: Workspace, name: str, path: Path, agreed: bool = False) -> Path:
    """Saves a model as one file, and returns that file's path, which ends in MODEL_SUFFIX."""
    model = find(workspace, name)
    with workspace.reading() as store:
        files = read_model(STARTER_MODEL) if model.starter else model_files(store, model.version)
    written = sharing.share(files, path, agreed)
    with workspace.writing() as store:
        store.log.record("model exported", "With its vocabulary, as agreed" * model.needs_consent, model=model.version)
    return written


def _change_to(workspace: Workspace, version: str, rolling_back: bool, progress: Progress) -> ActivationSummary:
    with workspace.reading() as store:
        model, outgoing = _load(store, version), _load(store, store.settings.activation().active)
    return recode(workspace, model, outgoing, rolling_back, progress)


def _load(store: Repositories, version: str) -> Model:
    return starter_model() if version in (STARTER, starter_model().version) else Model(model_files(store, version))
