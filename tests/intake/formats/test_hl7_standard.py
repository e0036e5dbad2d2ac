"""What the HL7 standard allows beyond plain OBX text, and what labs send in spite of it."""

from base64 import b64encode

import pytest

from regdesk.domain.messages import Reason
from tests.intake.files import COLON, SKIN, message, obr, obx, read, write_hl7, write_pdf

HEADING = "FINAL DIAGNOSIS:\n"
RTF = r"{\rtf1\ansi Skin:\par melanoma.}"


@pytest.fixture
def hl7(tmp_path):
    return lambda *segments: read(write_hl7(tmp_path / "feed.hl7", *segments))


def with_header(segments, position, value):
    fields = (segments[0] + "|" * 8).split("|")
    fields[position - 1] = value
    return ["|".join(fields), *segments[1:]]


def payload(kind, content):
    return obx(f"^{kind}^Base64^{b64encode(content).decode()}", kind="ED")


@pytest.mark.parametrize(
    ("segments", "text"),
    [
        ([obx("Left: benign | Right: ER+ | carcinoma")], "Left: benign | Right: ER+ | carcinoma"),
        (["OBX|1|TX|22637-3||Left: benign | Right: carcinoma"], "Left: benign | Right: carcinoma"),
        (
            ["OBX|1|TX|22637-3||Skin: mela", "ADD|noma.~Margins", "ADD| clear.||||||F"],
            "Skin: melanoma.\nMargins clear.",
        ),
        ([obx("Arm: nevus."), "ADD|Back: melanoma."], "Arm: nevus.\nBack: melanoma."),
        ([obx(r"S\XC3A9\zary, S\XC3\\XA9\zary, S\XE9\zary")], "Sézary, Sézary, Sézary"),
        ([obx(RTF.replace("\\", "\\E\\"), kind="FT")], "Skin:\nmelanoma."),
        ([obx(part.replace("\\", "\\E\\")) for part in (RTF[:19], RTF[19:])], "Skin:\nmelanoma."),
        ([obx("^TEXT^PLAIN^A^Skin: melanoma.", kind="ED")], "Skin: melanoma."),
        ([payload("TEXT^PLAIN", "Sézary".encode())], "Sézary"),
        ([payload("AP^RTF", RTF.encode())], "Skin:\nmelanoma."),
        ([obx("OTH^Other^HL70353^^^^^^Skin: melanoma", kind="CWE")], "Skin: melanoma"),
        ([obx("N1^Nevus^L^^^^^^with melanoma in situ", kind="CWE")], "Nevus (with melanoma in situ)"),
        (
            [obx(line, "L1^Final diagnosis", "ST") for line in ("Negative for", "carcinoma.")],
            "Negative for\ncarcinoma.",
        ),
        ([obx("Melanoma.", status="D"), obx("Nevus.", status="C")], "Nevus."),
    ],
)
def test_text_is_read_in_full(hl7, segments, text):
    reading = hl7(*message(obr(), *segments))
    assert (reading.texts, reading.problems) == ([HEADING + text], [None])


def test_an_attached_pdf_is_read_unless_it_is_a_copy(hl7, tmp_path):
    copy, more = (payload("AP^PDF", write_pdf(tmp_path / "a.pdf", text).read_bytes()) for text in (SKIN, COLON))
    reading = hl7(*message(obr(), obx(SKIN), copy), *message(obr("B25-2"), obx(SKIN), more))
    assert reading.texts == [HEADING + SKIN, f"{HEADING}{SKIN}\n\nATTACHMENT:\n{COLON}"]
    assert reading.problems == [None, None]


@pytest.mark.parametrize(
    "attachment",
    [
        payload("AP^PDF", b"%PDF-broken"),
        payload("IM^TIFF", b"II*\0"),
        obx("12^^AP^PDF", kind="RP"),
        payload("TEXT^XML", b"<a b='c'/>"),
        obx("^AP^PDF^^JVBERi0x", kind="ED"),
    ],
)
def test_an_attachment_that_is_not_read_holds_the_report_and_is_named(hl7, attachment):
    reading = hl7(*message(obr(), obx(SKIN * 9), attachment))
    assert reading.problems == [Reason.ATTACHMENT_UNREAD]
    assert "Message 1: The message has an attachment that could not be read" in reading.account.summary()


def test_each_message_has_its_own_character_set(tmp_path):
    sets = {"UNICODE UTF-8": "utf-8", "8859/1": "latin-1", "8859/2": "iso8859_2", "": "cp1252"}
    texts = ["Sézary, 3 µm", "Sézary, 3 µm", "Łagodne znamię", "Paget’s"]
    (path := tmp_path / "a.hl7").write_bytes(
        b"".join(
            "\r".join([*with_header(message(obr(encoding), obx(text)), 18, name), ""]).encode(encoding)
            for (name, encoding), text in zip(sets.items(), texts, strict=True)
        )
    )
    assert read(path).texts == [HEADING + text for text in texts]


