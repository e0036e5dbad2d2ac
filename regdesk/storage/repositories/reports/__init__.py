"""Reports: as they stand now, their versions, lists of them, and those that were withdrawn."""
