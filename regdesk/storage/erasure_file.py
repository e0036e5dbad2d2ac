"""A copy of a workspace's erasure marks outside its folder, for an older backup that is restored on this PC."""

from contextlib import suppress
from pathlib import Path

from regdesk.atomic_file import staged_file
from regdesk.paths import data_folder
from regdesk.storage.keys import Secret
from regdesk.storage.location import folder_errors
from regdesk.storage.repositories.erasures import ErasureMark


def read_marks(secret: Secret) -> set[ErasureMark]:
    """A line that is damaged is passed over."""
    marks, path = set(), _path(secret)
    with folder_errors(path.parent):
        lines = path.read_bytes().splitlines() if path.exists() else []
    for line in lines:
        with suppress(ValueError):
            mark, erasure = map(bytes.fromhex, line.decode().split())
            marks.add((mark, erasure))
    return marks


def write_marks(secret: Secret, marks: set[ErasureMark]) -> None:
    path = _path(secret)
    with folder_errors(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        with staged_file(path) as staged:
            staged.write_text("".join(f"{mark.hex()} {erasure.hex()}\n" for mark, erasure in sorted(marks)), "ascii")


def _path(secret: Secret) -> Path:
    """A workspace and its backups have one secret."""
    return data_folder() / "erasures" / f"{secret.name}.txt"
