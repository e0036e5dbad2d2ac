"""regdesk classify"""

from regdesk.bundled import STARTER_MODEL
from regdesk.cli import common
from regdesk.cli.intake_options import with_layout_options
from regdesk.domain.tally import Tally
from regdesk.intake.layout import Choices


@with_layout_options
def classify(
    files: common.Files,
    output: common.Output,
    model: common.ModelFolder = None,
    by_patient: common.ByPatient = False,
    with_text: common.WithText = False,
    keep_columns: common.KeepColumns = False,
    rejects: common.RejectsFile = None,
    *,
    choices: Choices,
) -> None:
    """Code reports into a spreadsheet. Needs no workspace."""
    from regdesk.export.tables import further_sheets
    from regdesk.inference.model import Model
    from regdesk.operations import classify as operation

    tally = Tally()
    wanted = operation.Wanted(by_patient, with_text, keep_columns)
    with common.open_reports(files, choices, tally, output, rejects) as sources, common.progress_bar() as progress:
        counts = operation.classify(sources, Model(model or STARTER_MODEL), tally, output, wanted, progress)
    common.account_for(sources, tally, rejects)
    coded = f"{counts.total - counts.waiting:,} auto-coded, {counts.waiting:,} for review"
    unit = "Patients" if by_patient else "Reports"
    print(f"{unit}: {coded}. Saved in {output}.{further_sheets(output, counts.total)}")
