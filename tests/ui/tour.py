"""Tours that visit every page, dialog and step of the wizard, empty and full.

Each is a generator that yields a screen's name while that screen is showing.
"""

import threading

import keyring
import keyring.backends.fail
import openpyxl
from PySide6.QtGui import QAction

from regdesk.domain.errors import Cancelled
from regdesk.domain.messages import ProvenanceNote
from regdesk.domain.registry.provenance import CodeProvenance, Provenance, ReportProvenance, Support
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.evaluation.result_table import EvaluationReport, Plot, ResultTable, Series
from regdesk.services.models import library
from regdesk.services.review.decisions import decide
from regdesk.services.training import workspace_runs
from regdesk.services.training.config import HardwareEstimate, Precision
from regdesk.ui.models.teaching import hardware_step
from tests.intake.files import write_xlsx
from tests.support.word_model import SIDE, write_model
from tests.ui.models.teaching.helpers import CODES, import_patients, open_wizard, wait_for_teaching
from tests.ui.sample_reports import BENIGN, BREAST, CLEAR_REPORTS, COLON, HEADERS, PEOPLE, PEOPLE_HEADERS, blank_reports

MARKUP = "<b>R&D</b>"
_PLOT = Plot("Group", "Auto-coded", [Series("New", CODES, [0.9, 0.8, 0.7]), Series("Old", CODES, [0.8, 0.8, 0.5])])
_EVALUATION = EvaluationReport(
    ["Learned the tumor group from 105 patients.", f"Left out the code {MARKUP}."],
    [ResultTable("Overall", "On held-back patients.", ["Model", "Right"], [["New", 0.9], ["Old", 0.8]], _PLOT)],
    Provenance(
        [ReportProvenance("P001-0", "P001", 1.0, 0.02, False)],
        [CodeProvenance("P001", "LU", Support.CONTRADICTED, ["P001-0"], ProvenanceNote.READ_AS(codes="BR"))],
    ),
)


def _visit(user, **screens):
    """Reaches each named screen by a list of keys or by a button's name, yields, and closes any dialog."""
    for name, action in screens.items():
        user.click(action) if isinstance(action, str) else user.press(*action)
        yield name
        if user.dialog:
            user.press("Esc")


def _visit_pages(user, state):
    yield from _visit(
        user, **{f"{title}_{state}": [f"Ctrl+{n}"] for n, title in enumerate(user.window.page_factories, 1)}
    )


def first_day(user, monkeypatch):
    yield from _visit_pages(user, "empty")
    user.press("Ctrl+1")
    user.click("Try with sample reports")
    yield from _visit_pages(user, "samples")
    yield from _visit(user, note=["Ctrl+2", "F2"], export=["Ctrl+E"], draw=["Ctrl+5", "Alt+D"], threshold=["Alt+A"])
    user.press("Alt+D", "Return")
    yield from _visit(user, audit=["Ctrl+2"], search=["Ctrl+3", "Ctrl+F", "Z", "Z", "Return"])

    keyring.set_keyring(keyring.backends.fail.Keyring())
    user.drop(user.write_csv(CLEAR_REPORTS))
    yield "columns"
    user.press("Return")
    yield "passphrase"
    for key in ("Tab", "Return"):
        user.type("four pine trees")
        user.press(key)
    yield "recovery_key"
    user.press("Return")
    yield from _visit(user, review_done=["Ctrl+2"], unlock=["Ctrl+1", "Alt+S", "Alt+L"])


