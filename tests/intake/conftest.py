import pytest


@pytest.fixture(autouse=True)
def no_remembered_layouts(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("REGDESK_HOME", str(tmp_path_factory.mktemp("home")))
