"""The headings and explanations that the `triage` command, its page and the site share."""

HEADINGS = {
    "ready": "Ready to come back",
    "narrow": "Ready on some platforms",
    "not_run": "Not run by CI",
    "causes": "One error behind several tests",
    "candidates": "Flaky, with no issue",
}

NO_RESULTS = (
    "There are no test results yet. Run `flaky-tracker collect` with GITHUB_TOKEN set, or read "
    "JUnit files with `flaky-tracker import-results PATH`."
)
NO_JOB_RESULTS = (
    "There are no results of jobs yet. Run `flaky-tracker collect` with GITHUB_TOKEN set."
)

EXPLANATIONS = {
    "ready": "These have passed often enough to be re-enabled. The lowest risk is first.",
    "narrow": "These fail only on some platforms. Replace the issue's line with the new one.",
    "not_run": "These have no recent pass or failure on some platform, so they cannot be ready.",
    "causes": "One fix may bring back all the tests of a group. The largest is first.",
    "candidates": "These passed and failed in one run. The most recent is first.",
}

WHEN_EMPTY = {
    "ready": "No test or job has passed often enough to be re-enabled.",
    "narrow": "No issue can be narrowed to the platforms where its test still fails.",
    "not_run": "No test or job has the verdict “not run”.",
    "causes": "No two tests that are not running are known to share an error.",
    "candidates": "No test without an open issue has passed and failed in one stored run.",
}


def risk_in_words(chance: float, explanation: str | None) -> str:
    """A relapse risk as a percentage, and the sentence that explains it."""
    return f"{chance:.0%}. {explanation or ''}".strip()
