"""Everything that reads the history. Pages, digests and commands get all their numbers here."""