def first_month(user, monkeypatch):
    user.import_reports([*CLEAR_REPORTS, (MARKUP, MARKUP, "2025-01-10", ""), *blank_reports(1)])
    later = [("S-1", "P1", "03/04/2025", BENIGN), ("S-9", "P2", "09/10/2025", COLON)]
    book = write_xlsx(user.folder / "week.xlsx", Monday=[HEADERS, *later], Friday=[HEADERS, *blank_reports(2)])
    (user.folder / "scan.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(200))
    user.drop(user.folder / "scan.png")
    yield "error"
    user.press("Esc")
    user.drop(book, user.folder / "scan.png")
    yield "sheets"
    yield from _visit(user, date_order="Read both sheets")
    user.click("Day first")
    yield from _visit(user, imported="Code these reports", amendment=["Ctrl+2"])

    user.click("Export the queue")
    queue = openpyxl.load_workbook(path := user.choose_file(user.folder / "queue.xlsx"))
    queue["Review"].cell(2, [cell.value for cell in queue["Review"][1]].index("tumor_group") + 1, "nonsense")
    queue.save(path)
    user.click("Import decisions")
    user.choose_file(path)
    yield "conflicts"
    user.press("Esc", "Ctrl+4")
    yield from _visit(user, erase="Erase patient")
    user.click("Load the registry's tumors")
    user.choose_file(
        user.write_csv([("P2", "GI", "2022-03-12")], "tumors.csv", ("patient_id", "tumor_group", "diagnosed"))
    )
    yield "tumors"
    user.press("Return")
    user.choose("List", "Late metastasis")
    yield "late_metastasis"
    user.press("Ctrl+5", "Alt+D", "Return", "Ctrl+2", "Ctrl+F")
    user.type("sigmoid\r")
    yield from _visit(user, audited=["I", "P", "Ctrl+5"])
    user.tab_to("Audits and log")
    yield from _visit(user, log=["Right"])
    user.press("Ctrl+B")
    backup = user.choose_file(user.folder / "friday.regdesk-backup")
    user.press("Ctrl+R")
    user.choose_file(backup)
    yield "restored"
    user.press("Esc")
    next(action for action in user.window.findChildren(QAction) if action.text().startswith("&About")).trigger()
    user.wait()
    yield "about"


def who_is_who(user, monkeypatch):
    user.import_reports(PEOPLE, PEOPLE_HEADERS)
    yield from _visit(user, named_reports=["Ctrl+3"], erase_report="Erase this report", named_patients=["Ctrl+4"])
    yield from _visit(user, pick_to_merge=["M", "Down", "M"], duplicate="Check them", conflict=["M"])
    user.choose("List", "Merges")
    yield "merges"
    user.press("Ctrl+3")
    decide(user.window.session.workspace, user.stored_results()["S-2"], {"tumor_group": "NE"})
    yield from _visit(user, import_mending=["Ctrl+1"], undo_import="Undo this import")
    user.drop(user.write_csv([("D-1", "5", "03/04/2025", BENIGN)]))
    for name in ("Day first", "Code these reports"):
        user.click(name)
    yield from _visit(user, correct_dates="Correct the dates")
    user.press("Ctrl+4")
    user.choose("List", "All patients")
    user.click("Erase patient")
    user.type("417\r")
    yield "erased"
    user.press("Return")
    user.drop(user.write_csv(PEOPLE, headers=PEOPLE_HEADERS))
    yield "patient_columns"
    yield from _visit(user, erased_before=["Return"])


def teaching(user, monkeypatch):
    """With a stand-in for the training itself."""

    def train(training_run, monitor):
        for epoch in range(1, 5):
            monitor.measured("Loss", epoch, 1 / epoch)
            monitor.measured("Accuracy", epoch, 1 - 0.4 / epoch)
        while not finish.wait(0.01):
            monitor.progress("Learning", 0.4)
        training_run.folder.rmdir()
        write_model(
            training_run.folder,
            [TUMOR_GROUP, METASTASIS, SIDE],
            training={"from": library.activation_status(user.window.session.workspace).active},
        )
        return _EVALUATION

    def stop(step, fraction):
        raise Cancelled

    finish = threading.Event()
    hardware = HardwareEstimate([], 2**33, Precision.FLOAT32, 2, 16, 300_000, False, ["No graphics card was found."])
    monkeypatch.setattr(workspace_runs, "train_in_child", train)
    monkeypatch.setattr(hardware_step, "estimate_hardware", lambda *_: hardware)
    tumors = import_patients(user, [(f"P{n:03}", CODES[n % 3], [BREAST]) for n in range(105)])
    yield from _visit(user, wizard_empty=["Ctrl+6", "Alt+T"])
    user.press("Alt+C")
    wizard = open_wizard(user, tumors)
    yield "wizard_data"
    yield from _visit(user, tumor_columns="Columns", wizard_start=["Alt+N"])
    user.press("Alt+D")
    user.tab_to("The starter")
    user.press("Down", "Down", "Down")
    user.tab_to("MiniLM")
    yield from _visit(user, wizard_encoders=["Space"], wizard_hardware=["Alt+N"])
    user.click("Use the starter")
    yield from _visit(user, wizard_method=["Alt+N", "Alt+D"])
    user.press("Alt+S")
    user.wait(lambda: wizard.run.badge == "40%")
    yield "wizard_running"
    yield from _visit(user, quit=["Ctrl+Q"])
    user.press("Alt+C")
    wait_for_teaching(user)
    yield "wizard_stopped"
    finish.set()
    user.press("Alt+S")
    wait_for_teaching(user)
    yield "wizard_compare"
    yield from _visit(user, taught=["Alt+C"], activate=["Alt+A"], check=["Alt+C"], share=["Alt+X"], remove=["Alt+M"])
    yield from _visit(user, explained=["Ctrl+F"])

    try:
        library.activate(user.window.session.workspace, "words", stop)
    except Cancelled:
        monkeypatch.setattr(workspace_runs, "was_stopped", lambda _: True)
        user.window.session.data_changed.emit(None)
    user.wait()
    yield "banners"
    yield from _visit(user, discard=["Alt+D"], roll_back=["Alt+F", "Alt+B"])
    yield from _visit(user, three_tasks=["Ctrl+2"], class_search=["F3"], three_filters=["Ctrl+3"])


TOURS = (first_day, first_month, who_is_who, teaching)
