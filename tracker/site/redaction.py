"""Keeps what a failing test printed from giving away a secret or a machine's folders."""

import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import urlencode

from tracker.reports.evidence.candidates import Candidate
from tracker.reports.evidence.triage import Cause, Triage

Redact = Callable[[str], str]

# The folders of an absolute path, but not those of a URL or of a relative path.
_FOLDERS = re.compile(r"(?<![\w.:/\\-])(?:~?/|[A-Z]:\\+)(?:[\w.@+-]+[/\\]+)+")


def with_errors_redacted(report: Triage, redact: Redact) -> Triage:
    """Causes and candidates are all that quote errors. Names stay, since people paste them."""
    return replace(
        report,
        causes=[_cause(cause, redact) for cause in report.causes],
        candidates=[_candidate(candidate, redact) for candidate in report.candidates],
    )


def _cause(cause: Cause, redact: Redact) -> Cause:
    error = _redacted(cause.error, redact)
    tests = [replace(test, action=test.action.replace(cause.error, error)) for test in cause.tests]
    return replace(cause, error=error, tests=tests, action=cause.action.replace(cause.error, error))


def _candidate(candidate: Candidate, redact: Redact) -> Candidate:
    if not candidate.title:
        return candidate  # it has no body either
    body = _redacted(candidate.body, redact)
    new_issue, _, _ = candidate.url.partition("?")
    query = urlencode({"title": candidate.title, "body": body})
    action = candidate.action.replace(candidate.body, body)
    return replace(candidate, body=body, action=action, url=f"{new_issue}?{query}")


def _redacted(text: str, redact: Redact) -> str:
    return _FOLDERS.sub("…/", redact(text))
