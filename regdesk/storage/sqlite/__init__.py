"""All that is particular to SQLite and SQLCipher."""
