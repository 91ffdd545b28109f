"""What a repository's CI does. Pure."""
