"""Remembers where unfinished files are, so that the next start can delete any that a killed process left behind."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from regdesk.paths import data_folder

_RECORD_NAME = re.compile(r"(\d+)(\.regdesk-[0-9a-f]{12}\.part)")  # The process's id, and the unfinished file's name.


@contextmanager
def staging_path(beside: Path) -> Iterator[Path]:
    """Gives an unused, hidden name next to `beside`. It stays on record for as long as something has that name."""
    staged = beside.with_name(f".regdesk-{os.urandom(6).hex()}.part")
    record = _records() / f"{os.getpid()}{staged.name}"
    with suppress(OSError):  # An export must not fail for want of a data folder.
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_bytes(os.fsencode(staged.absolute().parent))
    try:
        yield staged
    finally:
        with suppress(OSError):
            if not staged.exists():
                record.unlink()


def delete_abandoned_files() -> None:
    """Deletes each unfinished file whose process has ended. One on a drive that is not there waits for a later call."""
    for record in _records().glob("*.part"):
        with suppress(OSError):
            if (name := _RECORD_NAME.fullmatch(record.name)) and not _is_running(int(name[1]), record.stat().st_mtime):
                staged = Path(os.fsdecode(record.read_bytes()), name[2])
                if staged.is_dir():
                    shutil.rmtree(staged)
                else:
                    staged.unlink(missing_ok=True)
                if staged.parent.is_dir():
                    record.unlink()


def _is_running(process_id: int, recorded_at: float) -> bool:
    """A process that started after the record was made only has the same id."""
    import psutil

    try:
        process = psutil.Process(process_id)
        return bool(process.create_time() <= recorded_at + 2 and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


def _records() -> Path:
    return data_folder() / "unfinished"
