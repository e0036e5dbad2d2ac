"""Which reports explain each of the registry's codes, as one model found it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from regdesk.domain.messages import text_of
from regdesk.domain.provenance import CodeProvenance, ReportProvenance, Support
from regdesk.services.models import library
from regdesk.ui import exports, wording
from regdesk.ui.jobs import Lane
from regdesk.ui.session import Session
from regdesk.ui.widgets.basics import STRETCH, button, characters, column, combo, fill, label, row, split
from regdesk.ui.widgets.filter_bar import SearchBox
from regdesk.ui.widgets.table import Column, RecordTable

_FINDINGS = {
    Support.CONTRADICTED: "Contradicted",
    Support.UNSUPPORTED: "No report supports it",
    Support.LEFT_OUT: "Left out",
    Support.EXPLAINED: "Explained",
}


class ProvenanceList(QWidget):
    wants_patient = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._version = session, ""
        self.finding = combo("Finding", self._load, 22)
        self._search = SearchBox("Patient id", "Patient id (Ctrl+F)")
        self._search.setFixedWidth(characters(self, 22))
        self._search.settled.connect(self._load)
        self.counts = label("", "quiet", cut=True)
        self._open = button("Open the &patient", self._open_patient)
        export = button("Export all findings…", self._export)
        self.codes = RecordTable[CodeProvenance]("Codes", _CODES, "No code is on this list")
        self.codes.picked.connect(self._show_reports)
        self.codes.activated.connect(self._open_patient)
        self._search.returnPressed.connect(self.codes.setFocus)
        self.reports = RecordTable[ReportProvenance]("The patient's reports", _REPORTS)
        lists = split((self.codes, 3), (self.reports, 2))
        tools = row(self.finding, self._search, self.counts, STRETCH, self._open, export, spacing=6)
        self.setLayout(column(tools, lists, stretch=lists))

    def show_model(self, version: str, counts: dict[Support, int]) -> None:
        self._version, total = version, sum(counts.values())
        entries = [(f"{words} ({counts[support]:,})", support.value) for support, words in _FINDINGS.items()]
        fill(self.finding, [(f"All findings ({total:,})", ""), *entries], self.finding.currentData())
        doubted = counts[Support.CONTRADICTED] + counts[Support.UNSUPPORTED]
        self.counts.setText(f"{counts[Support.EXPLAINED]:,} explained; {doubted:,} worth a second look")
        self._load()

    def forget(self) -> None:
        self._session.jobs.forget(self.codes)
        self._search.clear()
        self.codes.empty()

    def focus_search(self) -> None:
        self._search.enter()

    def _load(self) -> None:
        version, search = self._version, self._search.text().strip()
        support = Support(self.finding.currentData()) if self.finding.currentData() else None
        self.codes.load(
            self._session, lambda store, after: library.provenance_page(store, version, support, after, search), id
        )

    def _show_reports(self) -> None:
        version, patient = self._version, self.codes.current.patient_id if self.codes.current else ""
        self._open.setEnabled(bool(patient))
        self._session.jobs.forget(self.reports)
        self.reports.empty()
        if patient:
            self._session.ask(
                Lane.LISTS,
                self.reports,
                lambda store: library.patient_provenance(store, version, patient),
                self.reports.rows.reset,
            )

    def _open_patient(self) -> None:
        if self.codes.current and self.codes.current.patient_id:
            self.wants_patient.emit(self.codes.current.patient_id)

    def _export(self) -> None:
        version = self._version
        exports.save(
            self,
            self._session,
            "explained codes",
            lambda store, path, _: library.export_provenance(store, version, path),
        )


_CODES = [
    Column[CodeProvenance]("Patient", lambda code: code.patient_id, 12),
    Column[CodeProvenance]("Code", lambda code: code.code, 7),
    Column[CodeProvenance](
        "Finding",
        lambda code: _FINDINGS[code.support],
        19,
        lambda code: code.support in (Support.CONTRADICTED, Support.UNSUPPORTED),
    ),
    Column[CodeProvenance]("By these reports", lambda code: ", ".join(code.reports), 16),
    Column[CodeProvenance]("Note", lambda code: text_of(code.detail), 10),
]
_REPORTS = [
    Column[ReportProvenance]("Report", lambda report: report.report_id, 12),
    Column[ReportProvenance]("Supports the code", lambda report: wording.percent(report.relevance), 15, figures=True),
    Column[ReportProvenance]("Learned from", lambda report: "Yes" if report.kept else "No", 11, figures=True),
]
