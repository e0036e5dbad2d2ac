import csv

import pytest

from tests.intake.files import COLON, HEADERS, ROWS, SKIN, read, refusal, write_csv, write_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.txt", "\t"), ("a.dat", "|")])
def test_every_separator_and_encoding_reads_alike(tmp_path, encoding, name, separator):
    assert read(write_csv(tmp_path / name, [HEADERS, *ROWS], encoding, delimiter=separator)).rows == ROWS


@pytest.mark.parametrize(
    "rows",
    [
        [["Histology export, winter"], [], HEADERS, *ROWS],
        [["Report:", "Weekly cases"], ["Date:", "2025-12-02"], HEADERS, *ROWS],
        [["Case", "", "", "Findings"], HEADERS, *ROWS],
        [["sep=,"], HEADERS, ROWS[0], [], ["", "", "", ""], *ROWS[1:], ["  "]],
        [[" Accession # ", "MRN", "Date Collected (local)", "REPORT TEXT"], *ROWS],
        [row[::-1] for row in [HEADERS, *ROWS]],
        [["", *row, ""] for row in [HEADERS, *ROWS]],
        [HEADERS, *([f'="{row[0]}"', f'="{row[1]}"', *row[2:]] for row in ROWS)],
    ],
)
def test_an_untidy_table_reads_like_a_clean_one(tmp_path, rows):
    reading = read(write_csv(tmp_path / "a.csv", rows))
    assert (reading.rows, reading.counts) == (ROWS, (3, 0, 0, 0))


@pytest.mark.parametrize("word", ["é", "Café", "naïve", "µm", "Señor", "à", "63 ℃ № 4"])
def test_one_accent_in_a_short_utf8_file_is_kept(tmp_path, word):
    assert read(write_text(tmp_path / "a.csv", f"text\n{word}\n")).texts == [word]


def test_an_accent_far_down_a_windows_file_is_kept(tmp_path):
    rows = [["text"], *[[COLON]] * 3000, ["Café-au-lait macule."]]
    assert read(write_csv(tmp_path / "a.csv", rows, "cp1252")).texts[-1] == "Café-au-lait macule."


def test_a_nul_does_not_end_the_text(tmp_path):
    path = write_text(tmp_path / "a.csv", 'report_id,text\nB1,"Node:\0metastatic carcinoma.\vSee note."\n')
    assert read(path).texts == ["Node: metastatic carcinoma.\nSee note."]


def test_a_very_long_cell_is_read_whole_where_a_c_long_has_32_bits(tmp_path, monkeypatch):
    set_limit = csv.field_size_limit

    def as_on_windows(limit):
        if limit >= 2**31:
            raise OverflowError
        return set_limit(limit)

    set_limit(131_072)
    monkeypatch.setattr(csv, "field_size_limit", as_on_windows)
    text = "Fatty tissue. " * 15_000 + COLON
    assert read(write_csv(tmp_path / "a.csv", [["text"], [text]])).texts == [text]


def test_every_row_is_accounted_for(tmp_path):
    amended = [*ROWS[2][:3], COLON + " Addendum: MMR intact."]
    rows = [
        HEADERS,
        *ROWS,
        ROWS[0],
        amended,
        ["B25-014", "7"],
        [*ROWS[1], "surplus"],
        HEADERS,
        ["B25-015", "8", "", ""],
    ]
    reading = read(write_csv(tmp_path / "a.csv", rows))
    assert reading.counts == (4, 1, 1, 3)
    assert reading.account.read == len(rows) - 1
    assert [(each.file, each.place) for each in reading.account.rejects] == [("a.csv", f"row {n}") for n in (7, 8, 9)]
    assert "2 cells, not 4" in str(reading.account.rejects[0].reason)
    assert reading.rows[-1] == ["B25-015", "8", "", ""]
    assert not any(each.problem for each in reading.reports)


def test_an_open_quote_does_not_swallow_the_rows_below(tmp_path):
    reading = read(write_text(tmp_path / "a.csv", f'id,text\nB1,"No end here\nB2,Plain words\nB3,"{COLON}"\n'))
    assert reading.texts == ["Plain words", COLON]
    assert [each.place for each in reading.account.rejects] == ["row 2"]


