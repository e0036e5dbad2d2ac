"""The Patients page."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QSpinBox, QStackedLayout

from regdesk.domain.identity.person import PatientRecord
from regdesk.domain.messages import Note
from regdesk.domain.patient import LATE_AFTER_DAYS, Patient
from regdesk.domain.result import Result
from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.domain.wording import counted
from regdesk.services.exports import export_late_metastasis
from regdesk.services.patients import merging
from regdesk.services.patients.lists import PatientFilter, PatientList, patient_page
from regdesk.services.review.browsing import ReportDetail, detail
from regdesk.ui import erasing, exports, wording
from regdesk.ui.jobs import Worker
from regdesk.ui.patients import actions, registry_dates
from regdesk.ui.patients.pairs import PatientPairs
from regdesk.ui.session import Session
from regdesk.ui.widgets.controls import (
    SearchBox,
    add_shortcut,
    button,
    characters_width,
    combo_box,
    label,
    set_items,
    shortcut_button,
)
from regdesk.ui.widgets.layouts import STRETCH, frame, hbox, splitter, vbox
from regdesk.ui.widgets.notices import NoticeBar
from regdesk.ui.widgets.page import Page
from regdesk.ui.widgets.record_table import RecordTable, TableColumn
from regdesk.ui.widgets.report.columns import COLLECTED_COLUMN, REPORT_COLUMN, STATUS_COLUMN, answer_columns
from regdesk.ui.widgets.report.text_view import ReportTextView

TO_CHECK, DECIDED = "Duplicates and conflicts", "Merges and splits"  # Lists of pairs.
_SUBTITLES: dict[str, str] = {
    PatientList.ALL: "Reports that name nobody are under Reports only.",
    PatientList.SECOND_PRIMARY: "Their reports name more than one tumor group.",
    PatientList.LATE_METASTASIS: "To check for recurrence or progression. regdesk does not say that it is either.",
    TO_CHECK: "Their reports stay apart until you merge them.",
    DECIDED: "Each is in the log, and can be undone.",
}


class PatientsPage(Page):
    """A list of patients, beside the current one's combined answers and timeline of reports.

    The list can be narrowed to possible second primaries or to late metastases, or give way to pairs of patients
    that may be one person.
    """

    report_requested = Signal(Result)

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Patients")
        self._search = SearchBox("Patient", "Name, id or birth date (Ctrl+F)")
        self._search.setFixedWidth(characters_width(self, 30))
        self._search.search_changed.connect(self.refresh)
        self.listing = combo_box("List", self.refresh, 22)
        set_items(self.listing, [(str(each), str(each)) for each in _SUBTITLES], PatientList.ALL.value)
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
        self._to_merge: PatientRecord | None = None  # The first of two that the user is picking.
        self._merge_button = shortcut_button("Merge… (M)", self._pick_to_merge)
        self._split_button = shortcut_button("Split off (S)", self._split_off)
        tools = (button("&Open the report", self._open_report), self._split_button, self._merge_button)
        tools_row = hbox(*tools, STRETCH, button("Erase patient…", self._erase_current), spacing=6)
        summary = frame(vbox(self._name_label, self.summary_label, tools_row, spacing=4), "card", 10)
        reports = splitter((self.timeline, 1), (self._text, 1), vertical=True)
        reports.setMinimumHeight(100)  # So that it shrinks on a small screen.
        self._patient_area = frame(vbox(summary, reports, spacing=10, stretch=reports))
        filters = hbox(self._search, self.listing, self._days, self._export_button, STRETCH, spacing=6)
        panes = splitter((self.table, 6), (self._patient_area, 6))
        add_shortcut("M", panes, self._pick_to_merge)
        add_shortcut("S", panes, self._split_off)
        add_shortcut("Ctrl+Z", panes, lambda: actions.undo_change(session, None))
        self.pairs, self._views = PatientPairs(session), QStackedLayout()
        views = frame(self._views)
        self._views.addWidget(panes)
        self._views.addWidget(self.pairs)
        self.notice = NoticeBar(button("&Check them", lambda: self.show_list(TO_CHECK)))
        session.overview_changed.connect(self._update_notice)
        self.set_content(
            vbox(filters, self.notice, views, stretch=views),
            button("Load the registry's &tumors…", lambda: registry_dates.load_tumors(self, session)),
            empty_text="Each patient's reports will be here, on a timeline.",
        )
        self.initial_focus = self.table
        session.cleared.connect(self.table.clear)
        session.cleared.connect(self._search.clear)
        session.cleared.connect(self._stop_picking)

    def show_list(self, name: str) -> None:
        self.listing.setCurrentText(name)
        self.refresh()
        self.initial_focus.setFocus()

    def show_patient(self, patient_id: str) -> None:
        """Searches for this patient, among all patients."""
        self.listing.setCurrentIndex(0)
        self._search.setText(patient_id)
        self.table.clear()
        self.refresh()

    def focus_search(self) -> None:
        self._search.focus_and_select()

    def refresh(self) -> None:
        listing = self.listing.currentData()
        is_pairs = listing in (TO_CHECK, DECIDED)
        self.subtitle.setText(_SUBTITLES[listing])
        self._views.setCurrentIndex(int(is_pairs))
        self._search.setEnabled(not is_pairs)
        self.initial_focus = self.pairs.table if is_pairs else self.table
        self._update_notice()
        for control in (self._days, self._export_button):
            control.setVisible(listing == PatientList.LATE_METASTASIS)
        if is_pairs:
            self.pairs.refresh(decided=listing == DECIDED)
            return
        patient_filter = PatientFilter(PatientList(listing), self._search.text().strip(), self._days.value())
        self.table.load_pages(
            self.session,
            lambda workspace, after: patient_page(workspace, patient_filter, after),
            lambda each: each.record.key,
        )

    def _update_notice(self) -> None:
        doubts = self.session.overview.patient_doubts * (self.listing.currentData() != TO_CHECK)
        text = f"Possible duplicates, and ids that two patients have: {counted(doubts, 'pair')} to check."
        self.notice.set_text(text if doubts else "")

    def _patient_columns(self, tasks: list[Task]) -> list[TableColumn[Patient]]:
        return [
            TableColumn("Patient", lambda patient: patient.patient_id, 10),
            TableColumn("Name", lambda patient: patient.record.name, 17),
            TableColumn("Reports", lambda patient: str(len(patient.results)), 6),
            *answer_columns(
                tasks, TableColumn("To check", lambda patient: "; ".join(self._to_check(patient)), 16, lambda _: True)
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
        self._name_label.setText(wording.patient_line(patient.record) if patient else "")
        self._split_button.setEnabled(bool(patient and len(patient.results) > 1))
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
        if patient.shares_an_id:
            lines.append(f"{Note.SHARED_PATIENT_ID()}.")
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
            erasing.erase_patient(self, self.session, self.table.current)

    def _pick_to_merge(self) -> None:
        """Picks the current patient as the first of two, or as the second. Picking the first again gives up."""
        first, record = self._to_merge, self.table.current.record if self.table.current else None
        self._stop_picking()
        if record and not first:
            self._to_merge = record
            self._merge_button.setText("Merge with this… (M)")
            self.session.status_message.emit(f"Find the other record of {wording.patient_name(record)}, and press M.")
        elif record and first and first.key != record.key:
            actions.confirm_merge(self, self.session, first, record)

    def _stop_picking(self) -> None:
        self._to_merge = None
        self._merge_button.setText("Merge… (M)")

    def _split_off(self) -> None:
        patient, chosen = self.table.current, self.timeline.current
        if patient and chosen and len(patient.results) > 1:
            keys = merging.described_alike(patient.results, chosen)
            done = f"Gave {counted(len(keys), 'report')} to a new patient"
            actions.change_patients(self.session, lambda workspace: merging.split(workspace, keys), done)


def _describe_answer(patient: Patient, task: Task) -> str:
    answer, title = patient.answers[task.name], "" if task.name == TUMOR_GROUP.name else f"{task.title}: "
    status = (
        answer.reason or f"{wording.STATUS_LABELS[answer.status]}, from {counted(len(answer.explaining), 'report')}"
    )
    return f"{title}{task.describe(answer.likely)}{'?' if answer.reason else '.'} {status}."
