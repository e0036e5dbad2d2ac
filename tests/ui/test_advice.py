"""The window's messages name its own pages and buttons, and never a command-line option."""

import ast
import re
from pathlib import Path

import pytest

from regdesk import ui
from regdesk.domain import messages
from regdesk.domain.messages import FileProblem, MessageCode
from regdesk.ui.advice import ADVICE, WindowProblem, with_advice

# Such as --sheet, -w or REGDESK_PASSPHRASE.
COMMAND_LINE_OPTION = re.compile(r"(?<![\w-])(--[a-z][a-z-]*|-[a-z]\b)|REGDESK_[A-Z]+")
CATALOGS = [each for each in vars(messages).values() if each in MessageCode.__subclasses__()]


def test_advice_is_added_for_a_code_and_for_one_inside_another_message():
    problem = FileProblem.TUMORS_NOT_REPORTS()
    advice = ADVICE[problem.code]
    assert with_advice(problem) == f"{problem} {advice}"
    assert with_advice(FileProblem.IN_FILE(file="tumors.csv", problem=problem)) == f"tumors.csv: {problem} {advice}"


@pytest.mark.parametrize("catalog", [*CATALOGS, WindowProblem], ids=lambda catalog: catalog.__name__)
def test_no_message_that_the_window_shows_mentions_a_command_line_option(catalog):
    shown = [code for code in catalog if code is not WindowProblem.NO_SCREEN]  # That one goes to the terminal.
    assert shown
    assert [code for code in shown if COMMAND_LINE_OPTION.search(f"{code.value} {ADVICE.get(code, '')}")] == []


def test_the_windows_own_text_mentions_an_option_only_where_it_explains_a_command():
    package = Path(ui.__file__).parent
    mentions = {
        (file.relative_to(package).as_posix(), match[0])
        for file in package.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for match in COMMAND_LINE_OPTION.finditer(node.value)
    }
    assert mentions == {
        ("advice.py", "--help"),  # When there is no screen for a window.
        ("models/teaching/wizard.py", "--job"),  # How to run a saved job on a server.
        ("workspace/controller.py", "-w"),  # A nightly job may still name the workspace from before a restore.
    }
