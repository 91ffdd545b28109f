"""Every read. The dashboard, the digests and the command line take all their numbers here."""
