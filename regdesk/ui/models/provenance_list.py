"""Which reports explain each of the registry's codes, as one model found it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from regdesk.domain.messages import text_of
from regdesk.domain.provenance import CodeProvenance, ReportProvenance, Support
from regdesk.services.models import library
from regdesk.ui import exports, wording
from regdesk.ui.jobs import Worker
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import SearchBox, button, characters_width, combo_box, label, set_items
from regdesk.ui.widgets.layouts import STRETCH, hbox, splitter, vbox
from regdesk.ui.widgets.record_table import RecordTable, TableColumn

_FINDINGS = {
    Support.CONTRADICTED: "Contradicted",
    Support.UNSUPPORTED: "No report supports it",
    Support.LEFT_OUT: "Left out",
    Support.EXPLAINED: "Explained",
}


class ProvenanceList(QWidget):
    patient_requested = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._version = session, ""
        self.finding = combo_box("Finding", self._load, 22)
        self._search = SearchBox("Patient id", "Patient id (Ctrl+F)")
        self._search.setFixedWidth(characters_width(self, 22))
        self._search.search_changed.connect(self._load)
        self.counts = label("", "quiet", elide=True)
        self._open = button("Open the &patient", self._open_patient)
        export = button("Export all findings…", self._export)
        self.codes = RecordTable[CodeProvenance]("Codes", _CODES, "No code is on this list")
        self.codes.current_changed.connect(self._show_reports)
        self.codes.activated.connect(self._open_patient)
        self._search.returnPressed.connect(self.codes.setFocus)
        self.reports = RecordTable[ReportProvenance]("The patient's reports", _REPORTS)
        lists = splitter((self.codes, 3), (self.reports, 2))
        tools = hbox(self.finding, self._search, self.counts, STRETCH, self._open, export, spacing=6)
        self.setLayout(vbox(tools, lists, stretch=lists))

    def show_model(self, version: str, counts: dict[Support, int]) -> None:
        self._version, total = version, sum(counts.values())
        entries = [(f"{words} ({counts[support]:,})", support.value) for support, words in _FINDINGS.items()]
        set_items(self.finding, [(f"All findings ({total:,})", ""), *entries], self.finding.currentData())
        doubted = counts[Support.CONTRADICTED] + counts[Support.UNSUPPORTED]
        self.counts.setText(f"{counts[Support.EXPLAINED]:,} explained; {doubted:,} worth a second look")
        self._load()

    def forget(self) -> None:
        self._session.jobs.discard_result(self.codes)
        self._search.clear()
        self.codes.clear()

    def focus_search(self) -> None:
        self._search.focus_and_select()

    def _load(self) -> None:
        version, search = self._version, self._search.text().strip()
        support = Support(self.finding.currentData()) if self.finding.currentData() else None
        self.codes.load_pages(
            self._session,
            lambda workspace, after: library.provenance_page(workspace, version, support, after, search),
            id,
        )

    def _show_reports(self) -> None:
        version, patient = self._version, self.codes.current.patient_id if self.codes.current else ""
        self._open.setEnabled(bool(patient))
        self._session.jobs.discard_result(self.reports)
        self.reports.clear()
        if patient:
            self._session.read(
                Worker.LISTS,
                self.reports,
                lambda workspace: library.patient_provenance(workspace, version, patient),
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
            lambda workspace, path, _: library.export_provenance(workspace, version, path),
        )


_CODES = [
    TableColumn[CodeProvenance]("Patient", lambda code: code.patient_id, 12),
    TableColumn[CodeProvenance]("Code", lambda code: code.code, 7),
    TableColumn[CodeProvenance](
        "Finding",
        lambda code: _FINDINGS[code.support],
        19,
        lambda code: code.support in (Support.CONTRADICTED, Support.UNSUPPORTED),
    ),
    TableColumn[CodeProvenance]("By these reports", lambda code: ", ".join(code.reports), 16),
    TableColumn[CodeProvenance]("Note", lambda code: text_of(code.detail), 10),
]
_REPORTS = [
    TableColumn[ReportProvenance]("Report", lambda report: report.report_id, 12),
    TableColumn[ReportProvenance](
        "Supports the code", lambda report: wording.percent(report.relevance), 15, numeric=True
    ),
    TableColumn[ReportProvenance]("Learned from", lambda report: "Yes" if report.kept else "No", 11, numeric=True),
]
