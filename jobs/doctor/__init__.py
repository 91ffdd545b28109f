"""Checks everything that the tracker depends on, and says how to fix what fails."""

import platform
from collections.abc import Iterator
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from jobs.doctor import github, local
from jobs.doctor.check import Check, NoWaitPacer
from jobs.doctor.collecting import try_collecting
from jobs.doctor.redaction import Redactor, without_quoted_values
from tracker.errors import TrackerError
from tracker.parsing import Rules
from tracker.settings import Settings, load_settings
from tracker.sources.github.client import Client
from tracker.store.opening import rules_in_force
from tracker.text import plural

__all__ = ["Check", "examine"]


def examine(config: Path | None, *, deep: bool = False) -> list[Check]:
    """Run every check. If the settings are invalid, that is the only check returned.

    With `deep` it also tries what polls and `collect` ask for, writes nothing, and hides secrets.
    """
    try:
        settings = load_settings(config)
    except TrackerError as error:
        message = " ".join(str(error).split())
        if deep:
            message = Redactor(settings=None).redact(without_quoted_values(message))
        return [Check("settings", "failed", message)]

    checks = list(_checks(settings, deep=deep))
    if not deep:
        return checks
    redactor = Redactor(settings)
    return [Check(row.check, row.result, redactor.redact(row.message)) for row in checks]


def _checks(settings: Settings, *, deep: bool) -> Iterator[Check]:
    summary = f"{', '.join(settings.repos)}; {plural(len(settings.digests), 'digest')}"
    if deep:
        summary += (
            f"; flaky-tracker {version('flaky-tracker')} "
            f"on Python {platform.python_version()} and {platform.system()}"
        )
    yield Check("settings", "ok", summary)
    yield from local.database(settings, may_write=not deep)

    client = Client(settings.github_api_url, settings.token, pacer=NoWaitPacer())
    with closing(client):
        repositories = {repo: github.repository(client, repo) for repo in settings.repos}
        yield from (repository.check for repository in repositories.values())
        has_answered = any(repository.name for repository in repositories.values())
        yield from github.token_and_budget(client, has_answered=has_answered)
        for repo, repository in repositories.items():
            if repository.name and settings.actions_of(repo):
                yield github.acting(client, settings, repo)
        yield from local.sources(settings)
        yield from local.channels(settings, may_write=not deep)
        if deep:
            for repo, repository in repositories.items():
                rules = _rules(settings, repo)
                yield from github.try_polling(client, rules, repo, repository.name)
                yield from try_collecting(client, settings, rules, repo, repository.name)


def _rules(settings: Settings, repo: str) -> Rules:
    try:
        return rules_in_force(settings, repo)
    except TrackerError:  # the database check has already reported this
        return settings.rules(repo)
