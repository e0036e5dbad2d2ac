"""The Python interface: a DataFrame or files of reports in, a DataFrame of results out."""

import io
import os
import re
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from regdesk.domain.dates import DateOrder
from regdesk.domain.errors import ModelError, UserError
from regdesk.domain.messages import Advice, ExportProblem, FileProblem
from regdesk.domain.progress import silent
from regdesk.export.rows import Columns
from regdesk.export.tables import Cell
from regdesk.inference.model import Model, starter_model
from regdesk.intake.account import ReadAccount
from regdesk.intake.failures import FileError, LayoutError, UnreadableFileError
from regdesk.intake.opening import find_files
from regdesk.intake.options import ARGUMENT_NAMES, LayoutOptions, Role, Setting, layout_options
from regdesk.intake.rows.frame_source import FrameSource, header_text
from regdesk.intake.source import Source
from regdesk.services.pipeline.classify import classify_reports
from regdesk.services.pipeline.export_options import ExportOptions
from regdesk.services.pipeline.reading import open_sources

__all__ = [
    "LayoutError",
    "MergedRowsWarning",
    "ModelError",
    "RejectedRowsWarning",
    "UnreadableFileError",
    "UserError",
    "classify",
]

PathArgument = str | os.PathLike[str]

_TEXT = pd.StringDtype(na_value=np.nan)  # With pd.NA, a filter such as != "NONE" would drop the answers that wait.
_REJECTS_SHOWN = 5


class RejectedRowsWarning(UserWarning):
    """Some rows, messages, sheets or files could not be read. The result's `attrs["rejected"]` lists them."""


class MergedRowsWarning(UserWarning):
    """There are fewer reports than rows, since some rows were duplicates, amendments or lines of one report."""


# By default Python shows a warning once, and a loop over files would lose rows in silence. A user's filters come first.
warnings.simplefilter("always", RejectedRowsWarning, append=True)
warnings.simplefilter("always", MergedRowsWarning, append=True)


def classify(
    reports: pd.DataFrame | PathArgument | Iterable[PathArgument],
    *,
    model: PathArgument | None = None,
    by_patient: bool = False,
    with_text: bool = False,
    keep_columns: bool = False,
    with_names: bool = False,
    sheet: str | Sequence[str] | None = None,
    id_column: Hashable | None = None,
    patient_column: Hashable | None = None,
    date_column: Hashable | None = None,
    lab_column: Hashable | None = None,
    text_column: Hashable | Iterable[Hashable] | None = None,
    line_column: Hashable | None = None,
    status_column: Hashable | None = None,
    name_column: Hashable | Iterable[Hashable] | None = None,
    birth_column: Hashable | None = None,
    sex_column: Hashable | None = None,
    date_order: Literal["day-first", "month-first", "year-first"] | None = None,
) -> pd.DataFrame:
    """Codes pathology reports, as the `regdesk classify` command does. Needs no workspace and no network.

        results = regdesk.classify(reports, patient_column="MRN")
        reports["tumor_group"] = results["tumor_group"]

    Only the text is required. A column that is not named is guessed, and "none" says that there is no such column.

    Args:
        reports: A DataFrame, which is not changed, or one or more paths of files or folders.
        model: A model's folder or .regdesk-model file, in place of the starter.
        by_patient: One row per patient, not per report.
        with_text: Adds `text` and `earlier_text` to each report's row.
        keep_columns: Adds the input's other columns to each report's row, as text.
        with_names: Adds the patient's name, birth date and sex to each row.
        sheet: The sheet or sheets to read from a workbook.
        id_column: The column of accession numbers.
        patient_column: The column of patient ids.
        date_column: The column of collection dates.
        lab_column: The column that names the lab.
        text_column: The column of report text, or a list of them. No other column is then read.
        line_column: Where each row is one line of a report: the column of line numbers, or "row-order".
        status_column: The column that says whether a report is final.
        name_column: The column of patients' names, or a list of two: the surname and the given name.
        birth_column: The column of birth dates.
        sex_column: The column of the patient's sex.
        date_order: How to read dates such as 03/04/2025, where the input's own dates leave it open.

    Returns:
        A DataFrame of shape (reports or patients, columns), with the columns in docs/results.md. An answer that waits
        for review is missing. From a DataFrame, each report has the index label of the row with its current version.
        `attrs["account"]` counts the reports that were read, new, duplicate, amended and rejected.
        `attrs["rejected"]` gives the file, place, code and reason of each reject.

    Raises:
        UnreadableFileError: A path is missing, or none of the input could be read.
        LayoutError: A sheet, column or date order must be named, or the one named is not there.
        ModelError: The model is missing, damaged or too new.
        UserError: The base of these three, and any other problem that the caller can mend.

    Warns:
        RejectedRowsWarning: Part of the input could not be read.
        MergedRowsWarning: Some rows were duplicates, amendments or lines of one report.
    """
    if isinstance(reports, pd.DataFrame):
        named = (id_column, patient_column, date_column, lab_column, text_column, line_column, status_column)
        _refuse_positions(reports, *named, name_column, birth_column, sex_column)
    options = layout_options(
        sheet=_names(sheet),
        id_column=_name(id_column),
        patient_column=_name(patient_column),
        date_column=_name(date_column),
        lab_column=_name(lab_column),
        text_column=_names(text_column),
        line_column=_name(line_column),
        status_column=_name(status_column),
        name_column=_names(name_column),
        birth_column=_name(birth_column),
        sex_column=_name(sex_column),
        date_order=_date_order(date_order),
    )
    account = ReadAccount()
    with _advice_on_errors(), _opened(reports, options, account) as sources:
        loaded = starter_model() if model is None else Model(Path(model).expanduser())
        classified = classify_reports(
            sources, loaded, account, ExportOptions(by_patient, with_text, keep_columns, with_names), silent
        )
        layout, columns = classified.layout, classified.columns
        frame_source = sources[0] if sources and isinstance(sources[0], FrameSource) and not by_patient else None
        rows, positions = [], []
        for result in classified.results:
            rows.append(layout.row(result, columns))
            if frame_source:
                positions.append(frame_source.position_of(result.report))

    results = _to_frame(layout.headers(columns), rows, _dtypes(columns, by_patient))
    if isinstance(reports, pd.DataFrame) and not by_patient:
        results.index = reports.index.take(positions)
        if any(name in results.columns for name in results.index.names):  # Grouping by that name would be ambiguous.
            results.index = results.index.set_names([None] * results.index.nlevels)
    results.attrs = _account_attrs(account)
    _warn_of_rows_without_results(account)
    return results


