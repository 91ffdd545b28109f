"""The files here are read as data, so pytest must not collect them."""

collect_ignore_glob = ["*"]
