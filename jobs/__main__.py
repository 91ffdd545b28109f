"""`python -m jobs` is the `flaky-tracker` command."""

from jobs.cli import main

main()
