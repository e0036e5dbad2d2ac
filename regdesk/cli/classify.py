"""regdesk classify"""

from regdesk.bundled import STARTER_MODEL
from regdesk.cli import common
from regdesk.cli import intake_options as layout
from regdesk.domain.tally import Tally


def classify(
    files: common.Files,
    output: common.Output,
    model: common.ModelFolder = None,
    by_patient: common.ByPatient = False,
    with_text: common.WithText = False,
    keep_columns: common.KeepColumns = False,
    rejects: common.RejectsFile = None,
    sheet: layout.SheetOption = None,
    id_column: layout.IdColumnOption = None,
    patient_column: layout.PatientColumnOption = None,
    date_column: layout.DateColumnOption = None,
    lab_column: layout.LabColumnOption = None,
    text_column: layout.TextColumnOption = None,
    line_column: layout.LineColumnOption = None,
    date_order: layout.DateOrderOption = None,
) -> None:
    """Code reports into a spreadsheet. Needs no workspace."""
    from regdesk.inference.model import Model
    from regdesk.operations import classify as operation

    choices = layout.choices_from_options(
        sheet, id_column, patient_column, date_column, lab_column, text_column, line_column, date_order
    )
    tally = Tally()
    wanted = operation.Wanted(by_patient, with_text, keep_columns)
    with common.open_reports(files, choices, tally, output, rejects) as sources, common.progress_bar() as progress:
        rows = operation.classify(sources, Model(model or STARTER_MODEL), tally, output, wanted, progress)
    common.account_for(sources, tally, rejects)
    waiting = sum(row.waiting for row in rows)
    unit = "Patients" if by_patient else "Reports"
    print(f"{unit}: {len(rows) - waiting:,} auto-coded, {waiting:,} for review. Saved in {output}.")
