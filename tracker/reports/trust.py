"""Whose issues count, and which of them the tracker wrote itself."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import select

from tracker.conventions.bots import is_bot
from tracker.conventions.markers import ACTIONS_BOT, START, Marker, marker_in
from tracker.conventions.rules import Rules, is_trusted
from tracker.history.spans import Span
from tracker.reports.reader import Reader
from tracker.store.tables import Repository, issues, revisions, spans, targets


def untrusted_issues(reader: Reader, repo: Repository) -> dict[int, str]:
    """The author association of each issue whose author may not disable a test, by number.

    The association is "" if it is not known.
    """
    if repo.convention.is_strict:
        return {}  # its bot closes the issues of untrusted users, which are then not effective

    def find() -> dict[int, str]:
        marked = marked_issues(reader, repo)
        query = select(*issues.c["number", "author", "association"])
        untrusted = {}
        for number, author, association in reader.rows(query.where(issues.c.repo_id == repo.id)):
            # Every workflow shares this account, and some repeat what anyone has written.
            is_ours = author == ACTIONS_BOT and number in marked
            if not is_ours and not is_trusted(author, association, repo.trusted_authors or ()):
                untrusted[number] = association
        return untrusted

    return reader.remember(("untrusted issues", repo.id), find)


def why_its_issues_would_not_count(
    login: str, rules: Rules, trusted: Collection[str]
) -> str | None:
    """The problem, if this account is an App that the quarantine list would not trust."""
    is_known = login == ACTIONS_BOT or login.lower() in trusted
    if rules.strict or is_known or not is_bot(login):
        return None
    return f'Issues by {login} would disable nothing. Add "{login}" to `trusted_authors`.'


def trusted_spans(
    reader: Reader, repo: Repository, every_span: Iterable[Span], now: datetime
) -> list[Span]:
    """The spans that CI has applied, as they stood at that instant."""
    untrusted = untrusted_issues(reader, repo)
    return [
        span.as_of(now)
        for span in every_span
        if span.effective and span.start <= now and span.issue not in untrusted
    ]


def open_issues_by_name(reader: Reader, repo: Repository, now: datetime) -> dict[str, set[int]]:
    """The trusted issues that are in force, by the key of the name that they use."""

    def find() -> dict[str, set[int]]:
        query = select(targets.c.key, issues.c.number).select_from(spans.join(issues).join(targets))
        is_open = (spans.c.start <= now) & (spans.c.end.is_(None) | (spans.c.end > now))
        rows = reader.rows(query.where(issues.c.repo_id == repo.id, spans.c.effective, is_open))
        untrusted = untrusted_issues(reader, repo)
        by_name = defaultdict(set)
        for key, number in rows:
            if number not in untrusted:
                by_name[key].add(number)
        return by_name

    return reader.remember(("open issues by name", repo.id, now), find)


def marked_issues(reader: Reader, repo: Repository) -> dict[int, tuple[Marker, str]]:
    """The marker and the author of each issue that was opened with a marker, by number."""

    def find() -> dict[int, tuple[Marker, str]]:
        query = select(issues.c.number, issues.c.author, revisions.c.body).join(revisions)
        has_marker = (revisions.c.position == 0) & revisions.c.body.contains(START)
        marked = {}
        for row in reader.rows(query.where(issues.c.repo_id == repo.id, has_marker)):
            if marker := marker_in(row.body):
                marked[row.number] = marker, row.author
        return marked

    return reader.remember(("marked issues", repo.id), find)
