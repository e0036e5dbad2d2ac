"""regdesk match and regdesk groups"""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from regdesk.cli import common
from regdesk.cli.intake_options import with_layout_options
from regdesk.domain.wording import counted
from regdesk.intake.account import ReadAccount
from regdesk.intake.options import LabelLayoutOptions, LayoutOptions


def _label_option(name: str, help_text: str) -> Any:
    return typer.Option(name, metavar="NAME", help=help_text, rich_help_panel="When the labels' layout is unclear")


Reports = Annotated[list[Path], typer.Option("--reports", metavar="FILE...", help="Files or folders of reports.")]
MoreReports = Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="FILE")]  # After the first.
Labels = Annotated[
    Path, typer.Option("--labels", metavar="FILE", help="Coded tumors: a table, a CanReg5 export or NAACCR XML.")
]
JoinOn = Annotated[
    str | None, typer.Option("--join-on", metavar="NAME", help="The labels' column or NAACCR item that the lab shares.")
]
Groups = Annotated[
    Path | None, typer.Option("--groups", metavar="TABLE", help="Your own table of ICD-O-3 codes and tumor groups.")
]
MatchFile = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="OUT", help="List what did and did not match: .xlsx or .csv.")
]
LabelsSheet = Annotated[str | None, _label_option("--labels-sheet", "The sheet that holds the tumors.")]
SiteColumn = Annotated[str | None, _label_option("--site-column", "The column of ICD-O-3 sites.")]
HistologyColumn = Annotated[str | None, _label_option("--histology-column", "The column of ICD-O-3 histologies.")]
BehaviorColumn = Annotated[str | None, _label_option("--behavior-column", "The column of behaviors, or none.")]
GroupColumn = Annotated[str | None, _label_option("--group-column", "The column of tumor groups, or none.")]


@with_layout_options
def match(
    reports: Reports,
    labels: Labels,
    more_reports: MoreReports = None,
    join_on: JoinOn = None,
    groups: Groups = None,
    output: MatchFile = None,
    labels_sheet: LabelsSheet = None,
    site_column: SiteColumn = None,
    histology_column: HistologyColumn = None,
    behavior_column: BehaviorColumn = None,
    group_column: GroupColumn = None,
    *,
    choices: LayoutOptions,
) -> None:
    """Join your registry's coded tumors to reports, and show what did not match."""
    from regdesk.export.tables import check_destination
    from regdesk.services.patients.registry_tumors import join_tumors, read_tumors, save_match
    from regdesk.services.pipeline.reading import latest_reports

    account = ReadAccount()
    with common.open_reports([*reports, *(more_reports or [])], choices, account, output, None) as sources:
        if output:
            check_destination(output, [labels, *filter(None, [groups])])
        columns = (site_column, histology_column, behavior_column, group_column)
        tumors = read_tumors(
            labels, LabelLayoutOptions(join_on, labels_sheet, *columns, choices.usual_date_order), groups
        )
        with common.progress_bar() as progress:
            latest = latest_reports(sources, account, progress, ids_only=True)
    joined = join_tumors(latest, tumors, join_on)
    if output:
        save_match(output, latest, tumors, joined, account.rejects)
    print(account.summary(), tumors.summary(), sep="\n")
    if by_group := Counter(tumor.group for tumor in tumors.tumors if tumor.group):
        print("Groups:", ", ".join(f"{group} {count:,}" for group, count in by_group.most_common()))
    print(joined.summary())
    print(f"Saved in {output}." if output else "Add -o match.xlsx to list what did not match and what was rejected.")


def groups(output: common.Output, groups: Groups = None) -> None:
    """Save the table that maps ICD-O-3 codes to tumor groups, to edit it."""
    from regdesk.export.tables import check_destination
    from regdesk.services.patients.registry_tumors import save_grouping

    check_destination(output, filter(None, [groups]))
    rules = save_grouping(output, groups)
    print(
        f"Saved {counted(rules, 'rule')} in {output}. The first row that fits a tumor wins. Load edits with --groups."
    )
