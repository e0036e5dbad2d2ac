import pytest

from regdesk.domain.errors import Cancelled
from regdesk.domain.task import TUMOR_GROUP
from regdesk.evaluation.language_model import LanguageModelAnswer
from regdesk.inference.model import Model
from regdesk.inference.package import read_model, write_package
from regdesk.services.evaluation import language_models
from regdesk.services.models import library
from tests.support.word_model import write_model
from tests.ui.registrar import BENIGN, BREAST, CLEAR, COLON, DOUBTFUL, cells
from tests.ui.teacher import active, listed


@pytest.fixture
def add(user, tmp_path):
    def run(**how):
        write_package(read_model(write_model(tmp_path / "words", **how)), tmp_path / "words.regdesk-model")
        user.press("Ctrl+6", "Alt+I")
        user.name_file(tmp_path / "words.regdesk-model")

    return run


def test_import_activate_roll_back_and_remove(user, add):
    user.press("Ctrl+6")
    assert "Import your reports first" in user.sees()
    user.imports(CLEAR)
    user.press("Ctrl+6")
    assert "Not measured on your reports" in user.sees()
    add(tasks=[TUMOR_GROUP])
    assert listed(user) == [("words", False), ("starter", True)]
    user.press("Alt+A")
    assert "has not been compared" in user.sees() and "leave the results: Metastasis" in user.sees()
    user.press("Return")
    assert {result.model for result in user.stored().values()} == {active(user)}
    user.press("Alt+M")
    assert not user.dialog and listed(user)[0] == ("words", True)
    user.press("Alt+B", "Return", "Alt+M", "Return")
    assert listed(user) == [("starter", True)]


def test_local_words_leave_only_with_agreement(user, add):
    user.imports(CLEAR)
    add(training={"local_vocabulary": True})
    user.press("Alt+X", "Return")
    assert "may include names or ids" in user.sees()
    user.press("Space", "Return")
    assert Model(user.name_file(user.folder / "shared.regdesk-model")).version.startswith("words")


def test_an_interrupted_activation_can_be_finished(user, add):
    def stop(doing, fraction):
        raise Cancelled

    user.imports(CLEAR)
    add()
    with pytest.raises(Cancelled):
        library.activate(user.window.session.workspace, "words", stop)
    user.window.session.data_changed.emit(None)
    user.wait()
    assert "was stopped" in user.sees()
    user.press("Alt+F")
    assert listed(user)[0] == ("words", True) and "was stopped" not in user.sees()


def test_a_check_against_a_file_compares_with_the_active_model(user, add, csv_rows):
    user.imports(CLEAR)
    add()
    user.press("Alt+C", "Return")
    user.name_file(user.write([(BREAST, "Breast"), (BENIGN, "NONE")], "labelled.csv", ("text", "Tumor group")))
    user.press("Return")
    expected = [["This model", "2", "50.0%"], ["Active model", "2", "100.0%"]]
    assert [row[:3] for row in cells(user.window.models.library.details.check_tables.table)] == expected
    user.press("Alt+S")
    assert len(csv_rows(user.name_file(user.folder / "check.csv"))) == 2
    user.press("Alt+A")
    assert [row[:3] for row in cells(user.find("Comparison"))] == expected


def test_a_check_uses_no_decision_that_the_model_may_have_learned_from(user, add):
    def check():
        user.press("Ctrl+6", "Alt+C")
        user.click("Reviewers' decisions")
        user.click("Check")

    user.imports([("D-1", "P1", "2025-01-10", DOUBTFUL)])
    user.press("Ctrl+2", "Return")
    check()
    assert "Tumor group, Active model: 1 report" in user.find("Summary").toPlainText()
    with user.window.session.workspace.writing() as db:
        db.exec_driver_sql("UPDATE decisions SET at = '2020-01-01 00:00:00.000000'")
    add()
    check()
    assert "No report has been decided since" in user.sees()


def test_reports_of_an_earlier_starter_can_be_recoded(user, starter):
    user.imports(CLEAR)
    with user.window.session.workspace.writing() as db:
        db.exec_driver_sql("UPDATE answers SET model = 'starter-00000000'")
    user.press("Ctrl+6")
    assert "An earlier model coded 3 reports" in user.sees()
    user.press("Alt+R", "Return")
    assert {result.model for result in user.stored().values()} == {starter.version}
    assert "An earlier model" not in user.sees()


def test_a_language_model_is_set_beside_the_model(user, monkeypatch):
    asked = []

    def ask(function, questions, monitor):
        asked.append((questions.model, questions.download))
        return {"plain": [LanguageModelAnswer("negative", 1) for _ in questions.texts]}

    monkeypatch.setattr(language_models, "in_child", ask)
    user.imports(CLEAR)
    user.press("Ctrl+6", "Alt+C")
    user.click("Also ask")
    user.tab_to("Language model")
    user.type("chatty\r")
    user.name_file(user.write([(COLON, "yes"), (BENIGN, "no")], "labelled.csv", ("text", "metastasis")))
    user.press("Return")
    assert asked == [("chatty", False)]
    assert cells(user.window.models.library.details.check_tables.table)[1][:3] == ["chatty, plain prompt", "2", "50.0%"]
