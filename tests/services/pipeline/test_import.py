import json
import random
import shutil
from dataclasses import replace

import pytest
from sqlalchemy import select

from regdesk.domain.errors import Cancelled, UserError
from regdesk.domain.messages import Reason
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.paths import STARTER_MODEL
from regdesk.services.pipeline import concurrency, importing
from regdesk.services.review import browsing
from regdesk.storage.location import default_folder
from regdesk.storage.schema import embeddings
from tests.intake.files import write_csv, write_text
from tests.support.session import BENIGN, BREAST, HEADERS, ScriptedModel, hl7_message, reconciles, row


def test_import_needs_no_setup_and_export_matches_classify(regdesk, export, csv_rows, tmp_path):
    week = write_csv(tmp_path / "in.csv", [HEADERS, row("A-1", BREAST), row("A-2", BENIGN), row("A-3", "")])
    ran = regdesk("import", week)
    assert (ran.code, "recovery-key" in ran.out) == (0, True)
    assert regdesk("classify", week, "-o", tmp_path / "direct.csv").code == 0
    assert export(workspace=default_folder()) == csv_rows(tmp_path / "direct.csv")


def test_every_row_is_accounted_for_across_imports(regdesk, open_workspace_session, folder, tmp_path):
    rows = [row("A-1", BREAST), row("A-1", BREAST), row("A-2", BENIGN), [*row("A-3", BENIGN), "too", "many"]]
    first = regdesk("import", write_csv(tmp_path / "1.csv", [HEADERS, *rows]), "-w", folder)
    assert "Read 4: 2 new, 1 duplicate, 0 amended, 1 rejected." in first.out
    rows = [row("A-1", BREAST), row("A-2", BENIGN + " Signed."), row("", BENIGN), row("", BENIGN, patient="P2")]
    second = regdesk("import", write_csv(tmp_path / "2.csv", [HEADERS, *rows]), "-w", folder)
    assert "Read 4: 2 new, 1 duplicate, 1 amended, 0 rejected." in second.out
    with open_workspace_session() as session:
        later, earlier = importing.import_history(session.workspace)
        assert (later.read, later.first_file, earlier.read, earlier.state) == (4, "2.csv", 4, "finished")
        assert [each.place for each in importing.rejects_of(session.workspace, earlier.key)] == ["row 5"]
        assert reconciles(session.workspace)
        with session.workspace.engine.connect() as db:
            assert set(db.scalars(select(embeddings.c.report))) == {each.key for each in session.listed()}


