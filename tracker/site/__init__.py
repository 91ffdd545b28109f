"""The folder that `publish` writes: a site about one repository, which needs no server."""
