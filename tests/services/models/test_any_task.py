import openpyxl
import pytest

from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from tests.intake.files import write_csv
from tests.support.word_model import SIDE

CODES = ["01", "1", "=1+1", "a, b", "<r>&</r>", *(f"C{number:03}" for number in range(495)), "NONE", "UNLISTED"]
SITE = Task("site", "Site", {code: code for code in CODES}, "NONE")


def test_five_hundred_odd_codes_go_through_a_workbook_and_a_filter(regdesk, adopt, take, export, folder, tmp_path):
    adopt("sites", [TUMOR_GROUP, METASTASIS, SITE], reads={"left": "01", "right": "UNLISTED"})
    take(a="left unsure", b="right", c="left hedged", d="left")
    path = tmp_path / "queue.xlsx"
    assert regdesk("export", "--queue", "-w", folder, "-o", path).code == 0
    book = openpyxl.load_workbook(path)
    sheet, sites = book["Review"], book["Review"].data_validations.dataValidation[2]
    listed = book["Codes"][sites.formula1.removeprefix("Codes!").replace("$", "")]
    assert [cell.value for (cell,) in listed] == [*CODES, "undetermined"]
    assert (str(sites.sqref), sheet.column_dimensions["L"].number_format) == ("L2:L4", "@")
    sheet["L2"], sheet["L3"], sheet["L4"] = "01", "A, B", "1"
    book.save(path)
    assert "3 applied" in regdesk("import-decisions", path, "-w", folder).out
    assert [each["site"] for each in export()] == ["01", "a, b", "1", "01"]
    assert [each["site_status"] for each in export("--code", "Site=01")] == ["confirmed", "auto"]
    assert regdesk("export", "--by-patient", "-w", folder, "-o", tmp_path / "patients.xlsx").code == 0
    summary = {cells[0]: cells[4] for cells in openpyxl.load_workbook(tmp_path / "patients.xlsx")["Summary"].values}
    assert (summary["01"], summary["=1+1"], summary["<r>&</r>"]) == (2, 0, 0)


@pytest.fixture
def hand_in(regdesk, folder, tmp_path):
    def run(filled):
        return regdesk("import-decisions", write_csv(tmp_path / "in.csv", [filled, filled.values()]), "-w", folder)

    return run


def test_a_queue_from_before_an_activation_is_judged_by_what_it_showed(adopt, take, export, hand_in):
    adopt("plain")
    take(a="BR unsure")
    (waiting,) = export("--queue")
    adopt("sided", [TUMOR_GROUP, METASTASIS, SIDE], reads={"BR": "LU"})
    assert hand_in(waiting | {"tumor_group": "BR"}).code == 0
    assert export()[0]["tumor_group_status"] == "confirmed"


def test_an_answer_to_a_task_that_is_gone_is_not_dropped_in_silence(adopt, take, export, hand_in):
    adopt("sided", [TUMOR_GROUP, METASTASIS, SIDE])
    take(a="BR left unsure")
    (waiting,) = export("--queue")
    adopt("plain")
    assert "the active model lacks" in hand_in(waiting | {"tumor_group": "BR", "side": "left"}).err
    assert hand_in(waiting | {"tumor_group": "BR"}).code == 0
