"""The only package with SQL. Services open a `Workspace`, and work with its repositories inside a transaction."""
