"""Checks a workspace's model against labelled files or reviewers' decisions, beside the active one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from regdesk.domain.cohort import Cohort
from regdesk.domain.errors import UserError
from regdesk.domain.progress import Progress
from regdesk.domain.study import Findings
from regdesk.domain.tally import Tally
from regdesk.domain.wording import without_options
from regdesk.export.exhibits import write_findings
from regdesk.export.tables import Table
from regdesk.intake.source import Source
from regdesk.operations import evaluating, models
from regdesk.operations.cohorts import cohort_of
from regdesk.operations.comparing import with_language_model
from regdesk.operations.models import Kept
from regdesk.store import journal
from regdesk.store.workspace import Workspace

_NAMES = ("This model", "Active model")
_HARD_CASES = "Reviewers see mostly the hard reports, so these figures are lower than for all of your reports."
_UNSEEN = "Only decisions made since {at:%Y-%m-%d %H:%M} count, since a model may have learned from earlier ones."


@dataclass(frozen=True)
class Checked:
    versions: Sequence[str]  # The model that was checked, then any that it was set beside.
    findings: Findings
    listings: Sequence[Table]  # For the workbook.


def check(
    workspace: Workspace,
    kept: Sequence[Kept],
    sources: Sequence[Source],
    tally: Tally,
    language_model: tuple[str, bool],
    progress: Progress,
) -> Checked:
    """With no `sources`, against the decisions. `language_model` is a name or "", and consent to its download."""
    if sources:
        cohorts = evaluating.read_cohorts(sources, tally, kept[0].tasks, (), None, progress)
    elif not (cohorts := list(_decided(workspace, kept, progress))):
        since = " since the model was added" * any(each.at for each in kept)
        raise UserError(f"No report has been decided{since}. Decide some under Review, or check against a file.")
    loaded = {_NAMES[each.active]: models.kept_model(workspace, each.version) for each in kept}
    checks = evaluating.check_models(loaded, cohorts, progress)
    if language_model[0]:
        try:
            checks = with_language_model(checks, *language_model, progress)
        except UserError as error:
            raise UserError(without_options(str(error))) from None
    found = evaluating.findings_of(checks)
    if sources:
        found = replace(found, summary=[tally.summary(), *found.summary])
    return Checked([each.version for each in kept], found, evaluating.listings(checks, tally))


def export_findings(workspace: Workspace, path: Path, findings: Findings, listings: Sequence[Table]) -> int:
    """Gives the number of rows in the exhibits that the file holds. It is logged, since listings name patients."""
    write_findings(path, findings.summary, findings.exhibits, listings)
    with workspace.writing() as db:
        journal.record(db, "exported", "A model's results")
    return sum(len(each.rows) for each in findings.exhibits[: 1 if path.suffix.lower() == ".csv" else None])


def _decided(workspace: Workspace, kept: Sequence[Kept], progress: Progress) -> Iterator[Cohort]:
    since = max((each.at for each in kept if each.at), default=None)
    notes = [_HARD_CASES, *([_UNSEEN.format(at=since)] if since else [])]
    for task in kept[0].tasks:
        stored = models.teaching_material(workspace, task.name, progress, since)
        if decided := [(report, code) for report, code, _ in stored if code]:
            reports, codes = zip(*decided, strict=True)
            yield replace(cohort_of(reports, task.name, [task], decisions=codes), notes=notes)