def _refuse_positions(frame: pd.DataFrame, *columns: Any) -> None:
    """A file's columns count from 1 and a DataFrame's from 0, so a position could name the wrong one in silence."""
    labels = {header_text(label) for label in (*frame.columns, *frame.index.names)}
    for name in (name for column in columns for name in _names(column)):
        if name.isdecimal() and name not in labels:
            raise ValueError(f"No column has the label {name}. Name a DataFrame's columns by label, not by position.")


def _name(label: Hashable | None) -> str | None:
    return None if label is None else header_text(label)


def _names(labels: Hashable | Iterable[Hashable] | None) -> list[str]:
    if isinstance(labels, Iterable) and not isinstance(labels, str):
        return [header_text(label) for label in labels]
    return [] if labels is None else [header_text(labels)]


def _date_order(name: str | None) -> DateOrder | None:
    if name is not None and name not in list(DateOrder):
        raise ValueError(f"date_order must be one of: {', '.join(DateOrder)}.")
    return None if name is None else DateOrder(name)


@contextmanager
def _opened(
    reports: pd.DataFrame | PathArgument | Iterable[PathArgument], options: LayoutOptions, account: ReadAccount
) -> Iterator[Sequence[Source]]:
    """Gives the sources to read. A file's name can hold a patient's id, so errors name only paths that were given."""
    if isinstance(reports, pd.DataFrame):
        yield [FrameSource(reports, options)] if len(reports) else []
        return
    paths = _paths(reports)
    files = find_files(paths)
    try:
        yield open_sources(files, options, account)
    except FileError as error:
        if error.path not in paths and error.path in files:
            folder = next(path for path in paths if path in error.path.parents)
            number = files.index(error.path) + 1
            error.message = FileProblem.IN_FILE_OF_FOLDER(number=number, folder=folder, problem=error.reason)
            error.args = (error.message,)
        raise


