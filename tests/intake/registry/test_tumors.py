import csv
import gzip

import openpyxl
import pytest

from regdesk.cli import main
from regdesk.domain.errors import UserError
from regdesk.intake import limits
from regdesk.intake.options import LabelLayoutOptions
from regdesk.intake.registry.grouping_table import load_grouping
from regdesk.services.patients.registry_tumors import read_tumors
from tests.intake.files import COLON, HEADERS, write_csv, write_text, write_xlsx, write_zip

REPORTS = [HEADERS, ["B25-1", "0011", "", COLON], ["B25-2", "0012", "", COLON], ["B25-3", "0099", "", COLON]]
CODED = [["mrn", "site", "histology"], ["0011", "C18.7", "8140/3"], ["0012", "C73.9", "8260/3"]]


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert stop.value.code == bool(printed.err)
        return printed.out + printed.err

    return run


@pytest.fixture
def match(tmp_path, run):
    """Gives what was printed, and the rows of the saved table."""

    def match(labels, *options):
        if isinstance(labels, list):
            labels = write_csv(tmp_path / "tumors.csv", labels)
        output = tmp_path / "match.csv"
        reports = write_csv(tmp_path / "reports.csv", REPORTS)
        printed = run("match", "--reports", reports, "--labels", labels, "-o", output, *options)
        return printed, list(csv.DictReader(output.read_text("utf-8-sig").splitlines())) if output.exists() else []

    return match


def groups(rows):
    return [(row["report_id"], row["tumor_group"]) for row in rows if row["result"] == "matched"]


def naaccr(*patients, encoding="UTF-8", doctype=""):
    def items(values):
        return "".join(f'<n:Item naaccrId="{name}">{value}</n:Item>' for name, value in values.items())

    body = "".join(
        f"<n:Patient>{items({'patientIdNumber': number, 'nameLast': 'Müller'})}"
        + "".join(f"<n:Tumor>{items(tumor)}</n:Tumor>" for tumor in tumors)
        + "</n:Patient>"
        for number, tumors in patients
    )
    root = f'<n:NaaccrData xmlns:n="http://naaccr.org/naaccrxml">{body}</n:NaaccrData>'
    return f'<?xml version="1.0" encoding="{encoding}"?>{doctype}{root}'.encode(encoding)


BREAST = {"primarySite": "C504", "histologicTypeIcdO3": "8500", "behaviorCodeIcdO3": "3", "medicalRecordNumber": "0011"}


def test_a_canreg5_export(match):
    header = ["REGNO", "INCID", "TOP", "MOR", "BEH", "RECS"]
    tumors = [
        ["0011", "20209999", 19, 8070, 3, 1],
        ["0011", "20210699", 341, 8140, 3, 1],
        ["0012", "", 619, 8140, 3, 2],
    ]
    printed, rows = match([header, *tumors, ["0050", "20200102", 504, 8500, 2, 1], ["0051", "", "x", 8500, 3, 1]])
    assert "Read 5 tumors: 3 with a group, 1 without, 1 rejected." in printed
    assert "Matched 1 of 3 reports (33.3%) and 2 of 4 tumors (50%), by REGNO" in printed
    assert [(row["result"], row["report_id"], row["site"], row["diagnosed"]) for row in rows] == [
        ("report with no tumor", "B25-2", "", ""),
        ("report with no tumor", "B25-3", "", ""),
        ("tumor with no report", "", "C504", "2020-01-02"),
        ("tumor with no report", "", "", ""),
        ("tumor rejected", "", "", ""),
        ("matched", "B25-1", "C019", "2020"),
        ("matched", "B25-1", "C341", "2021-06"),
    ]
    assert (rows[4]["tumor_place"], rows[4]["reason"]) == ("tumors.csv, row 4", "The record is marked as deleted.")


@pytest.mark.parametrize(
    "labels",
    [
        CODED,
        [["mrn", "incid", "top", "mor"], ["11.0", "20,200,314", "187.0", "8,140"], ["１２", "", 739, "8.260"]],
        [["Patient ID", "Tumour Group"], ["0011", "gi"], ["0012", "Head and neck"]],
        [["MRN", "Group", "Topography", "Morphology"], [11, "A", "18", "M-8140/3"], [12, "B", "73.9", "82603"]],
        [
            ["Path No", "Site", "Site code", "Hist"],
            ["B25-1", "Colon", "c187", 8140],
            ["b25-2", "Neck", "C73", "8260.0"],
        ],
    ],
)
def test_labels_as_registries_write_them(match, labels):
    assert groups(match(labels)[1]) == [("B25-1", "GI"), ("B25-2", "HN")]


