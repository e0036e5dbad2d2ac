"""regdesk imports: lists a workspace's imports, undoes one, or corrects its dates."""

from typing import Annotated

import typer

from regdesk.cli import common
from regdesk.cli.workspace import Folder, open_workspace
from regdesk.domain.dates import DateOrder
from regdesk.domain.wording import counted

app = typer.Typer(help="List a workspace's imports, undo one, or correct its dates.", no_args_is_help=True)
_Number = Annotated[int, typer.Argument(metavar="NUMBER", min=1, max=2**31, help='As "regdesk imports list" gives it.')]


@app.command("list")
def list_(workspace: Folder = None) -> None:
    """Show the latest imports, each with its number."""
    from regdesk.services.pipeline.importing import import_history

    with open_workspace(workspace) as opened:
        history = import_history(opened)
    for each in history:
        counts = f"{each.new:,} new, {each.duplicate:,} duplicate, {each.amended:,} amended, {each.rejected:,} rejected"
        print(
            f"{each.key}  {each.at:%Y-%m-%d %H:%M}  {each.user}  {each.state}  {counted(each.files, 'file')}: {counts}"
        )
    if not history:
        print("Nothing has been imported.")


@app.command()
def undo(number: _Number, workspace: Folder = None, yes: common.Yes = False) -> None:
    """Take an import back whole. It first lists the decisions and notes that would go with it."""
    from regdesk.services.imports.undoing import plan_undo, undo_import
    from regdesk.services.models.library import active_model

    with open_workspace(workspace) as opened:
        plan = plan_undo(opened, number)
        print(plan.summary())
        for each in plan.lost:
            what = f"{each.task} decided as {each.content}" if each.task else "a note"
            report = f"Report entry {each.report.key} {each.report.report.accession}".rstrip()
            print(f"  {report}: {what}, by {each.user} on {each.at:%Y-%m-%d}")
        common.require_yes(yes)
        with common.progress_bar() as progress:
            undo_import(opened, plan, active_model(opened), progress)
    print(f"Import {number} is undone.")


@app.command()
def correct_dates(
    number: _Number,
    date_order: Annotated[DateOrder, typer.Option(help="The right order.", show_default=False)],
    workspace: Folder = None,
) -> None:
    """Read an import's dates again, after a wrong answer on whether the day or the month comes first."""
    from regdesk.services.imports import dates

    with open_workspace(workspace) as opened:
        changed = dates.correct_dates(opened, number, date_order)
    print(f"Reports whose dates changed: {changed:,}.")
