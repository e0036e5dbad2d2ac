"""The revisions themselves. test_frozen.py has what a user sees of an upgraded workspace."""

import ast
import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from string import Formatter

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import Engine, event

from regdesk.domain.messages import FileProblem, Note, ProvenanceNote, Reason
from regdesk.services.pipeline import importing
from regdesk.storage import message_json, migrations
from regdesk.storage.keys import Credentials, KeyFile
from regdesk.storage.migrations import old_sentences
from regdesk.storage.schema import metadata
from regdesk.storage.sqlite import database
from regdesk.storage.workspace import Workspace
from tests.storage.freeze import FROZEN, PASSPHRASE

EARLIER_FORMATS = range(1, migrations.CURRENT_FORMAT)
FORMATS_WITH_SENTENCES = (1, 2, 3)

# Workspaces hold these codes, with these parameters. Add to them freely. To change one takes a revision.
STORED_CODES = {
    Reason: """
        unsure could_be(first,second) probably_nothing conflicting_answers rare_class no_text hedged borderline
        two_cancers uncertain_spread no_diagnosis not_pathology other_language garbled screened_out(concern)
        cancelled_by_lab preliminary text_in_attachment message_cut_short pdf_without_text
        pdf_pages_without_text(pages,scanned) may_continue_below may_start_above line_numbers_restart line_missing
        broken_row_below spoiled_id cell_full audit_sample amended_answer_differs(earlier)
        amended_after_decision(decided) amended_before_review amended_during_audit earlier_model_differs(earlier)
        recorded_reason(text) status_not_final part_withdrawn status_without_text struck_out several_reports
        text_cut_off(length) finding_in_other_column(column) finding_in_other_field(field) part_not_read
        attachment_unread message_in_pieces cells_shifted earlier_wording_again addendum_may_revise
        moved_to_other_patient same_report_for_other_patient correction_seems_older changes_unknown_report
    """,
    Note: """
        attachment_not_read unreadable_date met_once(note,place) met_several_times(more,note,place) birth_years_only
    """,
    ProvenanceNote: "no_code rare_code read_as(codes) others_read_as(codes) no_reports no_usable_reports",
    FileProblem: """
        hl7_header_damaged hl7_not_a_result hl7_no_order hl7_batch_miscounted(declared,found) hl7_no_header
        hl7_batch_not_closed footer_row damaged_file past_limit(limit) password_protected file_gone file_in_use
        file_unreadable(cause) record_too_large(limit) xml_doctype xml_too_deep(limit) unpacks_too_large(limit)
        expands_too_much(limit) line_too_long(limit) unclosed_quote office_document not_a_file picture empty_file
        markup not_text binary_workbook report_too_long(limit) too_many_pages(limit) compressed_file unknown_format
        row_above_header header_repeated too_many_columns(limit) file_changed no_sheets
        wrong_cell_count(cells,columns) column_names(headers) columns_unnamed(columns) tumors_not_reports
        results_without_text no_text_column(columns) empty_table table_without_rows empty_sheet(sheet)
        sheet_without_rows(sheet) sheet_not_read own_queue own_export own_list too_many_versions(limit) erased_before
    """,
}


@pytest.fixture
def copy_frozen(folder, monkeypatch):
    """Copies a frozen workspace to `folder`, and does not open it."""
    monkeypatch.setenv("REGDESK_PASSPHRASE", PASSPHRASE)
    return lambda name: shutil.copytree(FROZEN / name / "workspace", folder)


def open_workspace(folder):
    return Workspace.open(folder, Credentials.from_environment())


@contextmanager
def connected(folder):
    """A connection to the database as it is, with no upgrade."""
    secret = KeyFile.read(folder).unlock(Credentials.from_environment())
    engine = database.open_engine(folder / "workspace.db", secret.database_key)
    try:
        with engine.begin() as db:
            yield db
    finally:
        engine.dispose()


def rows(db, query, *parameters):
    return [tuple(row) for row in db.exec_driver_sql(query, parameters)]


