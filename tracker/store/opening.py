"""Opens a database, and stores the settings that say how each repository's issues are read.

A setting that is absent never replaces the stored value, because a command may be run in a folder
that has no settings file.
"""

import logging
from contextlib import closing
from dataclasses import asdict, replace

from sqlalchemy import Connection

from tracker.parsing import PARSER_VERSION, Rules
from tracker.settings import Settings
from tracker.store import issues, repos
from tracker.store.database import Database, missing_file
from tracker.store.schema import migrate
from tracker.store.tables import Repository

log = logging.getLogger(__name__)


def open_database(settings: Settings) -> Database:
    """Open and migrate the database, and parse its issues again if the parser or rules changed."""
    db = Database(settings.database_url.get_secret_value())
    migrate(db)
    with db.read() as connection:
        stored = repos.all_repos(connection)
    for repo in stored:
        _store_rules(db, settings, repo)
        _store_trusted_authors(db, settings, repo)
        if repo.name in settings.repos or repo.name in settings.repo:
            _warn_of_absent_settings(settings, repo)
    return db


def open_repo(db: Database, settings: Settings, name: str) -> Repository:
    """A repository to write to, brought up to date with the settings."""
    with db.write() as connection:
        repo = ensure_repo(connection, settings, name)
    _store_rules(db, settings, repo)
    _store_trusted_authors(db, settings, repo)
    return repo


def ensure_repo(connection: Connection, settings: Settings, name: str) -> Repository:
    """The repository, added with its settings if it is new."""
    return repos.ensure(connection, name, settings.rules(name), settings.trusted_authors_of(name))


def rules_in_force(settings: Settings, name: str) -> Rules:
    """The rules that a sync would use for the repository. It creates and changes nothing."""
    url = settings.database_url.get_secret_value()
    if missing_file(url):
        return settings.rules(name)
    with closing(Database(url)) as db, db.read() as connection:
        stored = repos.stored_rules(connection, name)
    return _merged_rules(settings, name, stored) if stored else settings.rules(name)


def _merged_rules(settings: Settings, name: str, stored: Rules) -> Rules:
    """The stored rules, with each one that the settings give replaced."""
    configured = asdict(settings.rules(name))
    given = settings.keys_given(name) & configured.keys()
    return replace(stored, **{key: configured[key] for key in given})


def _store_rules(db: Database, settings: Settings, repo: Repository) -> None:
    rules = _merged_rules(settings, repo.name, repo.rules)
    if repo.rules != rules or repo.parser_version != PARSER_VERSION:
        log.info("%s: the rules or the parser changed; reading its issues again.", repo.name)
        with db.write() as connection:
            issues.reparse(connection, repo, rules)


def _store_trusted_authors(db: Database, settings: Settings, repo: Repository) -> None:
    is_given = "trusted_authors" in settings.keys_given(repo.name)
    # After an upgrade nothing is stored, so a table without the key means that there are none.
    is_first_table = repo.trusted_authors is None and repo.name in settings.repo
    authors = settings.trusted_authors_of(repo.name)
    if (is_given or is_first_table) and repo.trusted_authors != authors:
        with db.write() as connection:
            repos.update(connection, repo, trusted_authors=authors)


def _warn_of_absent_settings(settings: Settings, repo: Repository) -> None:
    """Warn that a stored value still applies, since deleting a key does not restore its default."""
    configured = asdict(settings.rules(repo.name))
    kept = [key for key, value in asdict(repo.rules).items() if value != configured[key]]
    if repo.trusted_authors and not settings.trusted_authors_of(repo.name):
        kept.append("trusted_authors")
    if kept:
        log.warning(
            "%s: the settings leave out %s, so what is stored still applies. To change that, "
            'give a value under [repo."%s"] in tracker.toml.',
            repo.name,
            ", ".join(kept),
            repo.name,
        )
