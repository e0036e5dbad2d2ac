"""The commands that work on a workspace. Each imports what it needs itself, so that the others start quickly."""

import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from regdesk.cli import common
from regdesk.cli.intake_options import with_layout_options
from regdesk.cli.wording import READMIT, UsageProblem
from regdesk.domain.errors import UserError
from regdesk.domain.filter import Filter
from regdesk.domain.result import Status
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.intake.account import ReadAccount
from regdesk.intake.column_names import squeeze
from regdesk.intake.options import LayoutOptions
from regdesk.paths import restored_copy
from regdesk.storage.keys import Credentials
from regdesk.storage.location import default_folder, holds_workspace

if TYPE_CHECKING:
    from regdesk.storage.workspace import Workspace

Folder = Annotated[
    Path | None, typer.Option("--workspace", "-w", metavar="FOLDER", help="By default, the one in your data folder.")
]
_PARTLY_DONE = 3  # The exit code when a file was not imported, or some rows of a spreadsheet were not applied.
_Readmit = Annotated[bool, typer.Option("--readmit-erased", help="Bring back reports and patients that were erased.")]
_FILTERS = "Only some reports"
_Day = Annotated[
    datetime | None,
    typer.Option(
        formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="A collection date, itself included.", rich_help_panel=_FILTERS
    ),
]


