"""Alembic runs this file for each command. The connection is the caller's, and is already in a transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