def structure(db):
    """Each table, index and trigger by name. The order of a table's columns is left out, since new ones come last."""
    found = {}
    for kind, name, sql in rows(db, "SELECT type, name, sql FROM sqlite_master"):
        if kind == "table":
            found[name] = (
                set(rows(db, 'SELECT name, type, "notnull", dflt_value, pk FROM pragma_table_info(?)', name)),
                set(rows(db, 'SELECT "from", "table", "to", on_delete FROM pragma_foreign_key_list(?)', name)),
                re.findall("AUTOINCREMENT|WITHOUT ROWID|USING .*", sql),
            )
        else:  # The index behind a constraint has no SQL.
            found[name] = sql.split() if sql else rows(db, "SELECT name FROM pragma_index_info(?)", name)
    return found


def contents(db):
    tables = [name for (name,) in rows(db, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    return {name: rows(db, f"SELECT * FROM {name}") for name in tables} | {"format": rows(db, "PRAGMA user_version")}


def is_in_schema(name, kind, parents):
    return not (kind == "table" and name.startswith("search"))  # The search index is made by hand.


@pytest.mark.parametrize("number", range(1, migrations.CURRENT_FORMAT + 1))
def test_a_change_to_the_tables_has_a_revision_and_a_frozen_workspace(copy_frozen, folder, tmp_path, number):
    copy_frozen(f"format-{number}")
    open_workspace(folder).close()
    Workspace.create(tmp_path / "new", PASSPHRASE).close()
    with connected(folder) as upgraded, connected(tmp_path / "new") as new:
        assert structure(upgraded) == structure(new)
        assert compare_metadata(MigrationContext.configure(new, opts={"include_name": is_in_schema}), metadata) == []
        for db in (upgraded, new):
            assert MigrationContext.configure(db).get_current_revision() == str(migrations.CURRENT_FORMAT)
            assert rows(db, "PRAGMA user_version") == [(migrations.CURRENT_FORMAT,)]


@pytest.mark.parametrize("number", FORMATS_WITH_SENTENCES)
def test_an_upgrade_keeps_every_row_every_used_key_and_the_log_as_written(copy_frozen, folder, number):
    with connected(copy_frozen(f"messages/format-{number}")) as db:
        db.exec_driver_sql("UPDATE sqlite_sequence SET seq = seq + 5")  # As if the latest rows had been erased.
        before = contents(db)
        migrations.upgrade(db, number)
        after = contents(db)
        assert rows(db, "PRAGMA foreign_key_check") == []
        assert rows(db, "PRAGMA integrity_check") == [("ok",)]
    added = dict(after["settings"][len(before["settings"]) :])
    last_version = max(row[0] for row in before["versions"])
    assert (added["last_earlier_reading"], added["last_version_of_unknown_file"]) == (last_version, last_version)
    after["settings"] = after["settings"][: -len(added)]
    assert before.pop("diagnoses") == []  # They move to the reports, as test_frozen.py shows.
    after["shelved"] = after["staged_predictions"]
    assert {name: len(after[name]) for name in before} == {name: len(each) for name, each in before.items()}
    assert after["sqlite_sequence"] == before["sqlite_sequence"]
    assert after["log"] == [(*entry, "") for entry in before["log"]]


@pytest.mark.parametrize("number", EARLIER_FORMATS)
def test_an_upgrade_is_all_or_nothing_and_says_nothing(copy_frozen, regdesk, folder, export, caplog, number):
    with connected(copy_frozen(f"format-{number}")) as db:
        before = structure(db), contents(db)

    def fail_at_the_end(db, cursor, statement, *rest):
        if statement.startswith(f"UPDATE alembic_version SET version_num='{migrations.CURRENT_FORMAT}'"):
            raise RuntimeError

    event.listen(Engine, "after_cursor_execute", fail_at_the_end)
    try:
        assert regdesk("recovery-key", "-w", folder).code == 70
    finally:
        event.remove(Engine, "after_cursor_execute", fail_at_the_end)
    with connected(folder) as db:
        assert (structure(db), contents(db)) == before

    ran = regdesk("recovery-key", "-w", folder)
    assert (ran.code, ran.out.count("\n"), ran.err, caplog.text) == (0, 1, "", "")
    assert [entry["event"] for entry in export("--log")].count("upgraded") == 1


def test_an_upgrade_is_backed_up_first(copy_frozen, regdesk, folder, export, tmp_path):
    copy_frozen("format-3")
    upgraded = export()
    (safety_copy,) = folder.glob("*.regdesk-backup")
    assert regdesk("restore", safety_copy, "-w", tmp_path / "restored").code == 0
    assert export(workspace=tmp_path / "restored") == upgraded
    assert (tmp_path / "restored" / safety_copy.name).exists()  # It was of format 3, and so was upgraded in its turn.


def test_an_up_to_date_workspace_opens_without_alembic(copy_frozen, folder):
    copy_frozen(f"format-{migrations.CURRENT_FORMAT}")
    command = [sys.executable, "-X", "importtime", "-m", "regdesk", "recovery-key", "-w", folder]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("sqlalchemy" in imported, "alembic" in imported) == (True, False)


def test_revisions_import_nothing_that_may_change():
    package = Path(migrations.__file__).parent
    imported = {
        node.module if isinstance(node, ast.ImportFrom) else alias.name
        for file in [package / "old_sentences.py", *package.glob("versions/*.py")]
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    assert {name for name in imported if name.startswith("regdesk")} == {old_sentences.__name__}


def parameter_names(template):
    return sorted({name for _, name, _, _ in Formatter().parse(template) if name})


def test_stored_codes_keep_their_names_and_parameters():
    for catalog, listed in STORED_CODES.items():
        for entry in listed.split():
            key, *parameters = re.findall(r"\w+", entry)
            code = message_json.CODES[key]
            assert (type(code), parameter_names(code.value)) == (catalog, parameters), key


@pytest.mark.parametrize("name", ["REPORT_MESSAGES", "REJECT_REASONS", "PROVENANCE_NOTES"])
def test_each_old_sentence_becomes_its_code_in_the_form_that_is_stored(name):
    examples = {"": "café", "number": "2,000", "list": "id, âge", "message": "The file is empty."}
    sentences = getattr(old_sentences, name)
    for key, template in sentences.templates:
        sentence = "".join(literal + examples.get(kind, "") for literal, _, kind, _ in Formatter().parse(template))
        stored = json.dumps(sentences.message(sentence), separators=(",", ":"))
        message = message_json.decode(stored)
        assert (message.code.key, list(message.params)) == (key, parameter_names(message.code.value))
        assert message_json.encode(message) == stored
        assert "--" not in message.text()


def test_rejects_are_converted_however_many_and_an_unknown_sentence_is_kept(copy_frozen, folder):
    past_limit = "That is past regdesk's limit, and may mean damage. Export it again, in parts."
    unknown = 'Too "large":\n{100%}. Use CSV.'
    expected = {
        f"A line is longer than 32,000,000 characters. {past_limit}": FileProblem.PAST_LIMIT(
            limit=FileProblem.LINE_TOO_LONG(limit=32_000_000)
        ),
        "The XML is nested deeper than the limit of 256.": FileProblem.XML_TOO_DEEP(limit=256),
        "The file cannot be read (I/O error).": FileProblem.FILE_UNREADABLE(cause="I/O error"),
        unknown: Reason.RECORDED_REASON(text=unknown),
    }
    with connected(copy_frozen("format-3")) as db:
        insert = "INSERT INTO rejects (import_key, file, place, reason) VALUES (1, 'a.csv', 'whole file', ?)"
        db.exec_driver_sql(insert, [(sentence,) for sentence in expected] * 1500)
    with open_workspace(folder) as workspace:
        assert [each.reason for each in importing.rejects_of(workspace, 1)] == list(expected.values()) * 1500
