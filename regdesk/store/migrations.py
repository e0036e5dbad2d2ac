"""Brings a workspace's tables to this release's format."""

from collections.abc import Callable

from sqlalchemy import Connection

from regdesk.store import sqlite
from regdesk.store.schema import metadata

# The first step takes format 1 to format 2, and so on. A step never changes once released.
STEPS: list[Callable[[Connection], None]] = []


def current_format() -> int:
    return 1 + len(STEPS)


def create(db: Connection) -> None:
    metadata.create_all(db)
    sqlite.create_extras(db)
    sqlite.store_format(db, current_format())


def migrate(db: Connection) -> None:
    for step in STEPS[sqlite.stored_format(db) - 1 :]:
        step(db)
    sqlite.store_format(db, current_format())
