"""Opens a database, ready to use."""

import logging

from tracker.parsing import PARSER_VERSION, Rules
from tracker.settings import Settings
from tracker.store import issues, repos
from tracker.store.database import Database
from tracker.store.schema import migrate
from tracker.store.tables import Repository

log = logging.getLogger(__name__)


def open_database(settings: Settings) -> Database:
    """Migrate it, and derive again what an older parser or other rules left behind."""
    db = Database(settings.database_url.get_secret_value())
    migrate(db)
    with db.read() as connection:
        stored = repos.all_repos(connection)
    for repo in stored:
        # A command that is run without the settings file must not undo its rules.
        is_configured = repo.name in settings.repo
        _apply(db, repo, settings.rules(repo.name) if is_configured else repo.rules)
    return db


def open_repo(db: Database, settings: Settings, name: str) -> Repository:
    """A repository to write to, under the rules in the settings."""
    with db.write() as connection:
        repo = repos.ensure(connection, name, settings.rules(name))
    _apply(db, repo, settings.rules(name))
    return repo


def _apply(db: Database, repo: Repository, rules: Rules) -> None:
    if repo.rules != rules or repo.parser_version != PARSER_VERSION:
        log.info("%s: the rules or the parser changed; reading its issues again.", repo.name)
        with db.write() as connection:
            issues.reparse(connection, repo, rules)
