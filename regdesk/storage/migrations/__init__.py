"""Creates a workspace's tables, and brings those of an earlier release up to date, with Alembic.

Each format is one revision in versions/, named by its number. To add one, write the revision, raise CURRENT_FORMAT and
freeze a workspace (tests/storage/freeze.py). A released revision never changes its effect, so it imports nothing that
may change: not the schema, the message catalogs or the domain's rules.

Both functions work inside the caller's transaction, so a failure leaves the workspace as it was. They import Alembic
themselves, since it is slow to load and an up-to-date workspace opens without it.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from regdesk.storage.schema import metadata
from regdesk.storage.sqlite import dialect

if TYPE_CHECKING:
    from alembic.config import Config

CURRENT_FORMAT = 5
_FIRST_FORMAT_WITH_ALEMBIC = 4  # Earlier workspaces have no alembic_version table.


def create(db: Connection) -> None:
    """Gives an empty database the current format's tables, indexes and triggers."""
    from alembic import command

    metadata.create_all(db)
    dialect.create_extras(db)
    command.stamp(_config(db), "head")


def upgrade(db: Connection, found_format: int) -> None:
    """Takes a workspace from `found_format` to CURRENT_FORMAT."""
    from alembic import command

    config = _config(db)
    if found_format < _FIRST_FORMAT_WITH_ALEMBIC:
        command.stamp(config, str(found_format))
    command.upgrade(config, "head")


def _config(db: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    # Alembic reads env.py and versions/ from the disk, so an installed app needs them as files. It expands a lone %.
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config
