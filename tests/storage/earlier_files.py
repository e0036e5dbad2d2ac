"""Files that 0.3.0 read only in part. The workspace in frozen/earlier-reading is what 0.3.0 made of them.

To make it again, write these into an empty folder, and run the `regdesk import` of commit f7b3e0a on that, with
REGDESK_PASSPHRASE set to PASSPHRASE.
"""

from tests.intake import files
from tests.intake.files import COLON, HEADERS, SKIN, message, obr, obx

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
