import sys

import pytest

from tests.stress.kill_and_fill import Trial, run

SAVED = "acknowledged decisions and undos"


def test_a_killed_process_loses_no_acknowledged_decision():
    def kill_while_reviewing(trial):
        trial.kill(after_saved=trial.chance.randrange(1, 40))

    assert run(kill_while_reviewing, 3, seed=1)[SAVED] >= 3


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot limit a process's file size.")
def test_running_out_of_space_loses_no_acknowledged_decision():
    assert run(Trial.limit_file_size, 2, seed=1)[SAVED]