@pytest.mark.parametrize(
    ("order", "results", "problem"),
    [
        *((status, "F", Reason.STATUS_NOT_FINAL) for status in "AMNOYZ"),
        *(("F", statuses, Reason.PRELIMINARY) for statuses in ("P", "FI", "R")),
        ("", "P", Reason.PRELIMINARY),
        *(
            (order, results, Reason.CANCELLED_BY_LAB)
            for order, results in (("W", "F"), ("", "X"), ("C", "W"), ("F", "DD"))
        ),
        *((order, results, None) for order, results in (("", " "), ("C", "FC"), ("f", "f"))),
    ],
)
def test_every_status_must_be_final_or_corrected(hl7, order, results, problem):
    reading = hl7(*message(obr(status=order), *(obx(SKIN, status=status.strip()) for status in results)))
    assert reading.problems == [problem] and SKIN in reading.texts[0]


def test_a_withdrawal_amends(hl7):
    reading = hl7(*message(obr(), obx(COLON)), *message(obr(status="W"), obx(COLON)))
    assert (reading.counts, reading.problems) == ((1, 0, 1, 0), [None, Reason.CANCELLED_BY_LAB])


def test_a_diagnosis_that_is_withdrawn_with_nothing_in_its_place_holds_the_report(hl7):
    assert hl7(*message(obr(), obx(COLON, status="W"), obx("Two cores.", "22634-0"))).problems == [
        Reason.PART_WITHDRAWN
    ]


def test_a_new_status_alone_keeps_the_text(hl7):
    made_final = message(obr(), obx("", status="U"))
    reading = hl7(*message(obr(status="P"), obx(COLON)), *made_final, *made_final)
    assert (reading.texts, reading.problems) == ([HEADING + COLON] * 2, [Reason.PRELIMINARY, None])
    assert reading.counts == (1, 1, 1, 0)
    assert hl7(*made_final).problems == [Reason.STATUS_WITHOUT_TEXT]


@pytest.mark.parametrize("purpose", "TD")
def test_a_test_message_is_no_report(hl7, purpose):
    reading = hl7(*with_header(message(obr(), obx(COLON)), 11, purpose))
    assert (reading.reports, [each.reason.code.key for each in reading.account.rejects]) == ([], ["hl7_test_message"])


@pytest.mark.parametrize(
    "order", [["ORC|RE||B25-7^LAB", obr("")], [obr(""), "SPM|1|^B25-7&LAB"], [obr(""), "SPM|1|B25-7"]], ids=str
)
def test_the_accession_may_be_in_orc_or_spm(hl7, order):
    reading = hl7(*message(*order, obx(COLON)), *message(*order, obx(SKIN)))
    assert ([each.report_id for each in reading.reports], reading.counts) == (["B25-7"] * 2, (1, 0, 1, 0))


def test_two_orders_with_no_accession_stay_two(hl7):
    orders = [obr("").replace("OBR|1|", f"OBR|1|{number}") for number in (1, 2)]
    assert hl7(*message(orders[0], obx(COLON), orders[1], obx(SKIN))).texts == [HEADING + COLON, HEADING + SKIN]


def test_a_message_that_comes_in_pieces_is_joined_or_else_reviewed(hl7):
    first, other = message(obr(), obx(SKIN), "DSC|K7|F"), message(obr("B25-2"), obx(SKIN))
    rest = [with_header(first, 14, "K7")[0], obx(COLON)]
    joined = hl7(*first, *other, *rest)
    assert (joined.texts[1], joined.problems) == (f"{HEADING}{SKIN}\n{COLON}", [None, None])
    assert hl7(*first, *other).problems == [None, Reason.MESSAGE_IN_PIECES]
    assert hl7(*rest).counts == (0, 0, 0, 1)


def test_the_reason_for_the_test_is_read_as_history_and_holds_nothing(hl7):
    request = obr().replace("0815" + "|" * 6, "0815" + "|" * 6 + "Rule out melanoma")
    coded = "DG1|1||D48.5^Neoplasm of uncertain behavior of skin^I10"
    reading = hl7(*message(request, obx(SKIN), coded, "NK1|1|Test^One|SPO|The flat above the old corner shop"))
    history = "CLINICAL HISTORY:\nRule out melanoma\nNeoplasm of uncertain behavior of skin"
    assert (reading.texts, reading.problems) == ([f"{HEADING}{SKIN}\n\n{history}"], [None])


def test_names_that_sound_like_tumors_hold_nothing(hl7):
    segments = with_header(message(obr() + "|||1^MYELOMUS^JOHN", obx(SKIN), patient="7||Gleason^Paget"), 4, "BC Cancer")
    reading = hl7(*segments, "OBX|2|XAD|A^Address||1 Long Lane^^Town||||||F", "NTE|1||Seen.", "GT1|1||Test^One")
    assert (reading.texts, reading.problems) == ([f"{HEADING}{SKIN}\n\nCOMMENT:\nSeen."], [None])


@pytest.mark.parametrize("name", ["^^^L1^Positive nodes", "Positive nodes"])
def test_a_question_is_found_wherever_it_is_named(hl7, name):
    assert hl7(*message(obr(), obx("3", name, "NM"), "NTE|1||Apex | 1 of 2")).texts == [
        "SYNOPTIC REPORT:\nPositive nodes: 3\n\nCOMMENT:\nApex | 1 of 2"
    ]


def test_a_finding_in_an_unknown_segment_is_shown_and_named(hl7):
    reading = hl7(*message(obr(), obx(SKIN), f"ZDX|1|{COLON}"))
    assert reading.texts[0].endswith(COLON) and "outside the report's text, in ZDX-2" in reading.account.summary()
