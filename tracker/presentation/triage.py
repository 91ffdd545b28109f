"""The words of triage that its command and its page share."""

HEADINGS = {
    "ready": "Ready to come back",
    "narrow": "Ready on some platforms",
    "not_run": "Nothing runs it",
    "causes": "One error behind several tests",
    "candidates": "Flaky, with no issue",
}

NO_RESULTS = (
    "There are no test results yet. Run `flaky-tracker collect` with GITHUB_TOKEN set, or read "
    "JUnit files with `flaky-tracker import-results PATH`."
)
