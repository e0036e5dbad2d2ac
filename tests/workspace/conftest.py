from contextlib import contextmanager

import pytest

from regdesk.store.keys import Credentials
from regdesk.store.workspace import Workspace
from tests.workspace.desk import Desk


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def at_desk(folder, tmp_path):
    """Holds the workspace as the window does, and lets go of it for the command line."""
    Workspace.create(folder).close()

    @contextmanager
    def sit(where=folder):
        with Workspace.open(where, Credentials()) as workspace:
            yield Desk(workspace, tmp_path)

    return sit


@pytest.fixture
def desk(at_desk):
    with at_desk() as opened:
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
