"""One import in a workspace's history, with the account of what it read."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class ImportState(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    STOPPED = "stopped"
    UNDONE = "undone"


@dataclass(frozen=True)
class ImportRecord:
    key: int
    at: datetime
    user: str
    files: int
    state: ImportState
    new: int
    duplicate: int
    amended: int
    rejected: int
    erased: int  # How many of the new and amended ones have been erased or undone since.
    first_file: str
    waiting: int  # How many of its reports wait for review now.

    @property
    def read(self) -> int:
        return self.new + self.duplicate + self.amended + self.rejected