def _only(help_text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(help=help_text, rich_help_panel=_FILTERS, show_default=False)
    return option


def open_workspace(folder: Path | None, create: bool = False) -> "Workspace":
    from regdesk.storage.workspace import Workspace

    if not folder and (folder := restored_copy()):  # Else a nightly job would fill, and back up, the one left behind.
        print(f"Using {folder}, the restored copy that the window opens.", file=sys.stderr)
    folder, credentials = folder or default_folder(), Credentials.from_environment()
    if create and not holds_workspace(folder):
        workspace = Workspace.create(folder, credentials.passphrase)
        print(f'Created the workspace. Print its recovery key now, with: regdesk recovery-key -w "{folder}"')
        return workspace
    return Workspace.open(folder, credentials)


@with_layout_options
def import_(
    files: common.Files,
    workspace: Folder = None,
    model: common.ModelFolder = None,
    rejects: common.RejectsFile = None,
    readmit_erased: _Readmit = False,
    *,
    choices: LayoutOptions,
) -> None:
    """Store and code reports in a workspace, which is created if it is new."""
    from concurrent.futures import ThreadPoolExecutor

    from regdesk.inference.model import Model, starter_model
    from regdesk.services.models.library import active_model
    from regdesk.services.patients.merging import count_doubts
    from regdesk.services.pipeline.importing import import_reports

    account, waiting = ReadAccount(), 0
    with common.open_reports(files, choices, account, None, rejects, unattended=True) as sources:
        chosen = Model(model) if model else None
        with ThreadPoolExecutor(1) as meanwhile:  # Checking a passphrase is slow, and leaves the other cores free.
            meanwhile.submit(starter_model)
            opened = open_workspace(workspace, create=True)
        with opened, common.progress_bar() as progress:
            if sources:  # An empty inbox leaves no record.
                model_in_use = chosen or active_model(opened)
                waiting = import_reports(opened, sources, model_in_use, account, progress, True, readmit_erased).waiting
            doubts = count_doubts(opened)
    common.print_account(sources, account, rejects)
    print(f"For review: {waiting:,}.")
    if doubts:
        print(f"Possible duplicates and ids that two patients have, to check under Patients: {doubts:,}.")
    if account.files_all_rejected or any(each.is_of_a_file for each in account.rejects):
        raise typer.Exit(_PARTLY_DONE)


def export(
    output: common.Output,
    workspace: Folder = None,
    by_patient: common.ByPatient = False,
    with_text: common.WithText = False,
    keep_columns: common.KeepColumns = False,
    with_names: common.WithNames = False,
    queue: Annotated[bool, typer.Option("--queue", help="The review queue instead, with drop-downs.")] = False,
    late_metastasis: Annotated[
        int | None, typer.Option(metavar="DAYS", min=0, help="The late metastasis list instead; usually 120.")
    ] = None,
    patients_to_check: Annotated[
        bool, typer.Option("--patients-to-check", help="Possible duplicates and conflicts instead, with names.")
    ] = False,
    log: Annotated[bool, typer.Option("--log", help="The log instead.")] = False,
    changed: Annotated[
        bool, typer.Option("--changed", help="What changed since the last such export.", rich_help_panel=_FILTERS)
    ] = False,
    search: Annotated[str, _only("Words of the text, an id or a name.")] = "",
    group: Annotated[str, _only("A tumor group, such as BR.")] = "",
    metastasis: Annotated[str, _only("positive or negative.")] = "",
    code: Annotated[list[str] | None, _only("Any task's answer, as TASK=CODE. It may be given more than once.")] = None,
    status: Annotated[Status | None, _only("Where the answers stand.")] = None,
    lab: Annotated[str, _only("A lab, as its reports name it.")] = "",
    since: _Day = None,
    until: _Day = None,
) -> None:
    """Write a workspace's results to a spreadsheet."""
    from regdesk.export.tables import further_sheets
    from regdesk.services import exports
    from regdesk.services.pipeline.export_options import ExportOptions
    from regdesk.services.review.browsing import overview
    from regdesk.services.review.spreadsheet import export_queue

    typed = {name: each for name, each in ((TUMOR_GROUP.name, group), (METASTASIS.name, metastasis)) if each}
    typed |= dict(each.partition("=")[::2] for each in code or ())
    first, last = (f"{day:%Y-%m-%d}" if day else "" for day in (since, until))
    chosen = Filter(search, typed, status, lab, first, last, changed_only=changed)
    whole_list = log or patients_to_check or late_metastasis is not None
    if sum((by_patient, queue, log, patients_to_check, late_metastasis is not None)) > 1 or (
        whole_list and chosen != Filter()
    ):
        raise UserError(UsageProblem.EXPORT_KINDS_CLASH())
    if (queue or changed) and output.exists():  # It may hold answers, or changes, that exist nowhere else.
        raise UserError(UsageProblem.EXPORT_EXISTS(file=output.name))
    with open_workspace(workspace) as opened, common.progress_bar() as progress:
        if typed or lab:
            known = overview(opened)
            codes = dict(_code(known.tasks, *each) for each in typed.items())
            chosen = replace(chosen, lab=lab and _lab(known.labs, lab), codes=codes)
        if log:
            rows = exports.export_log(opened, output)
        elif late_metastasis is not None:
            rows = exports.export_late_metastasis(opened, output, late_metastasis)
        elif patients_to_check:
            rows = exports.export_patient_doubts(opened, output)
        elif queue:
            rows = export_queue(opened, output, chosen, progress)
        else:
            wanted = ExportOptions(by_patient, with_text, keep_columns, with_names)
            rows = exports.export_results(opened, output, chosen, wanted, progress)
    print(f"Rows: {rows:,}. Saved in {output}.{further_sheets(output, rows)}")
    if changed and not queue and (withdrawn := exports.withdrawn_path(output)).exists():
        print(f"Some reports that were exported before no longer stand. They are listed in {withdrawn}.")


def _code(tasks: list[Task], name: str, typed: str) -> tuple[str, str]:
    task = next((task for task in tasks if squeeze(task.name) == squeeze(name)), None)
    if not task:
        raise UserError(UsageProblem.UNKNOWN_TASK_FILTER(tasks=tuple(task.name for task in tasks)))
    if code := task.code_for(typed):
        return task.name, code
    raise UserError(UsageProblem.UNKNOWN_CODE_FILTER(task=task.title, codes=task.listing))


def _lab(labs: list[str], typed: str) -> str:
    """A lab that has sent nothing yet is no error, since a nightly job may name it."""
    alike = [lab for lab in labs if lab.casefold() == typed.casefold()]
    if not alike:
        print(f'No report is from "{typed}". The window lists the labs under Reports.', file=sys.stderr)
    return typed if typed in alike or not alike else alike[0]


def import_decisions(file: Annotated[Path, typer.Argument(metavar="FILE")], workspace: Folder = None) -> None:
    """Take in a review queue that was filled in elsewhere."""
    from regdesk.services.review import spreadsheet

    with open_workspace(workspace) as opened, common.progress_bar() as progress:
        returned = spreadsheet.import_decisions(opened, file, progress)
    print(returned.summary())
    for conflict in returned.conflicts:
        print(f"Row {conflict.row}: {conflict.problem}", file=sys.stderr)
    if returned.conflicts:
        raise typer.Exit(_PARTLY_DONE)


def backup(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="A new file, or an existing folder.")],
    workspace: Folder = None,
) -> None:
    """Save a checked, encrypted copy of a workspace."""
    from regdesk.storage.backup import backup_name

    path = output / backup_name() if output.is_dir() else output
    with open_workspace(workspace) as opened, common.progress_bar() as progress:
        opened.back_up(path, progress)
    print(f"Saved and checked {path}.")
    if not path.suffix:  # If it was meant as a folder, the job would fail on every later night.
        print("That is a file, as no folder has its name. For a backup each night, give a folder that exists.")


def restore(
    file: Annotated[Path, typer.Argument(metavar="BACKUP")], workspace: Folder = None, readmit_erased: _Readmit = False
) -> None:
    """Make a new workspace from a backup. On another PC, set REGDESK_RECOVERY_KEY first."""
    from regdesk.services.patients import erasure
    from regdesk.storage.workspace import Workspace

    folder = workspace or default_folder()
    with (
        common.progress_bar() as progress,
        Workspace.restore(file, folder, Credentials.from_environment(), progress) as restored,
    ):
        erased = erasure.erased_since_backup(restored)
        if erased and readmit_erased:
            erasure.readmit(restored, erased.values())
        elif erased:
            erasure.erase_again(restored, erased, progress)
    print(f"Checked the backup and restored it to {folder}.")
    if erased:
        outcome = "They are back." if readmit_erased else f"They were erased from the restored copy too. {READMIT}"
        print(f"Reports in it that were erased after it was made: {len(erased):,}. {outcome}")


def recovery_key(workspace: Folder = None) -> None:
    """Show the key that opens a workspace and its backups on any PC. Print it, and lock it away."""
    with open_workspace(workspace) as opened:
        print(opened.reveal_recovery_key())
