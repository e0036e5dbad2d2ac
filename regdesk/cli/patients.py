"""regdesk patients, which settles who is who, and regdesk erase."""

from functools import partial
from typing import Annotated

import typer

from regdesk.cli import common
from regdesk.cli.wording import UsageProblem
from regdesk.cli.workspace import Folder, open_workspace
from regdesk.domain.errors import UserError
from regdesk.domain.wording import counted

app = typer.Typer(
    help="Find, merge and split patients. Each change is logged, and can be undone.", no_args_is_help=True
)
_LARGEST = 2**31
_Number = Annotated[
    int, typer.Argument(metavar="NUMBER", min=1, max=_LARGEST, help="A patient's number in the workspace.")
]


@app.command()
def find(
    words: Annotated[str, typer.Argument(help="An id, a name or a birth date.")], workspace: Folder = None
) -> None:
    """Show the patients who match, with their numbers and the entries of their reports."""
    from regdesk.services.patients.lists import PatientFilter, patient_page

    with open_workspace(workspace) as opened:
        page = patient_page(opened, PatientFilter(search=words), None)
    for patient in page.rows:
        record = patient.record
        details = (record.name, record.born, record.sex, ", ".join(record.ids), ", ".join(record.labs))
        print(f"Patient {record.key}: {'; '.join(filter(None, details))}")
        for result in patient.results:
            print(f"  Report entry {result.key}: {result.report.accession} {result.report.collected}".rstrip())
    print(f"Found {counted(len(page.rows), 'patient')}{', and there may be more' * (page.after is not None)}.")


@app.command()
def merge(first: _Number, second: _Number, workspace: Folder = None) -> None:
    """Make two patients one."""
    from regdesk.services.patients import merging

    with open_workspace(workspace) as opened:
        _say_done(f"Merged as patient {min(first, second)}", merging.merge(opened, first, second))


@app.command()
def keep_apart(first: _Number, second: _Number, workspace: Folder = None) -> None:
    """Say that two patients are two people, so that they are not offered again."""
    from regdesk.services.patients import merging

    with open_workspace(workspace) as opened:
        _say_done("Kept apart", merging.keep_apart(opened, first, second))


@app.command()
def split(
    reports: Annotated[list[int], typer.Argument(metavar="REPORT_ENTRY...", min=1, max=_LARGEST)],
    workspace: Folder = None,
) -> None:
    """Give some of one patient's reports to a new patient."""
    from regdesk.services.patients import merging

    with open_workspace(workspace) as opened:
        _say_done("Split", merging.split(opened, reports))


@app.command()
def undo(
    entry: Annotated[
        int | None, typer.Argument(min=1, max=_LARGEST, help="Its log entry. By default, the latest.")
    ] = None,
    workspace: Folder = None,
) -> None:
    """Take back a merge, a split, or a decision to keep two patients apart."""
    from regdesk.services.patients import merging

    with open_workspace(workspace) as opened:
        print(f"Undone: they are no longer {merging.undo(opened, entry)}.")


def erase(
    patient: Annotated[str | None, typer.Option(metavar="ID", help="The patient with this id.")] = None,
    patient_number: Annotated[
        int | None, typer.Option(min=1, max=_LARGEST, help="The patient with this number.")
    ] = None,
    report_entry: Annotated[int | None, typer.Option(min=1, max=_LARGEST, help="One report, by its entry.")] = None,
    workspace: Folder = None,
    yes: common.Yes = False,
) -> None:
    """Erase a patient or one report for good."""
    from regdesk.services.patients import erasure
    from regdesk.services.patients.lists import count_reports_of, find_patients

    if sum(each is not None for each in (patient, patient_number, report_entry)) != 1:
        raise UserError(UsageProblem.ONE_THING_TO_ERASE())
    with open_workspace(workspace) as opened:
        numbers = tuple(record.key for record in find_patients(opened, patient)) if patient else (patient_number,)
        if len(numbers) > 1:
            raise UserError(UsageProblem.ID_OF_SEVERAL(numbers=numbers))
        if report_entry:
            what, work = "one report", partial(erasure.erase_report, opened, report_entry)
        elif numbers and (number := numbers[0]):
            what = f"the patient and {counted(count_reports_of(opened, number), 'report')}"
            work = partial(erasure.erase_patient, opened, number)
        else:
            what = "that id from the models' provenance, since no report has it"
            work = partial(erasure.erase_from_models, opened, patient or "")
        print(f"This erases {what}. It cannot be undone.")
        common.require_yes(yes)
        with common.progress_bar() as progress:
            erased = work(progress)
    print(f"Erased {counted(erased.reports, 'report')}.", *erased.remaining_copies(), sep="\n")


def _say_done(what: str, entry: int) -> None:
    print(f"{what}. To take that back: regdesk patients undo {entry}")
