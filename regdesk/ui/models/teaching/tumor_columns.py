"""The dialog that assigns the columns of the file of tumors."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from PySide6.QtWidgets import QWidget

from regdesk.domain.dates import DateOrder
from regdesk.intake.options import NO_COLUMN, LabelLayoutOptions
from regdesk.services.training.sources import CohortPreview
from regdesk.ui.widgets import dialogs
from regdesk.ui.widgets.controls import combo_box, label, set_items
from regdesk.ui.widgets.layouts import captioned_grid
from regdesk.ui.widgets.notices import NoticeBar
from regdesk.ui.widgets.record_table import RecordTable, TableColumn

_OPTION_TITLES = {
    "join_on": "Id that the lab shares",
    "group": "Tumor group",
    "site": "ICD-O-3 site",
    "histology": "Histology",
    "behavior": "Behavior",
    "date_order": "Date order",
    "sheet": "Sheet",
}
_OTHER_TASK_HINT = "To learn another column than the tumor group, cancel, and choose it under What to learn."
_AUTOMATIC = ("Automatic", "")


def ask_for_columns(parent: QWidget, preview: CohortPreview, on_accept: Callable[[LabelLayoutOptions], Any]) -> None:
    """Shows a combo box for each option over the file's first rows, and passes the options to `on_accept`."""
    labels, tables = preview.inputs.labels, preview.tables
    assert labels
    boxes = {name: combo_box(title, lambda: fill_boxes()) for name, title in _OPTION_TITLES.items()}
    table_preview = RecordTable[Sequence[str]]("Preview", empty_text="NAACCR XML has no columns to show")
    table_preview.setMinimumSize(780, 130)

    def current_options() -> dict[str, Any]:
        return {name: box.currentData() or None for name, box in boxes.items()}

    def fill_boxes(initial: dict[str, Any] | None = None) -> None:
        options = initial or current_options()
        table = next((each for each in tables if each.sheet.name == options["sheet"]), tables[0] if tables else None)
        headers = table.headers if table else []
        ids = dict.fromkeys([*(preview.tumors.keys if preview.tumors else ()), *headers])
        header_items = [("None", NO_COLUMN), *zip(headers, headers, strict=True)] if table else []
        date_orders = [(order.name.replace("_", " ").capitalize(), order.value) for order in DateOrder]
        items = dict.fromkeys(_OPTION_TITLES, header_items) | {
            "join_on": list(zip(ids, ids, strict=True)),
            "date_order": date_orders if table else [],
            "sheet": [(each.sheet.name, each.sheet.name) for each in tables] if len(tables) > 1 else [],
        }
        for name, box in boxes.items():
            set_items(box, [_AUTOMATIC, *items[name]], str(options[name] or ""))
            box.setEnabled(bool(items[name]))
        columns = [TableColumn[Sequence[str]](header, itemgetter(index), 15) for index, header in enumerate(headers)]
        table_preview.set_columns(columns, table.sample if table else [])

    def accept_options() -> None:
        options = current_options()
        on_accept(
            LabelLayoutOptions(**options | {"date_order": options["date_order"] and DateOrder(options["date_order"])})
        )

    fill_boxes(vars(labels.choices))
    question = NoticeBar()
    dialog = dialogs.Dialog(
        parent,
        f"Check the columns of {labels.path.name}",
        [question, captioned_grid(*boxes.values()), table_preview, label(_OTHER_TASK_HINT, "quiet")],
        "Use these",
        accept_options,
    )
    question.set_text(str(preview.problem) if preview.needs_column_choice else "")
    dialog.adjustSize()
    boxes["join_on"].setFocus()