def _paths(reports: object) -> list[Path]:
    if isinstance(reports, str | os.PathLike):
        reports = [reports]
    if not isinstance(reports, Iterable) or isinstance(reports, pd.Series | Mapping | bytes | io.IOBase):
        raise TypeError(f"reports must be a DataFrame, a path or a list of paths, not {type(reports).__name__}.")
    paths = []
    for number, given in enumerate(reports, 1):
        if not isinstance(given, str | os.PathLike):
            raise TypeError(f"A list of reports must hold paths, not {type(given).__name__}.")
        path = Path(os.path.expanduser(given))  # noqa: PTH111 (never raises)
        if given == "" or (_may_be_report_text(given) and not os.path.exists(path)):  # noqa: PTH110 (never raises)
            raise UnreadableFileError(Path(), FileProblem.NOT_A_PATH(number=number), prefix_name=False)
        paths.append(path)
    if not paths:
        raise UnreadableFileError(Path(), FileProblem.NO_PATHS(), prefix_name=False)
    return paths


def _may_be_report_text(given: PathArgument) -> bool:
    """Passing the text itself is an easy mistake, and an error must not quote it."""
    return isinstance(given, str) and bool(re.search(r"\s", given)) and not re.fullmatch(r".*\.[a-z]\w{2,3}", given)


def _dtypes(columns: Columns, by_patient: bool) -> dict[str, Any]:
    """The columns that are not text."""
    dtypes = {f"{task.name}_confidence": "float64" for task in columns.tasks}
    if by_patient:
        return dtypes | {"reports": "int64", "possible_second_primary": "bool"}
    return dtypes | {"report_entry": "int64", "decided_at": "datetime64[us, UTC]"}


def _to_frame(headers: list[str], rows: list[list[Cell]], dtypes: Mapping[str, Any]) -> pd.DataFrame:
    """Gives each column the same dtype for any rows, or none. Dates stay text, since they may be partial."""
    columns = {}
    for position, header in enumerate(headers):
        cells = [row[position] for row in rows]
        if header not in dtypes:
            text = [cell.isoformat() if isinstance(cell, date) else cell or None for cell in cells]
            columns[header] = pd.Series(text, dtype=_TEXT)
        elif dtypes[header] == "bool":
            columns[header] = pd.Series([cell == "yes" for cell in cells], dtype="bool")
        else:
            columns[header] = pd.Series(cells, dtype=dtypes[header])
    return pd.DataFrame(columns)


class _Rejects(tuple[dict[str, str], ...]):
    """pandas deep-copies `attrs` at every operation, which thousands of rejects would slow to a crawl."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _account_attrs(account: ReadAccount) -> dict[Hashable, Any]:
    """Plain values only, since pandas compares `attrs` when it concatenates, and saves them as JSON in Parquet."""
    return {
        "account": {name: getattr(account, name) for name in ("read", "new", "duplicate", "amended", "rejected")},
        "rejected": _Rejects(
            {"file": each.file, "place": each.place, "code": each.reason.code.key, "reason": each.reason.text(_ADVICE)}
            for each in account.rejects
        ),
    }


def _warn_of_rows_without_results(account: ReadAccount) -> None:
    if account.rejects:
        lines = [f"Rejected: {each.where}: {each.reason.text(_ADVICE)}" for each in account.rejects[:_REJECTS_SHOWN]]
        text = "\n".join([account.summary(), *lines, 'The result\'s attrs["rejected"] lists every reject.'])
        warnings.warn(text, RejectedRowsWarning, stacklevel=3)
    elif account.duplicate or account.amended or account.joined_rows:
        warnings.warn(account.summary(), MergedRowsWarning, stacklevel=3)


@contextmanager
def _advice_on_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        error.advice = _ADVICE
        raise


def _pass_an_argument(params: Mapping[str, Any]) -> str:
    about = params["about"]
    choices = " or ".join(f"{ARGUMENT_NAMES[about]}={str(answer)!r}" for answer in params["candidates"])
    return f"Pass {choices}, or a list." if about in (Setting.SHEET, Role.TEXT) else f"Pass {choices}."


def _check_the_argument(params: Mapping[str, Any]) -> str:
    return f"Check {ARGUMENT_NAMES[params['about']]}."


# Errors carry this, and must pickle, so it holds no lambdas.
_ADVICE: Advice = {
    FileProblem.OPEN_QUESTION: _pass_an_argument,
    FileProblem.NO_SUCH_COLUMN: _check_the_argument,
    FileProblem.NO_TEXT_COLUMN: "If one does, pass it as text_column.",
    FileProblem.SHEET_NOT_READ: "To read it, add it to the list that you pass as sheet.",
    FileProblem.NOT_A_PATH: 'To classify texts, pass pandas.DataFrame({"text": texts}).',
    ExportProblem.NO_PATIENT_IDS: "Pass their column as patient_column, or leave out by_patient.",
}
