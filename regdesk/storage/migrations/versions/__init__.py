"""One Alembic revision for each format of the workspace."""
