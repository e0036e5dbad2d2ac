"""Starts the frozen app, with or without a console."""

import multiprocessing
import os
import sys

if sys.stdout is None or sys.stderr is None:  # There is no console, but libraries write to these all the same.
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115

if sys.platform == "linux":
    # A file manager or spreadsheet that regdesk opens must use the system's libraries, not the bundled ones.
    del os.environ["LD_LIBRARY_PATH"]
    if usual := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
        os.environ["LD_LIBRARY_PATH"] = usual
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # So our own child processes must set the path anew.

multiprocessing.freeze_support()

from regdesk.cli import main  # noqa: E402

main()