def test_a_cancelled_import_keeps_its_account_and_the_next_brings_the_rest(session):
    rows = [row(f"A-{number}", "BR") for number in range(600)]

    def cancel(doing, fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        session.take(*rows, progress=cancel)
    (stopped,) = importing.import_history(session.workspace)
    assert (stopped.state, stopped.new) == ("stopped", len(session.ids()))
    assert 0 < stopped.new < 600
    again = session.take(*rows)
    assert (again.duplicate, again.new) == (stopped.new, 600 - stopped.new)
    assert reconciles(session.workspace)


def test_a_long_file_is_accounted_for_across_its_transactions(session, monkeypatch):
    monkeypatch.setattr(concurrency, "_CHUNK_REPORTS", 9)
    chance = random.Random(0)
    rows = [(f"A-{chance.randrange(100)}", chance.choice(["BR", "LU"]), f"P{chance.randrange(2)}") for _ in range(300)]
    held, done = {(name, patient) for name, _, patient in rows}, session.take(*(row(*each) for each in rows))
    last = {(name, patient): text for name, text, patient in rows}
    first = {(name, patient): text for name, text, patient in reversed(rows)}
    # The first wording, sent again after another and last of all, is one more version.
    returned = sum(
        last[each] == first[each] and {(each[0], x, each[1]) for x in ("BR", "LU")} <= set(rows) for each in held
    )
    assert (done.new, done.read) == (len(held), len(rows)) and done.new + done.amended >= len(set(rows)) + returned
    stored = {(each.report.report_id, each.report.patient_id): each for each in session.listed()}
    assert {key: each.answers["tumor_group"].prediction.suggested for key, each in stored.items()} == last
    shared = {name for name, _ in held if {(name, "P0"), (name, "P1")} <= held}
    assert {each.report.report_id for each in session.listed() if each.shared_accession} == shared


def test_an_import_keeps_the_reports_that_a_later_one_amended(session):
    first = session.take(row("A", "BR unsure"), row("A", "BR unsure signed"), row("B", "LU"), row("C", "GI unsure"))
    second = session.take(row("D", "GI"), row("A", "LU addendum"))
    assert (session.ids(import_key=first.key), session.ids(import_key=second.key)) == (["A", "C", "B"], ["A", "D"])
    assert [each.waiting for each in importing.import_history(session.workspace)] == [1, 2]
    assert (session.ids(search="signed"), session.ids(search="addendum")) == ([], ["A"])


def test_hl7_amendments_and_a_shared_accession(regdesk, folder, export, tmp_path):
    messages = [hl7_message("M-1", BENIGN)]
    messages += [hl7_message("97 81", BREAST + more, who) for who in ("P1", "P2") for more in ("", " Signed.")]
    feed = write_text(tmp_path / "feed.hl7", "".join(messages))
    assert "Read 5: 3 new, 0 duplicate, 2 amended" in regdesk("import", feed, "-w", folder).out
    assert "Read 5: 0 new, 5 duplicate, 0 amended" in regdesk("import", feed, "-w", folder).out
    flags = "Amended (version 2); This accession is also under another patient"
    assert [each["flags"] for each in export()] == ["", flags, flags]


def test_an_accession_is_shared_only_within_a_lab_and_across_imports(session):
    session.take(row("A-1", "BR", "P1", lab="Bay"))
    session.take(row("A-1", "BR", "P2", lab="Bay"), row("A-1", "BR", "P3", lab="Hill"))
    session.take(row("N/A", "BR", "P4"), row("N/A", "BR", "P5"))
    assert {each.report.patient_id for each in session.listed() if each.shared_accession} == {"P1", "P2"}


def test_earlier_versions_are_kept_and_a_file_read_again_brings_none_back(session):
    session.take(row("A-1", "BR first"))
    session.take(row("A-1", "BR second"), row("A-1", "BR third", collected=""))
    assert session.take(row("A-1", "BR first")).duplicate == 1
    found = browsing.detail(session.workspace, session.result("A-1").key)
    assert (found.result.report.text, found.result.report.collected) == ("BR third", "2025-01-31")
    assert [text for _, text in found.earlier] == ["BR second", "BR first"]


@pytest.mark.parametrize(
    ("versions", "code"),
    [
        (["BR", "BR signed"], "BR"),
        (["BR", "NONE"], ""),
        (["BR", "NONE", "NONE signed"], ""),
        (["NONE hedged", "NONE addendum"], ""),
        (["BR hedged", "BR unsure", "BR signed"], ""),
        (["BR unsure", "BR signed"], "BR"),
    ],
)
def test_an_amendment_waits_unless_nothing_can_have_been_missed(session, versions, code):
    for text in versions:
        session.take(row("A-1", text))
    assert session.group("A-1").code == code


def test_a_preliminary_report_waits_until_it_is_final(session):
    session.take_hl7(hl7_message("A-1", "BR", status="P"))
    assert "preliminary" in str(session.group("A-1").reason)
    session.take_hl7(hl7_message("A-1", "BR"))
    assert session.group("A-1").code == "BR"


@pytest.mark.parametrize("text", ["BR", "withdrawn"])
def test_a_cancellation_always_shows_and_returns_a_decided_report_to_review(session, text):
    session.take_hl7(hl7_message("A-1", "BR"))
    session.decide("A-1", "BR", "negative")
    session.take_hl7(hl7_message("A-1", text, status="X"))
    result = session.result("A-1")
    assert [answer.code for answer in result.answers.values()] == ["", ""]
    session.decide("A-1", metastasis="negative")
    assert Reason.CANCELLED_BY_LAB() in session.result("A-1").reasons + session.result("A-1").flags


def test_another_model_codes_new_reports_and_changes_no_decision(
    regdesk, open_workspace_session, folder, export, tmp_path
):
    other = shutil.copytree(STARTER_MODEL, tmp_path / "model")
    manifest = json.loads((other / "manifest.json").read_bytes())
    write_text(other / "manifest.json", json.dumps(manifest | {"name": "local"}))
    with open_workspace_session() as session:
        session.take(row("A-1", BREAST))
        session.decide("A-1", "SA")
    before = export()
    week = write_csv(tmp_path / "in.csv", [HEADERS, row("A-1", BREAST), row("A-2", BREAST)])
    assert regdesk("import", week, "-w", folder, "--model", other).code == 0
    decided, new = export()
    assert ([decided], decided["tumor_group"]) == (before, "SA")
    assert new["model_version"].startswith("local-")


def test_a_model_may_reword_its_classes_but_not_reorder_them(session):
    session.take(row("A-1", "BR"))
    reordered = replace(TUMOR_GROUP, classes=dict(sorted(TUMOR_GROUP.classes.items())))
    with pytest.raises(UserError, match="other questions"):
        session.take(row("A-2", "BR"), model=ScriptedModel("other", [reordered, METASTASIS]))
    reworded = replace(TUMOR_GROUP, classes={**TUMOR_GROUP.classes, "BR": "Mammary"})
    assert session.take(row("A-2", "BR"), model=ScriptedModel("other", [reworded, METASTASIS])).new == 1
