import pytest

from regdesk.domain.messages import text_of
from tests.intake.files import message, obr, obx, read, write_text


@pytest.fixture
def hl7(tmp_path):
    return lambda segments, end="\r": read(write_text(tmp_path / "feed.txt", end.join(segments) + end))


@pytest.mark.parametrize("end", ["\r", "\n", "\r\n", " \r\n\r\n"])
def test_a_message_gives_ids_date_lab_and_sections(hl7, end):
    results = [obx("Mass", "22636-5^Hx"), obx("Lung:"), obx("carcinoma"), obx("TTF-1 positive", "L9^Stains")]
    (report,) = hl7(message(obr(), *results), end).reports
    assert (report.report_id, report.patient_id, report.collected, report.lab) == (
        "B25-1",
        "0042",
        "2025-01-23",
        "Bay Lab",
    )
    assert report.text == "CLINICAL HISTORY:\nMass\n\nFINAL DIAGNOSIS:\nLung:\ncarcinoma\n\nSTAINS:\nTTF-1 positive"


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (r"a\.br\b\X0D\\X0A\c~d", "a\nb\nc\nd"),
        (r"H\T\E, \R\5 mm, 2\S\3, a\F\b, \H\bold\N\ \E\.br\E\ end", "H&E, ~5 mm, 2^3, a|b, bold \\.br\\ end"),
        ("H&E 10^3 and\\or melanoma", "H&E 10^3 and\\or melanoma"),
        ("Stains\nMSH-6: intact\nMSS", "Stains\nMSH-6: intact\nMSS"),
    ],
)
def test_text_is_split_first_and_unescaped_after(hl7, caplog, written, text):
    assert hl7(message(obr(), obx(written, "33746-9"))).texts == [text]
    assert not caplog.records


@pytest.mark.parametrize(
    ("identifiers", "chosen"),
    [
        ("078051120^^^^SS~77^^^^PI~0042^^^Bay^MR", "0042"),
        ("078051120^^^^SS|0039^^^^LR", "0039"),
        ("078-05-1120~55", "55"),
        ("078051120" + "|" * 16 + "078-05-1120", ""),
        ("078051120^^^^SS", ""),
    ],
)
def test_the_patient_is_chosen_by_type_and_never_by_social_security_number(hl7, identifiers, chosen):
    (report,) = hl7(message(obr(), obx("Nevus"), patient=identifiers)).reports
    assert report.patient_id == chosen and "1120" not in repr(report)


def test_orders_are_reports_and_one_accession_is_one_report(hl7):
    specimen = f"SPM|1{'|' * 16}20250105^20250106"
    synoptic = obx("C1^Adenocarcinoma^SCT", "Q1^Histologic type", "CWE")
    size = "OBX|2|NM|Q2^Size||12|mm|||||F"
    reading = hl7(message(obr(), obx("Colon."), obr("B25-2", ""), specimen, obx("Skin."), obr(), synoptic, size))
    assert reading.rows == [
        [
            "B25-1",
            "0042",
            "2025-01-23",
            "FINAL DIAGNOSIS:\nColon.\n\nSYNOPTIC REPORT:\nHistologic type: Adenocarcinoma\nSize: 12 mm",
        ],
        ["B25-2", "0042", "2025-01-05", "FINAL DIAGNOSIS:\nSkin."],
    ]


def test_attachments_and_deleted_results_are_not_text(hl7):
    (report,) = hl7(message(obr(), obx("^AP^PDF^Base64^JVBERi0x", kind="ED"), obx("Wrong case", status="D"))).reports
    assert report.text == "" and "attachment" in str(report.problem)


def test_a_change_of_status_alone_is_an_amendment(hl7):
    reading = hl7([line for status in "PRFFX" for line in message(obr(status=status), obx("Nevus"))])
    assert reading.counts == (1, 2, 2, 0)
    preliminary, final, cancelled = (text_of(each.problem) for each in reading.reports)
    assert "preliminary" in preliminary and not final and "cancelled" in cancelled


def test_a_bad_message_does_not_stop_the_batch(hl7):
    messages = [*message(obr(), obx("One")), "MSH|garbled", *message(kind="ADT^A01"), *message(obx("No order"))]
    messages += message(obr(), obx("Two"), patient="43^^^^MR")
    reading = hl7(["FHS|^~\\&", "BHS|^~\\&", *messages, "BTS|5", "FTS|1"])
    assert (reading.counts, reading.account.shared_accessions) == ((2, 0, 0, 3), {reading.reports[0].accession_key})
    assert [each.place for each in reading.account.rejects] == ["message 2", "message 3", "message 4"]


def test_a_wrong_batch_count_is_reported(hl7):
    reading = hl7(["BHS|^~\\&", *message(obr(), obx("One")), "BTS|2"])
    assert "should hold 2 messages (BTS) but holds 1" in str(reading.account.rejects[0].reason)


@pytest.mark.parametrize(("envelope", "rejects"), [(["BHS|^~\\&"], 1), ([], 0)])
def test_a_truncated_file_sends_its_last_report_to_review(hl7, envelope, rejects):
    reading = hl7(
        [*envelope, *message(obr(), obx("One")), *message(obr("B25-2"), obx("Node:"), obx("metastatic")[:-12])]
    )
    assert ["truncated" in str(each.problem) for each in reading.reports] == [False, True]
    assert reading.account.rejected == rejects


def test_network_framing_is_ignored(hl7):
    framed = ["\v" + "\r".join(message(obr(accession), obx("One"))) + "\r\x1c" for accession in ("B1", "B2")]
    assert hl7(framed).texts == ["FINAL DIAGNOSIS:\nOne"] * 2
