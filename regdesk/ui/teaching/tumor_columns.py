"""Asks what the columns of the tumors' file hold, over a preview."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from PySide6.QtWidgets import QWidget

from regdesk.domain.dates import DateOrder
from regdesk.intake.options import NO_COLUMN, LabelLayoutOptions
from regdesk.services.training.sources import CohortPreview
from regdesk.ui import dialogs
from regdesk.ui.widgets.controls import combo_box, label, set_items
from regdesk.ui.widgets.layouts import captioned_grid
from regdesk.ui.widgets.notices import NoticeBar
from regdesk.ui.widgets.record_table import RecordTable, TableColumn

_TITLES = {
    "join_on": "Id that the lab shares",
    "group": "Tumor group",
    "site": "ICD-O-3 site",
    "histology": "Histology",
    "behavior": "Behavior",
    "date_order": "Date order",
    "sheet": "Sheet",
}
_OTHER = "To learn another column than the tumor group, cancel, and choose it under What to learn."
_AUTOMATIC = ("Automatic", "")


def ask_for_columns(parent: QWidget, found: CohortPreview, given: Callable[[LabelLayoutOptions], Any]) -> None:
    labels, tables = found.inputs.labels, found.tables
    assert labels
    boxes = {name: combo_box(title, lambda: offer()) for name, title in _TITLES.items()}
    preview = RecordTable[Sequence[str]]("Preview", empty_text="NAACCR XML has no columns to show")
    preview.setMinimumSize(780, 130)

    def chosen() -> dict[str, Any]:
        return {name: box.currentData() or None for name, box in boxes.items()}

    def offer(before: dict[str, Any] | None = None) -> None:
        now = before or chosen()
        table = next((each for each in tables if each.sheet.name == now["sheet"]), tables[0] if tables else None)
        headers = table.headers if table else []
        ids = dict.fromkeys([*(found.tumors.keys if found.tumors else ()), *headers])
        entries = dict.fromkeys(_TITLES, [("None", NO_COLUMN), *zip(headers, headers, strict=True)] * bool(table)) | {
            "join_on": list(zip(ids, ids, strict=True)),
            "date_order": [(each.name.replace("_", " ").capitalize(), each.value) for each in DateOrder] * bool(table),
            "sheet": [(each.sheet.name, each.sheet.name) for each in tables] * (len(tables) > 1),
        }
        for name, box in boxes.items():
            set_items(box, [_AUTOMATIC, *entries[name]], str(now[name] or ""))
            box.setEnabled(bool(entries[name]))
        columns = [TableColumn[Sequence[str]](header, itemgetter(at), 15) for at, header in enumerate(headers)]
        preview.set_columns(columns, table.sample if table else [])

    def accepted() -> None:
        now = chosen()
        given(LabelLayoutOptions(**now | {"date_order": now["date_order"] and DateOrder(now["date_order"])}))

    offer(vars(labels.choices))
    question = NoticeBar()
    dialog = dialogs.Dialog(
        parent,
        f"Check the columns of {labels.path.name}",
        [question, captioned_grid(*boxes.values()), preview, label(_OTHER, "quiet")],
        "Use these",
        accepted,
    )
    question.set_text(str(found.problem) if found.needs_column_choice else "")
    dialog.adjustSize()
    boxes["join_on"].setFocus()
