"""Derives the history of each test and job from its issues, skips and results.

Each step builds on the one before it:

`spans` finds when each issue named each test or job. `periods` combines the spans and skips of one
test or job. `timeline` holds all periods, and finds episodes, statuses and changes.

Nothing in this package does I/O or reads the clock: "now" is always an argument.
"""
