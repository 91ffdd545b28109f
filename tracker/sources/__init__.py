"""Where issues and skips come from. Each source returns plain records."""
