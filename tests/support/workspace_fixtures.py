from contextlib import contextmanager

import pytest

from regdesk.storage.keys import Credentials
from regdesk.storage.workspace import Workspace
from tests.intake.files import write_csv
from tests.support.session import HEADERS, ScriptedSession, row
from tests.support.word_model import write_model


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def open_workspace_session(folder, tmp_path):
    """Holds the workspace as the window does, and lets go of it for the command line."""
    Workspace.create(folder).close()

    @contextmanager
    def sit(where=folder):
        with Workspace.open(where, Credentials()) as workspace:
            yield ScriptedSession(workspace, tmp_path)

    return sit


@pytest.fixture
def session(open_workspace_session):
    with open_workspace_session() as opened:
        yield opened


@pytest.fixture
def export(regdesk, folder, tmp_path, csv_rows):
    def run(*options, workspace=folder):
        path = tmp_path / "export.csv"
        path.unlink(missing_ok=True)
        ran = regdesk("export", "-w", workspace, "-o", path, *options)
        assert ran.code == 0, ran.err
        return csv_rows(path)

    return run


@pytest.fixture
def refusal(regdesk):
    def run(*arguments):
        ran = regdesk(*arguments)
        assert (ran.code, ran.err.count("\n")) == (1, 1), ran.err
        return ran.err

    return run


@pytest.fixture
def models(regdesk, folder):
    """Runs `regdesk models`, which must succeed."""

    def run(*arguments, workspace=folder):
        ran = regdesk("models", *arguments, "-w", workspace)
        assert ran.code == 0, ran.err
        return ran.out

    return run


@pytest.fixture
def adopt(models, tmp_path):
    def run(name, *tasks, **how):
        models("add", write_model(tmp_path / name, *tasks, name=name, **how))
        return models("activate", name)

    return run


@pytest.fixture
def take(regdesk, folder, tmp_path):
    """Imports reports, given as accession=text, with the active model."""

    def run(**texts):
        path = write_csv(tmp_path / "week.csv", [HEADERS, *(row(name, text, name) for name, text in texts.items())])
        ran = regdesk("import", path, "-w", folder)
        assert ran.code == 0, ran.err

    return run
