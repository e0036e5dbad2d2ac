import random
import re
from collections import Counter
from dataclasses import replace

import pytest
from sqlalchemy import text

from regdesk.domain.errors import Cancelled, UserError
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.intake.options import LabelLayoutOptions
from regdesk.services.audit.sampling import draw_sample
from regdesk.services.patients.erasure import erase_patient
from regdesk.services.patients.lists import PatientFilter, PatientList, patient_page, report_ids, store_diagnoses
from regdesk.services.patients.registry_tumors import possible_joins, read_tumors
from regdesk.services.pipeline import importing
from regdesk.services.review import browsing, decisions
from regdesk.storage.keys import Credentials
from regdesk.storage.sqlite import database
from regdesk.storage.workspace import Workspace
from tests.intake.files import write_csv, write_text
from tests.support.session import HEADERS, ScriptedModel, cancel_at, reconciles, row


def listed(session, listing=PatientList.ALL, **wanted):
    return [each.patient_id for each in patient_page(session.workspace, PatientFilter(listing, **wanted), None).rows]


def load_diagnosis(session, patient, diagnosed):
    rows = [["patient_id", "tumor_group", "date of diagnosis"], [patient, "BR", diagnosed]]
    reports, tumors = (
        report_ids(session.workspace),
        read_tumors(write_csv(session.folder / "t.csv", rows), LabelLayoutOptions()),
    )
    assert store_diagnoses(session.workspace, list(reports), possible_joins(list(reports.values()), tumors)[0]) == 1


@pytest.mark.parametrize(
    ("registry", "reports", "days"),
    [
        ("", {"2024-01-01": "BR", "2024-04-30": "BR positive"}, None),
        ("", {"2024-01-01": "BR", "2024-05-01": "BR positive"}, 121),
        ("", {"2020-01-01": "NONE", "2024-05-01": "BR positive"}, None),
        ("", {"2024-01-01": "BR positive", "2025-01-01": "BR positive hedged"}, 366),
        ("", {"2024-01": "BR", "2024-05": "BR positive"}, 151),
        ("", {"2024-03-01": "BR", "2025": "BR positive"}, 670),
        ("", {"2024": "BR positive"}, None),
        ("", {"2024-01-01": "BR", "": "BR positive"}, None),
        ("2023-05-01", {"2024-05-01": "BR positive"}, 366),
        ("2024", {"2024-05-01": "BR positive"}, 121),
        ("2024-04-01", {"2020-01-01": "BR", "2024-05-01": "BR positive"}, None),
    ],
)
def test_late_metastasis(open_workspace_session, export, registry, reports, days):
    with open_workspace_session() as session:
        session.take(*(row(f"A-{day}", words, collected=day) for day, words in reports.items()))
        if registry:
            load_diagnosis(session, "P1", registry)
    assert [each["days_after_diagnosis"] for each in export("--late-metastasis", 120)] == [str(days)] * bool(days)
    assert export("--late-metastasis", days or 9999) == []


def test_only_a_person_takes_a_patient_off_a_list(session):
    session.take(
        row("A", "BR", collected="2023-01-01"), row("B", "GI positive"), row("C", "BR", "P2"), row("D", "NONE", "P2")
    )
    draw_sample(session.workspace, 4)
    assert listed(session, PatientList.LATE_METASTASIS) == listed(session, PatientList.SECOND_PRIMARY) == ["P1"]
    session.decide("B", "BR", "positive")
    session.take(row("B", "BR addendum"))
    assert (listed(session, PatientList.LATE_METASTASIS), listed(session, PatientList.SECOND_PRIMARY)) == (["P1"], [])
    session.decide("B", metastasis="negative")
    assert listed(session, PatientList.LATE_METASTASIS) == []
    session.take(row("B", "BR positive on deeper levels"))
    assert listed(session, PatientList.LATE_METASTASIS) == ["P1"]


def test_a_registrys_own_group_counts_as_a_cancer(session):
    groups = replace(TUMOR_GROUP, classes={**TUMOR_GROUP.classes, "THYROID": "Thyroid"})
    session.take(row("A", "BR"), row("B", "THYROID"), model=ScriptedModel(tasks=[groups, METASTASIS]))
    assert listed(session, PatientList.SECOND_PRIMARY) == ["P1"]


def test_a_correction_decides_the_patients_group_and_weights(session):
    session.take(row("later", "NONE"), row("earlier", "NONE", collected="2024"), row("nameless", "BR", ""))
    session.decide("later", "LU")
    (patient,) = patient_page(session.workspace, PatientFilter(), None).rows
    group = patient.answers["tumor_group"]
    assert [each.report.report_id for each in patient.results] == ["earlier", "later"]
    assert (group.code, group.weights[1] > 0.99, patient.first_metastasis) == ("LU", True, None)


def test_patients_come_in_pages_and_by_how_their_id_begins(session):
    session.take(*(row(f"A-{number}", "BR", f"P{number % 150:03}") for number in range(300)))
    first = patient_page(session.workspace, PatientFilter(), None)
    second = patient_page(session.workspace, PatientFilter(), first.after)
    assert [each.patient_id for each in first.rows + second.rows] == [f"P{number:03}" for number in range(150)]
    assert (len(listed(session, search="p14")), listed(session, search="%"), second.after) == (10, [], None)


