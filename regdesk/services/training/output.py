"""The output folder of a training run that has no workspace: the model, its evaluation and its provenance."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.evaluation.result_table import EvaluationReport
from regdesk.export.evaluation_report import write_evaluation_report
from regdesk.export.provenance import provenance_tables
from regdesk.export.tables import write_tables
from regdesk.inference.manifest import MANIFEST_FILE
from regdesk.storage.location import folder_errors

PROVENANCE_FILE, FINDINGS_FILE = "provenance.csv", "findings.xlsx"


@contextmanager
def model_folder(output: Path) -> Iterator[Path]:
    """Gives a private folder to train in, whose files are copied to `output` only if the block succeeds.

    The manifest is copied last, so that a half-copied folder is never taken for a model.
    """
    _check_unused(output)
    private = output.resolve().with_name(f".{output.resolve().name}.training")
    folder = private / "model"
    with folder_errors(output):
        shutil.rmtree(folder, ignore_errors=True)
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir()
    try:
        yield folder
        with folder_errors(output):
            _check_unused(output)
            output.mkdir(exist_ok=True)
            for path in sorted(folder.iterdir(), key=lambda path: path.name == MANIFEST_FILE):
                shutil.copyfile(path, output / path.name)  # A moved file would keep the private folder's rights.
        shutil.rmtree(private)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if private.is_dir() and not any(private.iterdir()):  # Else it holds a checkpoint to resume from.
            private.rmdir()


def save_evaluation_report(folder: Path, report: EvaluationReport) -> None:
    """Writes FINDINGS_FILE in `folder`, and PROVENANCE_FILE if the run scored reports against patients' codes."""
    codes_table, reports_table = provenance_tables(report.provenance)
    if report.provenance.reports:
        write_tables(folder / PROVENANCE_FILE, [reports_table])
    appendices = [codes_table] if report.provenance.codes else []
    write_evaluation_report(folder / FINDINGS_FILE, report.summary, report.result_tables, appendices)


def _check_unused(output: Path) -> None:
    """Raises UserError unless `output` is new or empty. A model cannot be made again once its reports are gone."""
    if output.is_file() or (output.is_dir() and any(output.iterdir())):
        raise UserError(TrainingProblem.OUTPUT_EXISTS(output=output))
