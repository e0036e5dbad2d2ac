"""The tab "Reports that explain each code"."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from regdesk.domain.messages import text_of
from regdesk.domain.registry.provenance import CodeProvenance, ReportProvenance, Support
from regdesk.services.models.provenance import export_provenance, patient_provenance, provenance_page
from regdesk.ui import exports, wording
from regdesk.ui.jobs import Worker
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import SearchBox, button, characters_width, combo_box, label, set_items
from regdesk.ui.widgets.layouts import STRETCH, hbox, splitter, vbox
from regdesk.ui.widgets.record_table import RecordTable, TableColumn

_SUPPORT_LABELS = {
    Support.CONTRADICTED: "Contradicted",
    Support.UNSUPPORTED: "No report supports it",
    Support.LEFT_OUT: "Left out",
    Support.EXPLAINED: "Explained",
}


class ProvenanceList(QWidget):
    """Lists the registry's codes that a model was trained on, and how well each patient's reports support them."""

    patient_requested = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._version = session, ""
        self.support_filter = combo_box("Finding", self._load, 22)
        self._search = SearchBox("Patient id", "Patient id (Ctrl+F)")
        self._search.setFixedWidth(characters_width(self, 22))
        self._search.search_changed.connect(self._load)
        self.counts = label("", "quiet", elide=True)
        self._open_button = button("Open the &patient", self._open_patient)
        export_button = button("Export all findings…", self._export)
        self.codes = RecordTable[CodeProvenance]("Codes", _CODE_COLUMNS, "No code is on this list")
        self.codes.current_changed.connect(self._show_reports)
        self.codes.activated.connect(self._open_patient)
        self._search.returnPressed.connect(self.codes.setFocus)
        self.reports = RecordTable[ReportProvenance]("The patient's reports", _REPORT_COLUMNS)
        panes = splitter((self.codes, 3), (self.reports, 2))
        tools = hbox(
            self.support_filter, self._search, self.counts, STRETCH, self._open_button, export_button, spacing=6
        )
        self.setLayout(vbox(tools, panes, stretch=panes))

    def show_model(self, version: str, counts: dict[Support, int]) -> None:
        """Lists the codes of the model `version`. `counts` has the number of codes for each kind of support."""
        self._version, total = version, sum(counts.values())
        items = [(f"{text} ({counts[support]:,})", support.value) for support, text in _SUPPORT_LABELS.items()]
        set_items(self.support_filter, [(f"All findings ({total:,})", ""), *items], self.support_filter.currentData())
        doubtful = counts[Support.CONTRADICTED] + counts[Support.UNSUPPORTED]
        self.counts.setText(f"{counts[Support.EXPLAINED]:,} explained; {doubtful:,} worth a second look")
        self._load()

    def clear(self) -> None:
        self._session.jobs.discard_result(self.codes)
        self._search.clear()
        self.codes.clear()

    def focus_search(self) -> None:
        self._search.focus_and_select()

    def _load(self) -> None:
        version, search = self._version, self._search.text().strip()
        support = Support(self.support_filter.currentData()) if self.support_filter.currentData() else None
        self.codes.load_pages(
            self._session,
            lambda workspace, after: provenance_page(workspace, version, support, after, search),
            id,
        )

    def _show_reports(self) -> None:
        version, patient = self._version, self.codes.current.patient_id if self.codes.current else ""
        self._open_button.setEnabled(bool(patient))
        self._session.jobs.discard_result(self.reports)
        self.reports.clear()
        if patient:
            self._session.read(
                Worker.LISTS,
                self.reports,
                lambda workspace: patient_provenance(workspace, version, patient),
                self.reports.record_model.reset,
            )

    def _open_patient(self) -> None:
        if self.codes.current and self.codes.current.patient_id:
            self.patient_requested.emit(self.codes.current.patient_id)

    def _export(self) -> None:
        version = self._version
        exports.save_table(
            self,
            self._session,
            "explained codes",
            lambda workspace, path, _: export_provenance(workspace, version, path),
        )


_CODE_COLUMNS = [
    TableColumn[CodeProvenance]("Patient", lambda code: code.patient_id, 12),
    TableColumn[CodeProvenance]("Code", lambda code: code.code, 7),
    TableColumn[CodeProvenance](
        "Finding",
        lambda code: _SUPPORT_LABELS[code.support],
        19,
        lambda code: code.support in (Support.CONTRADICTED, Support.UNSUPPORTED),
    ),
    TableColumn[CodeProvenance]("By these reports", lambda code: ", ".join(code.reports), 16),
    TableColumn[CodeProvenance]("Note", lambda code: text_of(code.detail), 10),
]
_REPORT_COLUMNS = [
    TableColumn[ReportProvenance]("Report", lambda report: report.report_id, 12),
    TableColumn[ReportProvenance](
        "Supports the code", lambda report: wording.percent(report.relevance), 15, numeric=True
    ),
    TableColumn[ReportProvenance]("Learned from", lambda report: "Yes" if report.kept else "No", 11, numeric=True),
]
