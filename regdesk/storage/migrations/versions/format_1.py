"""Format 1, of regdesk 0.1.0: the baseline."""

revision = "1"
down_revision = None


def upgrade() -> None:
    """Does nothing. A new workspace is made from schema.py, so no database comes to format 1 by this revision."""
