import pytest

from regdesk.domain.messages import Reason
from tests.intake.files import SKIN, drawn, read, write_drawn_pdf

LABELS, VALUES = ["Type:", "Nodes examined:", "Nodes involved:"], ["Ductal carcinoma", "21", "0"]
LISTED = "Type:\tDuctal carcinoma\nNodes examined:\t21\nNodes involved:\t0"
BLOT = "BI /W 2 /H 2 /BPC 8 /CS /G /F /AHx ID 00FFFF00> EI"


def column(texts, x):
    return "".join(drawn(text, x, 700 - 14 * line) for line, text in enumerate(texts))


def field(entries, x, y, width=200):
    return f"/Subtype/Widget/T(f{y}){entries}/DA(/F 11 Tf 0 g)/Rect[{x} {y - 2} {x + width} {y + 10}]"


@pytest.fixture
def pdf(tmp_path):
    def read_one(*pages, **more):
        (report,) = read(write_drawn_pdf(tmp_path / "a.pdf", *pages, **more)).reports
        return report.text, report.problem and report.problem.code

    return read_one


@pytest.mark.parametrize("turned", ["", "0 1 -1 0 780 0 cm "])
def test_values_stand_beside_their_labels_in_whatever_order_they_were_drawn(pdf, turned):
    assert pdf(turned + column(VALUES, 250) + column(LABELS, 50)) == (LISTED, None)


def test_form_fields_stand_beside_their_labels(pdf):
    fields = [field(f"/FT/Tx/V({value})", 250, 700 - 14 * line) for line, value in enumerate(VALUES)]
    assert pdf(column(LABELS, 50), annotations=fields[::-1]) == (LISTED, None)


def test_prose_in_two_columns_is_read_one_after_the_other(pdf):
    left, right = (
        ["The nodes show no", "sign of metastatic", "carcinoma at any level."],
        ["The margins are", "all clear."],
    )
    assert pdf(column(right, 320) + column(left, 50) + drawn("Signed", 50, 600)) == (
        "\n".join([*left, *right, "Signed"]),
        None,
    )


def test_tick_boxes_are_kept(pdf):
    boxes = [field(f"/FT/Btn/V/{state}/AS/{state}", 50, y, 12) for state, y in (("Off", 700), ("Yes", 686))]
    assert pdf(column(["Involved", "Clear"], 70), annotations=boxes) == ("[ ] Involved\n[x] Clear", None)


@pytest.mark.parametrize(
    "tick", ["52 688 m 58 694 l S 52 694 m 58 688 l S ", "52 688 6 6 re f ", drawn("X", 51.5, 687)]
)
def test_drawn_tick_boxes_are_kept(pdf, tick):
    assert (
        pdf(f"50 700 10 10 re S 50 686 10 10 re S {tick}" + column(["Involved", "Clear"], 68))[0]
        == "[ ] Involved\n[x] Clear"
    )


def test_struck_out_words_are_dropped_and_underlined_ones_are_not(pdf):
    line = drawn("Node:", 50, 700) + drawn("no", 85, 700) + drawn("metastasis", 101, 700)
    assert pdf(f"{line}84 703 m 98 703 l S")[0] == "Node:\tmetastasis"
    assert pdf(line, annotations=["/Subtype/StrikeOut/Rect[84 697 98 710]"])[0] == "Node:\tmetastasis"
    assert pdf(f"{line}84 698 m 98 698 l S") == ("Node: no metastasis", None)
    assert pdf(f"{line}20 703 m 590 703 l S") == ("Node: no metastasis", Reason.PART_NOT_READ)


@pytest.mark.parametrize("kind", ["FreeText", "Text", "Highlight"])
def test_text_boxes_and_notes_are_read(pdf, kind):
    note = f"/Subtype/{kind}/Rect[50 500 400 530]/Contents(On review: melanoma.)"
    assert pdf(drawn(SKIN, 50, 700), annotations=[note]) == (f"{SKIN}\nOn review: melanoma.", None)


@pytest.mark.parametrize("kind", ["Ink", "Stamp", "FileAttachment", "FreeText"])
def test_a_mark_that_cannot_be_read_holds_the_report(pdf, kind):
    assert pdf(drawn(SKIN, 50, 700), annotations=[f"/Subtype/{kind}/Rect[50 500 400 530]"])[1] is Reason.PART_NOT_READ


@pytest.mark.parametrize("place", ["540 0 0 600 36 60", "612 0 0 792 0 0", "400 0 0 40 50 300"])
def test_a_scan_holds_the_report_however_much_is_typed_around_it(pdf, place):
    typed = column([SKIN] * 6, 50) + drawn(SKIN, 50, 30)
    assert pdf(drawn(SKIN, 50, 700), f"q {place} cm {BLOT} Q {typed}")[1] is Reason.PDF_PAGES_WITHOUT_TEXT


@pytest.mark.parametrize(
    "picture", [f"q 200 0 0 60 50 720 cm {BLOT} Q", f"q 612 0 0 792 0 0 cm {BLOT.replace('00FFFF00', 'F0FFFFF0')} Q"]
)
def test_a_logo_or_pale_stationery_is_no_scan(pdf, picture):
    assert pdf(f"{picture} " + drawn(SKIN, 50, 500)) == (SKIN, None)


def test_a_tables_wrapped_cell_is_read_whole_beside_its_value(pdf):
    labels = column(["Nodes with metastatic", "carcinoma", "Margins involved by", "carcinoma"], 50)
    text, _ = pdf(labels + drawn("Not identified", 250, 700) + drawn("Present", 250, 672))
    assert text == "Nodes with metastatic\ncarcinoma\tNot identified\nMargins involved by\ncarcinoma\tPresent"


def test_a_cross_in_a_grid_is_read_as_its_columns_name(pdf):
    grid = column(["Finding", "Metastasis"], 50) + drawn("Present", 200, 700) + drawn("Absent", 300, 700)
    assert pdf(grid + drawn("X", 312, 686))[0].endswith("Metastasis\tAbsent")


def test_bullets_are_no_tick_boxes(pdf):
    assert pdf("52 701 5 5 re S 50 686 9 9 re f " + column(["Involved", "Clear"], 68)) == ("Involved\nClear", None)
