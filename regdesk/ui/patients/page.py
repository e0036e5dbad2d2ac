"""The Patients page."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QSpinBox

from regdesk.domain.patient import LATE_AFTER_DAYS, Patient
from regdesk.domain.result import Result
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.domain.wording import counted
from regdesk.services.exports import export_late_metastasis
from regdesk.services.patients.lists import PatientFilter, PatientList, patient_page
from regdesk.services.review.browsing import ReportDetail, detail
from regdesk.ui import exports, wording
from regdesk.ui.jobs import Worker
from regdesk.ui.patients import actions
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import SearchBox, button, characters_width, combo_box, label, set_items
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, splitter, vbox
from regdesk.ui.widgets.page import Page
from regdesk.ui.widgets.record_table import RecordTable, TableColumn
from regdesk.ui.widgets.report.columns import COLLECTED_COLUMN, REPORT_COLUMN, STATUS_COLUMN, answer_columns
from regdesk.ui.widgets.report.text_view import ReportTextView

_SUBTITLES = {
    PatientList.ALL: "Reports with no patient id are under Reports only.",
    PatientList.SECOND_PRIMARY: "Their reports name more than one tumor group.",
    PatientList.LATE_METASTASIS: "To check for recurrence or progression. regdesk does not say that it is either.",
}


class PatientsPage(Page):
    """A list of patients, beside the current one's combined answers and timeline of reports.

    The list can be narrowed to possible second primaries or to late metastases.
    """

    report_requested = Signal(Result)

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Patients")
        self._search = SearchBox("Patient id", "Patient id (Ctrl+F)")
        self._search.setFixedWidth(characters_width(self, 24))
        self._search.search_changed.connect(self.refresh)
        self.listing = combo_box("List", self.refresh, 20)
        set_items(self.listing, [(each.value, each.value) for each in PatientList], PatientList.ALL.value)
        self._days = QSpinBox(maximum=3650, prefix="more than ", suffix=" days after diagnosis")
        self._days.setKeyboardTracking(False)
        self._days.setAccessibleName("Days after diagnosis")
        self._days.setValue(LATE_AFTER_DAYS)
        self._days.valueChanged.connect(self.refresh)
        self._export_button = button("E&xport this list…", self._export_late_metastasis)
        self.table = RecordTable[Patient](
            "Patients", empty_text="No patient is on this list. Choose another, or clear the search."
        )
        self.table.bind_task_columns(session, self._patient_columns)
        self.table.current_changed.connect(self._show_current_patient)
        self._search.returnPressed.connect(self.table.setFocus)

        self._name_label, self.summary_label = label("", "subject", elide=True), label("", wrap=True, elide=True)
        weight = TableColumn[Result]("Weight in group", self._weight_in_group)
        self.timeline = RecordTable[Result]("Timeline")
        self.timeline.bind_task_columns(
            session,
            lambda tasks: [COLLECTED_COLUMN, REPORT_COLUMN, *answer_columns(tasks), STATUS_COLUMN, weight],
        )
        self.timeline.current_changed.connect(self._show_report)
        self.timeline.activated.connect(self._open_report)
        self._text = ReportTextView("Report")
        tools = (button("&Open the report", self._open_report), button("Erase patient…", self._erase_current))
        summary = frame(
            vbox(hbox(self._name_label, STRETCH, *tools, spacing=6), self.summary_label, spacing=2), "card", 10
        )
        reports = splitter((self.timeline, 1), (self._text, 1), vertical=True)
        self._patient_area = frame(vbox(summary, reports, spacing=10, stretch=reports))
        filters = hbox(self._search, self.listing, self._days, self._export_button, STRETCH, spacing=6)
        panes = splitter((self.table, 5), (self._patient_area, 6))
        self.set_content(
            vbox(filters, panes, stretch=panes),
            button("Load the registry's &tumors…", lambda: actions.load_tumors(self, session)),
            empty_text="Each patient's reports will be here, on a timeline.",
        )
        self.initial_focus = self.table
        session.cleared.connect(self.table.clear)
        session.cleared.connect(self._search.clear)

    def show_patient(self, patient_id: str) -> None:
        """Searches for this patient, among all patients."""
        self.listing.setCurrentIndex(0)
        self._search.setText(patient_id)
        self.table.clear()
        self.refresh()

    def focus_search(self) -> None:
        self._search.focus_and_select()

    def refresh(self) -> None:
        patient_filter = PatientFilter(
            PatientList(self.listing.currentData()), self._search.text().strip(), self._days.value()
        )
        self.subtitle.setText(_SUBTITLES[patient_filter.listing])
        for control in (self._days, self._export_button):
            control.setVisible(patient_filter.listing is PatientList.LATE_METASTASIS)
        self.table.load_pages(
            self.session,
            lambda workspace, after: patient_page(workspace, patient_filter, after),
            lambda each: each.patient_id,
        )

    def _patient_columns(self, tasks: list[Task]) -> list[TableColumn[Patient]]:
        return [
            TableColumn("Patient", lambda patient: patient.patient_id, 11),
            TableColumn("Reports", lambda patient: str(len(patient.results)), 6),
            *answer_columns(
                tasks, TableColumn("To check", lambda patient: "; ".join(self._to_check(patient)), 20, lambda _: True)
            ),
        ]

    def _to_check(self, patient: Patient) -> list[str]:
        """The findings that a registrar should look into, such as a late metastasis. None are shown in an audit."""
        if patient.blind:
            return []
        late = patient.late_metastasis(self._days.value())
        checks = ["Possible second primary"] if patient.possible_second_primary else []
        return [f"Metastasis at {late.days:,} days", *checks] if late else checks

    def _show_current_patient(self) -> None:
        patient = self.table.current
        self._patient_area.setVisible(bool(patient))
        self._name_label.setText(f"Patient {patient.patient_id}" if patient else "")
        self.summary_label.setText("\n".join(self._summary_lines(patient)) if patient else "")
        self.timeline.record_model.reset(patient.results if patient else [])
        late = patient and not patient.blind and patient.late_metastasis(self._days.value())
        self.timeline.set_current_row(patient.results.index(late.result) if patient and late else 0)
        # Scrolls once the summary above it has been laid out.
        QTimer.singleShot(0, self, lambda: self.timeline.scrollTo(self.timeline.currentIndex()))

    def _summary_lines(self, patient: Patient) -> list[str]:
        if patient.blind:
            return ["A report of this patient is in the audit sample, so the answers are hidden until it is checked."]
        lines = [_describe_answer(patient, task) for name, task in patient.tasks.items() if name != METASTASIS.name]
        if patient.diagnosed:
            origin = "the registry's date" if patient.registry_diagnosed else "the first cancer report"
            lines.append(f"Diagnosed {patient.diagnosed}, by {origin}.")
        if first := patient.first_metastasis:
            unconfirmed = ", still in review" if first.answers[METASTASIS.name].reason else ""
            lines.append(
                f"First metastasis: {first.report.collected or 'undated'} ({wording.report_name(first)}{unconfirmed})."
            )
        return lines + ([f"To check: {'; '.join(checks).lower()}."] if (checks := self._to_check(patient)) else [])

    def _weight_in_group(self, result: Result) -> str:
        """How much this report counts towards the current patient's tumor group, as a percentage."""
        patient = self.table.current
        if not patient or patient.blind or result not in patient.results or TUMOR_GROUP.name not in patient.tasks:
            return ""
        return wording.percent(patient.answers[TUMOR_GROUP.name].weights[patient.results.index(result)])

    def _show_report(self) -> None:
        def show(report_detail: ReportDetail | None) -> None:
            if report_detail:
                self._text.show_result(report_detail.result, report_detail.tasks)

        self._text.show_text("")
        self.session.jobs.discard_result(self._text)
        if result := self.timeline.current:
            self.session.read(Worker.DECISIONS, self._text, lambda workspace: detail(workspace, result.key), show)

    def _open_report(self) -> None:
        if self.timeline.current:
            self.report_requested.emit(self.timeline.current)

    def _export_late_metastasis(self) -> None:
        days = self._days.value()
        exports.save_table(
            self,
            self.session,
            "late metastasis list",
            lambda workspace, path, _: export_late_metastasis(workspace, path, days),
        )

    def _erase_current(self) -> None:
        if self.table.current:
            actions.erase(self, self.session, self.table.current)


def _describe_answer(patient: Patient, task: Task) -> str:
    answer, title = patient.answers[task.name], "" if task.name == TUMOR_GROUP.name else f"{task.title}: "
    status = (
        answer.reason or f"{wording.STATUS_LABELS[answer.status]}, from {counted(len(answer.explaining), 'report')}"
    )
    return f"{title}{task.describe(answer.likely)}{'?' if answer.reason else '.'} {status}."
