"""Every reason and error is a code with parameters, and reads well in every front."""

import ast
import json
import pickle
import re
from pathlib import Path
from string import Formatter

import pytest

import regdesk
from regdesk.cli import wording as command_line
from regdesk.domain import messages
from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem, MessageCode, Reason
from regdesk.domain.messages.reasons import kind_of_reason
from regdesk.intake.options import LayoutQuestion, Role
from regdesk.storage import message_json
from regdesk.ui import advice as window

CATALOGS = {catalog.__name__: catalog for catalog in MessageCode.__subclasses__()}
SHARED = [code for name, catalog in CATALOGS.items() if name in messages.__all__ for code in catalog]
SOURCE = [ast.parse(path.read_text("utf-8")) for path in Path(regdesk.__file__).parent.rglob("*.py")]


def placeholders(code):
    return {name for _, name, _, _ in Formatter().parse(code.value) if name}


def named_code(node):
    """The code that an expression such as Reason.UNSURE names, if it is one."""
    if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in CATALOGS:
        return CATALOGS[node.value.id].__members__.get(node.attr)
    return None


def test_no_two_codes_share_a_name_and_none_is_an_alias():
    assert len({code.key for code in SHARED}) == len(SHARED)
    assert [name for each in CATALOGS.values() for name, code in each.__members__.items() if code.name != name] == []


def test_every_message_is_given_the_parameters_that_its_wording_needs():
    calls = [node for tree in SOURCE for node in ast.walk(tree) if isinstance(node, ast.Call) and named_code(node.func)]
    lacking = [
        ast.unparse(call)
        for call in calls
        if not placeholders(named_code(call.func)) <= {keyword.arg for keyword in call.keywords}
    ]
    assert len(calls) > 150 and lacking == []


def test_shared_wording_names_nothing_that_only_one_front_has():
    of_one_front = re.compile(r" --[a-z]|\(--|REGDESK_|[Uu]nder [A-Z]|\b[A-Z]\w+ page\b(?<!Face page)")
    assert [code for code in SHARED if of_one_front.search(code.value)] == []


def test_each_front_words_its_own_advice():
    question = LayoutQuestion(FileProblem.WHICH_COLUMN(content="the lab"), ("Lab", "Sent by"), Role.LAB)
    error = FileProblem.IN_FILE(file="week.csv", problem=question.unanswered)
    assert str(error) == window.with_advice(error) == "week.csv: Which column holds the lab?"
    assert error.text(command_line.ADVICE) == f'{error} Add --lab-column Lab or --lab-column "Sent by".'
    assert window.with_advice(FileProblem.TUMORS_NOT_REPORTS()).endswith("teach with it under Models.")


def test_a_parameter_is_never_taken_for_a_template():
    assert str(Reason.COULD_BE(first="{second}", second="{0.__class__}")) == 'Could be "{second}" or "{0.__class__}"'


@pytest.mark.parametrize(("cells", "words"), [(1, "1 cell,"), (1200, "1,200 cells,")])
def test_a_count_agrees_with_its_noun(cells, words):
    assert words in str(FileProblem.WRONG_CELL_COUNT(cells=cells, columns=4))


def test_every_reason_can_be_offered_as_a_filter():
    assert len({kind_of_reason(reason) for reason in Reason}) == len(Reason)


def test_a_message_is_stored_as_its_code_and_parameters():
    nested = FileProblem.NO_TEXT_COLUMN(columns=FileProblem.COLUMN_NAMES(headers=("a", "b")))
    stored = message_json.encode(nested)
    assert json.loads(stored) == {"code": "no_text_column", "columns": {"code": "column_names", "headers": ["a", "b"]}}
    assert message_json.decode(stored) == nested
    assert not any("code" in placeholders(code) for code in message_json.CODES.values())


def test_an_error_keeps_its_code_between_processes():
    error = pickle.loads(pickle.dumps(UserError(FileProblem.TOO_MANY_COLUMNS(limit=2000))))
    assert (error.code, error.params) == ("too_many_columns", {"limit": 2000})
