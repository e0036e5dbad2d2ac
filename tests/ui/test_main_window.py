"""What holds on every page, and closing the window."""

import threading

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLabel, QTableView
from sqlalchemy import event

from regdesk.services.review.browsing import PAGE_ROWS
from tests.ui.driver import table_rows, visit_every_page
from tests.ui.sample_reports import BREAST, CLEAR_REPORTS, METASTATIC_REPORTS, blank_reports


def test_every_table_keeps_the_rules_of_a_qt_model(user, qtmodeltester):
    user.import_reports([*CLEAR_REPORTS, *blank_reports(PAGE_ROWS + 5)])
    visit_every_page(user)
    user.press("Ctrl+2", "B", "X", "Ctrl+Z")
    for table in user.window.findChildren(QTableView):
        qtmodeltester.check(table.model())
    user.wait()
    assert len(table_rows(user.window.reports.table)) == PAGE_ROWS + 8


def test_the_gui_thread_never_touches_the_workspace(user):
    user.import_reports([*CLEAR_REPORTS, *blank_reports(2)])
    threads = set()
    event.listen(user.window.session.workspace.engine, "begin", lambda _: threads.add(threading.current_thread()))
    user.import_reports(METASTATIC_REPORTS)
    visit_every_page(user)
    user.press("Ctrl+2", "B", "Ctrl+Z", "Ctrl+E", "Return")
    user.choose_file(user.folder / "all.xlsx")
    assert threads
    assert threading.main_thread() not in threads


def test_users_text_is_never_markup_and_never_widens_the_window(user):
    name = "<b>R&D</b>" + "9" * 300
    visit_every_page(user)
    narrowest = user.window.minimumSizeHint().width()
    user.import_reports([(name, name, "2025-01-10", f"<h1>{BREAST}")])
    user.press("Ctrl+3", "F2")
    user.type("<i>" + "w" * 200)
    user.press("Return")
    visit_every_page(user)

    assert {each.textFormat() for each in user.window.findChildren(QLabel) if "<" in each.text()} == {
        Qt.TextFormat.PlainText
    }
    assert "&lt;b&gt;R&amp;D" in user.window.reports.table.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    assert user.window.reports.pane.text.toPlainText().startswith("<h1>")
    assert user.window.minimumSizeHint().width() < 2 * narrowest


def test_the_window_comes_back_at_its_size(start_window):
    user = start_window()
    user.window.resize(790, 555)
    width = user.window.width()  # Wider where the system's font needs it.
    user.press("Ctrl+Q")
    assert start_window().window.size().toTuple() == (width, 555)


def test_closing_saves_the_keys_that_were_pressed(start_window):
    user = start_window()
    user.import_reports(blank_reports(2))
    user.press("Ctrl+2")
    user.press_without_waiting("B", "P", "Ctrl+Z", "Ctrl+Q")
    assert start_window().decisions() == {"B-1": {"BR"}}


def test_closing_during_an_import_leaves_a_workspace_that_opens(start_window):
    user = start_window()
    user.import_reports(CLEAR_REPORTS)
    user.drop(user.write_csv(blank_reports(3000)))
    user.window.session.jobs.progressed.connect(
        lambda step, _: "Coding" in step and QTimer.singleShot(0, user.window.close)
    )
    user.press_without_waiting("Return")
    user.wait(user.window.isHidden)
    assert "stopped part-way" in start_window().visible_text()
