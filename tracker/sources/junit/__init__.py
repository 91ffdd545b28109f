"""JUnit reports, from files, folders and zips. They are read as streams."""