def decrypted_pages(workspace):
    """Every page of the database file, the free ones too."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    content, plain = (workspace.folder / "workspace.db").read_bytes(), b""
    for start in range(0, len(content), 4096):
        page = content[start + 16 * (start == 0) : start + 4096]
        cipher = Cipher(algorithms.AES(workspace.secret.database_key), modes.CBC(page[-80:-64]))
        plain += cipher.decryptor().update(page[:-80])
    return plain.lower()


def test_erasure_leaves_nothing_even_for_someone_with_the_key(session):
    rows = [
        row("QZ-77", "BR xanthogranuloma", "90817"),
        row("QZ-77", "BR zygomycosis", "90817"),
        row("B", "kept", "P2"),
    ]
    session.take(*(row(f"F-{number}", f"filler {number}", "P3") for number in range(300)), *rows[:2])
    own_file = write_csv(session.folder / "mrn90817.csv", [HEADERS, row("QZ-78", "BR", "90817")])
    broken = [write_text(session.folder / name, "%PDF-1.4") for name in ("90817.pdf", "qz-77.pdf", "9081.pdf")]
    with_rejects = session.take_files(own_file, *broken)
    session.take(rows[2])
    load_diagnosis(session, "90817", "2011-11-11")
    session.decide("QZ-77", "LU")
    decisions.add_note(session.workspace, session.result("QZ-77").key, "Phoned the Kowalczyk ward")
    traces = [b"90817", b"qz-7", b"xanthogranuloma", b"zygomycosis", b"kowalczyk", b"2011-11-11"]
    session.workspace.overwrite_deleted_data()
    assert all(trace in decrypted_pages(session.workspace) for trace in traces)

    assert erase_patient(session.workspace, session.patient("90817")).reports == 2
    assert [trace for trace in traces if trace in decrypted_pages(session.workspace)] == []
    assert (session.workspace.folder / "workspace.db-wal").stat().st_size == 0
    assert (session.ids(search="zygomycosis"), session.ids(search="kept")) == ([], ["B"])
    assert [each.file for each in importing.rejects_of(session.workspace, with_rejects.key)].count("9081.pdf") == 1
    decided = next(entry for entry in browsing.recent_log(session.workspace) if entry.event == "decided")
    assert (decided.report_id, decided.patient_id) == (None, None)
    assert reconciles(session.workspace)
    with session.workspace.engine.begin() as db:
        db.execute(text("INSERT INTO search(search, rank) VALUES ('integrity-check', 1)"))


def test_erasure_reaches_an_id_that_marks_a_page_of_the_search_index(session):
    session.take(*(row(f"A-{number}", "BR", f"7{number:06}") for number in range(3000)))
    with session.workspace.engine.connect() as db:
        marks = db.scalars(text("SELECT term FROM search_idx")).all()
    marking = next(mark[1:] for mark in marks if len(mark[1:]) == 7)
    erase_patient(session.workspace, session.patient(marking.decode()))
    assert marking not in decrypted_pages(session.workspace)
    assert len(session.ids(search="BR")) == 2999


def test_erasure_reaches_the_copies_that_moved_rows_leave_behind(session):
    ids = [f"7{number:06}" for number in random.Random(4).sample(range(4000), 4000)]
    session.take(*(row(f"A-{number}", "BR", patient) for number, patient in enumerate(ids)))
    with session.workspace.engine.connect() as db:
        db.connection.execute("PRAGMA wal_checkpoint")
    copies = Counter(re.findall(rb"7\d{6}", decrypted_pages(session.workspace)))
    (most_copied, times), *_, (_, usual) = copies.most_common()
    assert times > usual
    erase_patient(session.workspace, session.patient(most_copied.decode()))
    assert most_copied not in decrypted_pages(session.workspace)


def test_cancelling_an_erasure_leaves_the_patient_whole_or_says_that_the_file_was_not_rewritten(session):
    session.take(*(row(f"A-{number}", "BR", f"P{number}") for number in range(1000)))
    with pytest.raises(Cancelled):
        erase_patient(session.workspace, session.patient("P777"), cancel_at("Erasing"))
    assert session.ids(search="P777") == ["A-777"]
    assert not erase_patient(session.workspace, session.patient("P777"), cancel_at("Erased")).rewritten
    assert (session.ids(search="P777"), erase_patient(session.workspace, session.patient("P1")).rewritten) == ([], True)


def test_an_erasure_says_so_if_a_long_read_keeps_the_old_pages(session, monkeypatch):
    monkeypatch.setattr(database, "_PRAGMAS", (*database._PRAGMAS, "busy_timeout = 10"))
    session.take(row("A", "BR", "P1"), row("B", "LU", "P2"))
    with session.workspace.engine.connect() as db:
        db.execute(text("SELECT * FROM reports")).all()
        assert not erase_patient(session.workspace, session.patient("P1")).rewritten
    assert erase_patient(session.workspace, session.patient("P2")).rewritten


def test_erasure_clears_the_other_patients_shared_accession_flag(open_workspace_session, export):
    with open_workspace_session() as session:
        session.take(row("A", "BR", "P1"), row("A", "BR", "P2"), row("B", "BR", ""))
    export()
    with open_workspace_session() as session:
        erase_patient(session.workspace, erased := session.patient("P1"))
        for nobody in (erased, 0):
            with pytest.raises(UserError, match="no such patient"):
                erase_patient(session.workspace, nobody)
    assert [(each["patient_id"], each["flags"]) for each in export("--changed")] == [("P2", "")]


def test_erasure_names_the_backups_that_hold_the_patient_also_after_a_restore(session, tmp_path):
    backups = [tmp_path / name for name in ("monday", "tuesday", "wednesday")]
    for number, backup in enumerate(backups):
        session.take(row(f"A-{number}", "BR", f"P{number}"))
        session.workspace.back_up(backup)
    erased = erase_patient(session.workspace, session.patient("P2"))
    assert ([path for _, path in erased.backups], erased.restored) == (backups[2:], False)
    with Workspace.restore(backups[2], tmp_path / "restored", Credentials()) as restored:
        erased = erase_patient(restored, session.patient("P1"))
    assert ([path for _, path in erased.backups], erased.restored) == (backups[1:], True)
