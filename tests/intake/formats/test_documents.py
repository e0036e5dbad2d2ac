from regdesk.intake.account import ReadAccount
from regdesk.intake.options import LayoutOptions
from regdesk.services.pipeline.reading import open_sources, read_reports
from tests.intake.files import (
    COLON,
    HEADERS,
    PDF_FONT,
    SKIN,
    pdf_stream,
    read,
    refusal,
    write_csv,
    write_pdf,
    write_pdf_objects,
    write_text,
)


def test_a_folder_accounts_for_every_file(tmp_path):
    (tmp_path / "later").mkdir()
    write_text(tmp_path / "B25-01.txt", "Café\r\n" + SKIN, "cp1252")
    write_pdf(tmp_path / "later" / "B25-02.PDF", COLON)
    write_pdf(tmp_path / "later" / "locked.pdf", COLON, locked=True)
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n")
    (tmp_path / "Thumbs.db").write_bytes(b"\0")
    reading = read(tmp_path)
    assert reading.rows == [["B25-01", "", "", "Café\n" + SKIN], ["B25-02", "", "", COLON]]
    assert [each.file for each in reading.account.rejects] == ["photo.png", "locked.pdf"]
    assert reading.account.read == 4


def test_a_scan_is_listed_as_having_no_text_layer(tmp_path):
    scan, partly = read(write_pdf(tmp_path / "a.pdf", None), write_pdf(tmp_path / "b.pdf", SKIN, None)).reports
    assert scan.text == "" and "no text layer" in str(scan.problem)
    assert partly.text == SKIN and "1 of its 2 pages" in str(partly.problem)


def test_a_pdf_keeps_its_lines_and_hyphens(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", "DIAGNOSIS:\nColon: well-\ndifferentiated adenocarcinoma.", "Margins clear.")
    assert read(path).texts == ["DIAGNOSIS:\nColon: well-differentiated adenocarcinoma.\nMargins clear."]


def one_page(path, entries, drawing, other, catalog=""):
    page = f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R{entries}>>"
    tree = [f"<</Type/Catalog/Pages 2 0 R{catalog}>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>"]
    (report,) = read(write_pdf_objects(path, [*tree, page, pdf_stream(drawing), other])).reports
    return report


def test_what_was_typed_into_a_pdf_form_is_read(tmp_path):
    field = f"<</Type/Annot/Subtype/Widget/FT/Tx/T(dx)/V({COLON})/F 4/DA(/F 11 Tf 0 g)/Rect[50 660 560 690]>>"
    form = f"/AcroForm<</Fields[5 0 R]/DR{PDF_FONT}>>"
    label = "BT /F 11 Tf 50 700 Td (DIAGNOSIS:) Tj ET"
    report = one_page(tmp_path / "a.pdf", f"/Resources{PDF_FONT}/Annots[5 0 R]", label, field, form)
    assert report.text == f"DIAGNOSIS:\n{COLON}"


def test_a_stamped_scan_is_noticed_inside_a_group_that_enlarges_it(tmp_path):
    group = pdf_stream("BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI", "/Subtype/Form/BBox[0 0 1 1]")
    drawing = "q 600 0 0 780 0 0 cm /Scan Do Q BT /F 11 Tf 50 770 Td (Fax page 1) Tj ET"
    resources = f"/Resources{PDF_FONT[:-2]}/XObject<</Scan 5 0 R>>>>"
    assert "no text layer" in str(one_page(tmp_path / "a.pdf", resources, drawing, group).problem)


def test_only_a_name_shaped_like_an_accession_makes_an_amendment(tmp_path):
    for folder, text in (("jan", COLON), ("feb", SKIN)):
        (tmp_path / folder).mkdir()
        write_text(tmp_path / folder / "scan1.txt", text)
        write_text(tmp_path / folder / "B25-01.txt", text)
    assert read(tmp_path).counts == (3, 0, 1, 0)


def test_a_report_with_commas_or_tabs_is_not_taken_for_a_table(tmp_path):
    texts = [
        "Accession:\tB25-01\nPatient:\t42\nDate:\t2025-01-23\nDiagnosis:\t" + COLON,
        "Accession\tMRN\tCollected\nB25-01\t42\t2025-01-23\n\nDIAGNOSIS\n" + COLON + "\n" + SKIN,
        "Skin, arm: nevus\nSkin, leg: nevus\nSkin, back: melanoma\nSkin, ear: cyst",
        "REPORT\n" + COLON + "\n" + SKIN,
    ]
    assert read(*(write_text(tmp_path / f"{number}.txt", text) for number, text in enumerate(texts))).texts == texts


def test_an_empty_or_missing_folder_is_refused(tmp_path):
    assert "holds no files" in refusal(tmp_path)
    assert "no file or folder" in refusal(tmp_path / "gone")


def test_progress_rises_through_several_files(tmp_path):
    paths = [
        write_csv(tmp_path / f"{name}.csv", [HEADERS, *([f"{name}{n}", "", "", COLON * 9] for n in range(300))])
        for name in "AB"
    ]
    account = ReadAccount()
    fractions = [each.fraction_read for each in read_reports(open_sources(paths, LayoutOptions(), account), account)]
    assert fractions == sorted(fractions)
    assert fractions[0] < 0.1 and 0.4 < fractions[300] < 0.6 and 0.9 < fractions[-1] <= 1