def test_ids_that_collide_without_their_zeros_are_not_matched(match):
    assert groups(match([["mrn", "tumor_group"], ["11", "GI"], ["011", "BR"]])[1]) == []


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ([["mrn", "site", "histology"], ["0011", 50, 8500]], "50 may be C50 or C05.0"),
        ([["mrn", "age"], ["0011", 50]], "--group-column"),
        ([["key", "tumor_group"], ["0011", "GI"]], "--join-on"),
        ([["mrn", "top", "site", "mor"], ["0011", 187, "C50.9", 8140]], "--site-column top or --site-column site"),
        ([[*CODED[0], "diagnosis date"], [*CODED[1], "02/03/2020"]], "--date-order"),
    ],
)
def test_unclear_labels_name_the_cause(match, labels, words):
    assert words in match(labels)[0]


def test_options_name_the_labels_sheet_and_columns(match, tmp_path):
    sheet = [["key", "where", "what"], CODED[1]]
    options = "--labels-sheet New --join-on key --site-column where --histology-column what"
    path = write_xlsx(tmp_path / "t.xlsx", Old=CODED, Older=CODED, New=sheet)
    assert "--labels-sheet" in match(path)[0]
    assert groups(match(path, *options.split())[1]) == [("B25-1", "GI")]


def test_reports_takes_several_files(run, tmp_path):
    files = [write_csv(tmp_path / f"{n}.csv", [HEADERS, REPORTS[n]]) for n in (1, 2)]
    assert "Matched 2 of 2 reports (100%)" in run(
        "match", "--reports", *files, "--labels", write_csv(tmp_path / "t.csv", CODED)
    )


@pytest.mark.parametrize("packing", ["plain", "gzip", "zip"])
@pytest.mark.parametrize("encoding", ["UTF-8", "Cp1252"])
def test_naaccr_xml(match, tmp_path, packing, encoding):
    content = naaccr(("1", [BREAST, {"primarySite": "C341"}]), ("2", []), encoding=encoding)
    path = write_zip(tmp_path / "tumors", {"a/tumors.XML": content, "dictionary.xml": "<NaaccrDictionary/>"})
    if packing != "zip":
        path.write_bytes(gzip.compress(content) if packing == "gzip" else content)
    printed, rows = match(path)
    assert "Read 2 tumors: 1 with a group, 1 without" in printed and "by medicalRecordNumber" in printed
    assert groups(rows) == [("B25-1", "BR")]


def test_the_user_picks_between_keys_that_disagree(match, tmp_path):
    path = tmp_path / "tumors.xml"
    path.write_bytes(naaccr(("0099", [BREAST | {"pathReportNumber1": "B24-7", "pathReportNumber2": "B25-2"}])))
    assert '--join-on "pathReportNumber" (1 report) or --join-on "medicalRecordNumber"' in match(path)[0]
    assert groups(match(path, "--join-on", "pathReportNumber")[1]) == [("B25-2", "BR")]
    assert "Its ids are: pathReportNumber, medicalRecordNumber, patientIdNumber" in match(path, "--join-on", "x")[0]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (naaccr(("1", [BREAST]))[:-30], "truncated"),
        (gzip.compress(naaccr(("1", [BREAST])))[:-30], "truncated"),
        (naaccr(("&e;", [BREAST]), doctype='<!DOCTYPE d [<!ENTITY e SYSTEM "reports.csv">]>'), "DOCTYPE"),
        (naaccr(("<a>" * 300 + "</a>" * 300, [])), "deeper than 256"),
        (gzip.compress(naaccr(("1", [])) + b" " * 3_000_000), "250 times"),
        (naaccr(("<a/>" * 2_600_000, [])), "One row or patient"),
    ],
    ids=["cut", "cut gzip", "entity", "deep", "expansion", "huge"],
)
def test_bad_xml_is_refused(match, tmp_path, monkeypatch, content, words):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1_000_000)
    (tmp_path / "tumors.xml").write_bytes(content)
    assert words in match(tmp_path / "tumors.xml")[0]


def test_a_zip_with_a_password_says_so(match, tmp_path):
    content = bytearray(write_zip(tmp_path / "t.zip", {"t.xml": naaccr()}).read_bytes())
    content[content.index(b"PK\x01\x02") + 8] |= 1
    (tmp_path / "t.zip").write_bytes(content)
    assert "password" in match(tmp_path / "t.zip")[0]


