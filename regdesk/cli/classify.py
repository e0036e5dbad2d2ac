"""regdesk classify"""

from regdesk.cli import common
from regdesk.cli.intake_options import with_layout_options
from regdesk.intake.account import ReadAccount
from regdesk.intake.options import LayoutOptions
from regdesk.paths import STARTER_MODEL


@with_layout_options
def classify(
    files: common.Files,
    output: common.Output,
    model: common.ModelFolder = None,
    by_patient: common.ByPatient = False,
    with_text: common.WithText = False,
    keep_columns: common.KeepColumns = False,
    with_names: common.WithNames = False,
    rejects: common.RejectsFile = None,
    *,
    choices: LayoutOptions,
) -> None:
    """Code reports into a spreadsheet. Needs no workspace."""
    from regdesk.export.tables import further_sheets
    from regdesk.inference.model import Model
    from regdesk.services.pipeline.classify import classify_to_file
    from regdesk.services.pipeline.export_options import ExportOptions

    account = ReadAccount()
    wanted = ExportOptions(by_patient, with_text, keep_columns, with_names)
    with common.open_reports(files, choices, account, output, rejects) as sources, common.progress_bar() as progress:
        counts = classify_to_file(sources, Model(model or STARTER_MODEL), account, output, wanted, progress)
    common.print_account(sources, account, rejects)
    coded = f"{counts.total - counts.waiting:,} auto-coded, {counts.waiting:,} for review"
    unit = "Patients" if by_patient else "Reports"
    print(f"{unit}: {coded}. Saved in {output}.{further_sheets(output, counts.total)}")
