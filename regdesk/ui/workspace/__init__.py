"""Opening, unlocking, backing up and restoring a workspace."""
