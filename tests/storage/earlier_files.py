"""Files that 0.3.0 read only in part. The workspace in frozen/earlier-reading is what 0.3.0 made of them.

frozen/earlier-patients is what it made of those from `write_people`.

To make one again, write its files into an empty folder, and run the `regdesk import` of commit f7b3e0a on that, with
REGDESK_PASSPHRASE set to PASSPHRASE.
"""

from tests.intake import files
from tests.intake.files import COLON, HEADERS, SKIN, message, obr, obx
from tests.support.session import hl7_message

LATER = "Deeper levels show invasive melanoma."
RTF = r"{\rtf1\ansi Skin:\par nevus.}"


def document(accession, patient, text):
    return f"BAY LABORATORY\nMRN: {patient}\nAccession: {accession}\nDIAGNOSIS:\n{text}\n"


def write_all(folder):
    rows = [["A-1", "1", "", SKIN, LATER], ["A-2", "2", "6/17/60", SKIN, ""], ["", "3", "2025-01-23", SKIN, LATER]]
    rows += [["", "4", "6/17/68", RTF, ""], ["A-5", "5", "", SKIN, LATER], ["A-5", "5", "", COLON, ""]]
    files.write_csv(folder / "a.csv", [[*HEADERS, "Misc"], *rows])
    files.write_xlsx(folder / "b.xlsx", {0: '"B25-"#'}, Data=[HEADERS, [61, "6", "", SKIN]])
    in_orc = ["ORC|RE||C-7", obr("")]
    orders = [obr("").replace("OBR|1|", f"OBR|1|{number}") for number in (1, 2)]
    files.write_hl7(
        folder / "c.hl7",
        *message(*in_orc, obx(COLON), patient="7"),
        *message(*in_orc, obx(SKIN), patient="7"),
        *message(obr("C-8"), obx(f"{SKIN} | {LATER}"), patient="8"),
        *message(orders[0], obx(COLON), orders[1], obx(SKIN), patient="9"),
        *message(obr("C-10"), obx(SKIN), patient="10"),
        *message("ORC|RE||C-11", obr(""), obx(SKIN), patient=""),
    )
    files.write_text(folder / "d.txt", document("D25-012", "12", COLON) + document("D25-013", "13", SKIN))
    files.write_text(folder / "E25-014.txt", document("E25-014", "14", SKIN))
    files.write_pdf(folder / "f.pdf", document("F25-015", "15", SKIN))


def write_people(folder):
    headers = [*HEADERS, "Lab", "Surname", "First name", "DOB", "Sex"]
    rows = [
        ["A-1", "0041", "2024-01-23", COLON, "Bay", "Ash", "Ida", "25/07/1957", "F"],
        ["A-2", "41", "2024-02-23", SKIN, "Bay", "ASH", "IDA", "25/07/1957", "F"],
        ["A-3", "0041", "2024-03-23", SKIN, "Hill", "Birch", "Udo", "03/04/1940", "M"],
        ["A-4", "77", "2024-03-23", SKIN, "Hill", "Ash", "Ida", "25/07/1957", "F"],
        ["9", "5", "2022-03-23", COLON, "Bay", "Cedar", "Eva", "", ""],
        ["9", "5", "2024-06-23", SKIN, "Bay", "Cedar", "Eva", "", ""],
    ]
    files.write_csv(folder / "a.csv", [headers, *rows])
    named = (("H-1", "North", "Elm^Ona"), ("H-2", "South", "Fir^Oto"))
    files.write_text(
        folder / "b.hl7", "".join(hl7_message(name, SKIN, "8", lab=lab, who=who) for name, lab, who in named)
    )
