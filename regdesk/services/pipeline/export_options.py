"""What goes into the results, with or without a workspace."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ExportOptions:
    by_patient: bool = False
    text: bool = False
    other_columns: bool = False
    names: bool = False  # With birth dates and sex.