def test_a_file_that_ends_inside_a_cell_says_it_is_cut_short(tmp_path):
    reading = read(write_text(tmp_path / "a.csv", f'id,text\nB1,"{COLON}"\nB2,"Lung: no evidence'))
    assert reading.texts == [COLON]
    assert "cut short" in str(reading.account.rejects[0].reason)


def test_untidy_quotes_in_pairs_are_read(tmp_path):
    path = write_text(tmp_path / "a.tsv", 'id\ttext\nB1\t"Mole" of the back, benign\nB2\t"Two\nlines" \n')
    assert read(path).texts == ["Mole of the back, benign", "Two\nlines"]


def test_a_report_that_runs_into_the_next_row_goes_to_review(tmp_path):
    text = "id,mrn,text\nB1,1,Breast: fat necrosis and\ninvasive ductal carcinoma\nB2,2,Skin: nevus\nTotal rows: 2\n"
    first, second = read(write_text(tmp_path / "a.csv", text)).reports
    assert "may hold more of its text" in str(first.problem)
    assert not second.problem


def test_a_header_sorted_into_the_rows_loses_none_in_silence(tmp_path):
    assert read(write_csv(tmp_path / "a.csv", [ROWS[0], HEADERS, *ROWS[1:]])).counts == (2, 0, 0, 1)


def test_a_table_with_no_header_keeps_its_first_row(tmp_path):
    reading = read(write_csv(tmp_path / "a.csv", [["B25-001", COLON], ["B25-002", SKIN]]))
    assert reading.rows == [["B25-001", "", "", COLON], ["B25-002", "", "", SKIN]]


def test_equal_text_alone_never_merges_reports(tmp_path):
    path = write_csv(tmp_path / "a.csv", [["text"], [SKIN], [SKIN]])
    assert read(path).counts == (2, 0, 0, 0)
    assert read(path, path).counts == (2, 2, 0, 0)


@pytest.mark.parametrize("accession", ["N/A", "NULL", "-", "#N/A", "1.23457E+11"])
def test_a_placeholder_does_not_make_one_report_amend_another(tmp_path, accession):
    rows = [HEADERS, [accession, "7", "", COLON], [accession, "7", "", SKIN], [accession, "8", "", SKIN]]
    reading = read(write_csv(tmp_path / "a.csv", rows))
    assert (reading.counts, reading.account.shared_accessions) == ((3, 0, 0, 0), set())


def test_an_id_that_a_spreadsheet_spoiled_goes_to_review(tmp_path):
    (report,) = read(write_csv(tmp_path / "a.csv", [HEADERS, ["B1", "9.87654E+11", "", COLON]])).reports
    assert "spoiled" in str(report.problem)


def test_unknown_and_partial_dates_keep_their_rows(tmp_path):
    dates = ["99999999", "2020", "202003", "20200399", "", "next week"]
    reading = read(write_csv(tmp_path / "a.csv", [HEADERS, *([f"B{n}", "", d, SKIN] for n, d in enumerate(dates))]))
    assert [each.collected for each in reading.reports] == ["", "2020", "2020-03", "2020-03", "", ""]
    assert reading.account.summary().endswith("0 rejected. Row 7: The date could not be read, and was left empty.")


def dated(tmp_path, dates):
    return write_csv(tmp_path / "a.csv", [HEADERS, *([f"B{n}", "", date, SKIN] for n, date in enumerate(dates))])


@pytest.mark.parametrize(("last", "expected"), [("25/06/2025", "2025-02-03"), ("06/25/2025", "2025-03-02")])
def test_the_last_row_settles_the_date_order_for_all(tmp_path, last, expected):
    reports = read(dated(tmp_path, ["03/02/2025"] * 300 + [last])).reports
    assert {each.collected for each in reports} == {expected, "2025-06-25"}


@pytest.mark.parametrize(
    "dates", [["03/02/2025", "04/05/2025"], ["25/06/2025", "06/25/2025"], [""] * 300 + ["03/02/2025"]]
)
def test_an_unsettled_date_order_names_the_option(tmp_path, dates):
    assert "--date-order day-first or --date-order month-first" in refusal(dated(tmp_path, dates))
