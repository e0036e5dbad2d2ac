"""The Models page: importing, activating, checking and sharing a model."""

import pytest

from regdesk.domain.errors import Cancelled
from regdesk.domain.task import TUMOR_GROUP
from regdesk.evaluation.language_model import LanguageModelAnswer
from regdesk.inference.model import Model
from regdesk.inference.package import read_model, write_package
from regdesk.services.evaluation import language_models
from regdesk.services.models import library
from tests.support.word_model import write_model
from tests.ui.driver import table_rows
from tests.ui.models.teaching.helpers import active_version, listed_models
from tests.ui.sample_reports import BENIGN, BREAST, CLEAR_REPORTS, COLON, DOUBTFUL


@pytest.fixture
def import_model(user, tmp_path):
    def run(**options):
        write_package(read_model(write_model(tmp_path / "words", **options)), tmp_path / "words.regdesk-model")
        user.press("Ctrl+6", "Alt+I")
        user.choose_file(tmp_path / "words.regdesk-model")

    return run


def test_import_activate_roll_back_and_remove(user, import_model):
    user.press("Ctrl+6")
    assert "Import your reports first" in user.visible_text()
    user.import_reports(CLEAR_REPORTS)
    user.press("Ctrl+6")
    assert "Not measured on your reports" in user.visible_text()
    import_model(tasks=[TUMOR_GROUP])
    assert listed_models(user) == [("words", False), ("starter", True)]
    user.press("Alt+A")
    assert "has not been compared" in user.visible_text() and "leave the results: Metastasis" in user.visible_text()
    user.press("Return")
    assert {result.model for result in user.stored_results().values()} == {active_version(user)}
    user.press("Alt+M")
    assert not user.dialog and listed_models(user)[0] == ("words", True)
    user.press("Alt+B", "Return", "Alt+M", "Return")
    assert listed_models(user) == [("starter", True)]


def test_local_words_leave_only_with_agreement(user, import_model):
    user.import_reports(CLEAR_REPORTS)
    import_model(training={"local_vocabulary": True})
    user.press("Alt+X", "Return")
    assert "may include names or ids" in user.visible_text()
    user.press("Space", "Return")
    assert Model(user.choose_file(user.folder / "shared.regdesk-model")).version.startswith("words")


def test_an_interrupted_activation_can_be_finished(user, import_model):
    def stop(doing, fraction):
        raise Cancelled

    user.import_reports(CLEAR_REPORTS)
    import_model()
    with pytest.raises(Cancelled):
        library.activate(user.window.session.workspace, "words", stop)
    user.window.session.data_changed.emit(None)
    user.wait()
    assert "was stopped" in user.visible_text()
    user.press("Alt+F")
    assert listed_models(user)[0] == ("words", True) and "was stopped" not in user.visible_text()


def test_a_check_against_a_file_compares_with_the_active_model(user, import_model, csv_rows):
    user.import_reports(CLEAR_REPORTS)
    import_model()
    user.press("Alt+C", "Return")
    user.choose_file(user.write_csv([(BREAST, "Breast"), (BENIGN, "NONE")], "labelled.csv", ("text", "Tumor group")))
    user.press("Return")
    expected = [["This model", "2", "50.0%"], ["Active model", "2", "100.0%"]]
    assert [row[:3] for row in table_rows(user.window.models.library.details.check_tables.table)] == expected
    user.press("Alt+S")
    assert len(csv_rows(user.choose_file(user.folder / "check.csv"))) == 2
    user.press("Alt+A")
    assert [row[:3] for row in table_rows(user.find("Comparison"))] == expected


def test_a_check_uses_no_decision_that_the_model_may_have_learned_from(user, import_model):
    def check():
        user.press("Ctrl+6", "Alt+C")
        user.click("Reviewers' decisions")
        user.click("Check")

    user.import_reports([("D-1", "P1", "2025-01-10", DOUBTFUL)])
    user.press("Ctrl+2", "Return")
    check()
    assert "Tumor group, Active model: 1 report" in user.find("Summary").toPlainText()
    with user.window.session.workspace.engine.begin() as db:
        db.exec_driver_sql("UPDATE decisions SET at = '2020-01-01 00:00:00.000000'")
    import_model()
    check()
    assert "No report has been decided since" in user.visible_text()


def test_reports_of_an_earlier_starter_can_be_recoded(user, starter):
    user.import_reports(CLEAR_REPORTS)
    with user.window.session.workspace.engine.begin() as db:
        db.exec_driver_sql("UPDATE answers SET model = 'starter-00000000'")
    user.press("Ctrl+6")
    assert "An earlier model coded 3 reports" in user.visible_text()
    user.press("Alt+R", "Return")
    assert {result.model for result in user.stored_results().values()} == {starter.version}
    assert "An earlier model" not in user.visible_text()


def test_a_language_model_is_set_beside_the_model(user, monkeypatch):
    asked = []

    def ask(function, questions, monitor):
        asked.append((questions.model, questions.download))
        return {"plain": [LanguageModelAnswer("negative", 1) for _ in questions.texts]}

    monkeypatch.setattr(language_models, "in_child", ask)
    user.import_reports(CLEAR_REPORTS)
    user.press("Ctrl+6", "Alt+C")
    user.click("Also ask")
    user.tab_to("Language model")
    user.type("chatty\r")
    user.choose_file(user.write_csv([(COLON, "yes"), (BENIGN, "no")], "labelled.csv", ("text", "metastasis")))
    user.press("Return")
    assert asked == [("chatty", False)]
    assert table_rows(user.window.models.library.details.check_tables.table)[1][:3] == [
        "chatty, plain prompt",
        "2",
        "50.0%",
    ]
