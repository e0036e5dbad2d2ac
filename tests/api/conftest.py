import pytest

from tests.support.word_model import write_model


@pytest.fixture(scope="session")
def word_model(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("models") / "words")
