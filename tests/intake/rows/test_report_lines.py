from regdesk.intake.options import ROW_ORDER, Role
from tests.intake.files import ROWS, read, refusal, write_csv

HEADERS = ["accession", "mrn", "collected", "line", "text"]
LINES = [[*row[:3], number, line] for row in ROWS for number, line in enumerate(row[3].split("\n"), 9)]


def lines(tmp_path, rows, headers=HEADERS, **options):
    return read(write_csv(tmp_path / "a.csv", [headers, *rows]), **options)


def test_lines_are_joined_and_accounted_for(tmp_path):
    reading = lines(tmp_path, LINES)
    assert reading.rows == ROWS
    assert (reading.account.read, reading.account.joined_rows, reading.account.joined_reports) == (3, 4, 2)
    assert reading.reports[1].place == "rows 4-5"


def test_a_sheet_sorted_by_another_column_gives_the_same_reports(tmp_path):
    assert sorted(lines(tmp_path, sorted(LINES, key=lambda row: -row[3])).rows) == ROWS


def test_ids_may_stand_on_the_first_line_only(tmp_path):
    assert lines(tmp_path, [row if row[3] == 9 else ["", "", "", *row[3:]] for row in LINES]).rows == ROWS
    assert lines(tmp_path, [row if row[3] == 9 else [row[0], "", "", *row[3:]] for row in LINES]).rows == ROWS


def test_a_line_with_no_number_keeps_its_place_and_a_total_is_no_report(tmp_path):
    numbered = [["B1", "7", "", number, word] for number, word in zip(["1.0", "", "3", "4E+00"], "abcd", strict=True)]
    reading = lines(tmp_path, [*numbered, ["Total", "", "", 8, ""]])
    assert (reading.texts, reading.counts) == (["a\nb\nc\nd"], (1, 0, 0, 1))


def test_one_accession_under_two_patients_stays_two_reports(tmp_path):
    reading = lines(tmp_path, [["B1", "7", "", 1, "One."], ["B1", "8", "", 2, "Two."]])
    assert (reading.texts, reading.account.shared_accessions) == (["One.", "Two."], {reading.reports[0].accession_key})


def test_without_accessions_a_report_ends_where_the_numbers_start_again(tmp_path):
    reading = lines(tmp_path, [[1, "Skin:"], [2, "nevus."], [1, "Colon:"], [2, "polyp."]], ["line", "text"])
    assert reading.texts == ["Skin:\nnevus.", "Colon:\npolyp."]


def test_a_report_sent_again_is_a_duplicate_or_an_amendment(tmp_path):
    amended = [*LINES[:2], [*LINES[0][:3], 11, "Addendum: BRAF mutated."]]
    reading = lines(tmp_path, LINES[:2] + LINES[:2] + amended)
    assert reading.counts == (1, 1, 1, 0)
    assert reading.texts[-1] == ROWS[0][3] + "\nAddendum: BRAF mutated."


def test_numbers_that_restart_with_other_words_lose_nothing_and_go_to_review(tmp_path):
    (report,) = lines(tmp_path, [["B1", "7", "", 1, "Melanoma."], ["B1", "7", "", 1, "One ellipse."]]).reports
    assert (report.text, "start again" in str(report.problem)) == ("Melanoma.\nOne ellipse.", True)


def test_one_row_per_section(tmp_path):
    rows = [["B1", "History", "Breast cancer."], ["B1", "Diagnosis", "Fat necrosis."]]
    (report,) = lines(tmp_path, rows, ["accession", "section", "text"]).reports
    assert (report.text, report.problem) == ("History:\nBreast cancer.\nDiagnosis:\nFat necrosis.", None)


def test_lines_with_no_numbers_are_not_taken_for_amendments(tmp_path):
    rows = [["accession", "text"], *([case, f"Line {word}"] for case in ("B1", "B2") for word in "abc")]
    path = write_csv(tmp_path / "a.csv", rows)
    assert "--line-column row-order or --line-column none" in refusal(path)
    assert read(path, columns={Role.LINE: (ROW_ORDER,)}).texts == ["Line a\nLine b\nLine c"] * 2
    assert read(path, columns={Role.LINE: ()}).counts == (2, 0, 4, 0)


def test_lines_under_a_merged_accession_cell_are_not_taken_for_reports(tmp_path):
    path = write_csv(
        tmp_path / "a.csv", [["accession", "text"], ["B1", "a"], ["", "b"], ["", "c"], ["B2", "d"], ["", "e"]]
    )
    assert "--line-column" in refusal(path)
    assert read(path, columns={Role.LINE: (ROW_ORDER,)}).texts == ["a\nb\nc", "d\ne"]


def test_a_broken_line_sends_its_report_to_review(tmp_path):
    reading = lines(tmp_path, [LINES[0], [*LINES[1], "surplus"], *LINES[2:]])
    assert [bool(each.problem) for each in reading.reports] == [True, True, False]
    assert reading.counts == (3, 0, 0, 1)
