import pytest

from regdesk.domain.messages import Reason
from tests.intake.files import SKIN, read, write_csv

PARTS = "".join(f"{number}. Colon, polyp {number}: hyperplastic polyp.\n" for number in range(300))


def problems(tmp_path, *texts):
    rows = [[f"B25-{number}", text] for number, text in enumerate(texts)]
    return read(write_csv(tmp_path / "a.csv", [["Accession", "Report"], *rows])).problems


@pytest.mark.parametrize("length", [255, 256, 4000, 8000])
def test_a_text_of_a_usual_limit_is_cut_off_however_it_ends(tmp_path, length):
    texts = (PARTS[:length], PARTS[: length - 1] + ".", PARTS[:length].replace("\n", "\r\n"), SKIN)
    assert problems(tmp_path, *texts) == [Reason.TEXT_CUT_OFF] * 3 + [None]


def test_another_limit_shows_in_several_texts_that_stop_at_it(tmp_path):
    texts = [PARTS[start:][:333].strip().ljust(333, "x")[:-1] + "x" for start in (0, 50, 95)]
    assert problems(tmp_path, *texts, SKIN) == [Reason.TEXT_CUT_OFF] * 3 + [None]


def test_a_whole_text_that_happens_to_have_such_a_length_is_not_held(tmp_path):
    assert problems(tmp_path, PARTS[:254] + ".", PARTS[:700] + ".") == [None, None]


def test_a_text_that_goes_on_in_the_next_column_is_joined_in_mid_word(tmp_path):
    text = f"{PARTS[:240]} Rectum: adenocarcinoma."
    reading = read(write_csv(tmp_path / "a.csv", [["Accession", "Text 1", "Text 2"], ["B1", text[:255], text[255:]]]))
    assert (reading.texts, reading.problems) == ([text], [None])
