"""The encrypted workspace: its tables, keys, log and backups."""