@pytest.mark.parametrize("name", ["groups.csv", "groups.xlsx"])
def test_the_group_table_loads_as_it_was_saved(run, tmp_path, name):
    run("groups", "-o", tmp_path / name)
    assert load_grouping(tmp_path / name) == load_grouping()


def test_an_edited_group_table_outranks_the_labels_groups(run, match, tmp_path):
    run("groups", "-o", tmp_path / "groups.xlsx")
    book = openpyxl.load_workbook(tmp_path / "groups.xlsx")
    book.active.insert_rows(2)
    for column, value in enumerate(["c73.9", "8000 - 8999", 3, "Endocrine"], 1):
        book.active.cell(2, column, value)
    book.save(tmp_path / "groups.xlsx")
    labels = [[*row, group] for row, group in zip(CODED, ["tumor_group", "GI", "HN"], strict=True)]
    assert groups(match(labels, "--groups", tmp_path / "groups.xlsx")[1]) == [("B25-1", "GI"), ("B25-2", "Endocrine")]


def test_a_mistake_in_the_group_table_names_its_row(match, tmp_path):
    table = write_text(tmp_path / "g.csv", "sites;histologies;behaviors;group\nC500-C509;;;BR\nC509-C500;;;BR\n")
    assert 'g.csv: Row 3: "C509-C500" is not a code or a rising range' in match(CODED, "--groups", table)[0]


@pytest.mark.parametrize(
    "headers",
    [
        "RegNo,RecS,InciD,Top,Mor,Beh",
        "Reg.No.,Rec.Stat.,Incid.Date,Topog.,Morpg.,Behav.",
        "Registry Number,Record status,Incidence date,Topography,Morphology,Behaviour",
        "PatientID,TumourRecordStatus,IncidenceDate,Topography,Morphology,Behaviour",
    ],
)
def test_every_style_of_canreg5_header_is_read(tmp_path, headers):
    rows = [
        "11,1,20240399,19,8070,3,0",
        "12,1,20240301,79,8200,3,1",
        "13,2,20240301,19,8070,3,0",
        "14,1,20240301,79,8940,0,0",
    ]
    path = write_text(tmp_path / "a.csv", "\n".join([f"{headers},ObsoleteFlagTumourTable", *rows]))
    found = read_tumors(path, LabelLayoutOptions())
    assert [(each.site, each.morphology, each.diagnosed, each.group) for each in found.tumors] == [
        ("C019", "8070/3", "2024-03", "HN"),
        ("C079", "8940/0", "2024-03-01", "NONE"),
    ]
    assert [each.reason.code.key for each in found.rejects] == ["obsolete_record", "deleted_record"]
    assert len(found.keys) == 1


@pytest.mark.parametrize(("histology", "behavior"), [("85000/3", ""), ("8140A/2", ""), ("8140A", "2"), ("85000", "3")])
@pytest.mark.parametrize("among_others", [0, 300])
def test_icd_o_4_is_refused_by_name(tmp_path, histology, behavior, among_others):
    rows = [*[["1", "C50.9", "85003", ""]] * among_others, ["2", "C50.9", histology, behavior]]
    with pytest.raises(UserError, match="ICD-O-4"):
        read_tumors(
            write_csv(tmp_path / "a.csv", [["MRN", "Site", "Histology", "Behavior"], *rows]), LabelLayoutOptions()
        )


@pytest.mark.parametrize(
    ("site", "histology", "behavior", "group"),
    [
        ("C719", 8140, 6, "OTHER"),
        ("C220", 8140, 6, "OTHER"),
        ("C719", 8720, 6, "ME"),
        ("C770", 9837, 3, "LY"),
        ("C421", 9837, 3, "LK"),
    ],
)
def test_the_site_of_a_metastasis_or_of_lymphoblasts_gives_the_right_group(site, histology, behavior, group):
    assert load_grouping().group(site, histology, behavior) == group


def test_a_control_character_in_xml_is_read_and_other_damage_is_given_its_line(tmp_path):
    items = '<Item naaccrId="primarySite">C504</Item><Item naaccrId="textRemarks">one\vtwo</Item>'
    xml = f"<NaaccrData>\n\n<Patient><Tumor>{items}</Tumor></Patient>\n</NaaccrData>"
    assert [each.site for each in read_tumors(write_text(tmp_path / "a.xml", xml), LabelLayoutOptions()).tumors] == [
        "C504"
    ]
    with pytest.raises(UserError, match="at line 3"):
        read_tumors(write_text(tmp_path / "a.xml", xml.replace("\v", "&")), LabelLayoutOptions())
