"""A partial clone of a repository, kept with the `git` program. Nothing in it is ever run."""
