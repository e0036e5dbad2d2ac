"""Which report something that was read belongs to, and what it changes: a new version, an addendum or nothing."""
