"""Fills the demo's own database, through the real parser and store."""

from datetime import datetime

from jobs.digest import archive
from tracker.digest.compose import Composer, filter_of
from tracker.digest.render import render
from tracker.reports.query.reader import Reader
from tracker.settings import DEMO_REPO, Settings
from tracker.sources.sample import generate
from tracker.store import issues, outbox, repos, skips
from tracker.store.database import Database
from tracker.times import midnight

_PAST_DIGESTS = 2


def fill(db: Database, settings: Settings, now: datetime) -> None:
    """The sample ends at the last midnight, so it is made once a day."""
    end = midnight(now)
    with db.write() as connection:
        if (old := repos.find(connection, DEMO_REPO)) and old.as_of == end:
            return
        repos.remove(connection, DEMO_REPO)
        outbox.clear(connection)
        repo, sample = repos.ensure(connection, DEMO_REPO, settings.rules(DEMO_REPO)), generate(end)
        repos.update(connection, repo, sample=True, as_of=end, scanned_at=end)
        issues.save(connection, repo, sample.issues)
        skips.record_scan(connection, repo, sample.citations, (), end)
        for subscription in settings.digests:
            slot = subscription.latest_slot(end)
            for _ in range(_PAST_DIGESTS):
                where, since = filter_of(subscription).at(slot), subscription.period_before(slot)
                composer = Composer(Reader(connection), settings, where, now)
                digest = composer.between(subscription.name, since)
                archive(connection, digest, render(digest, None), slot, [], slot)
                slot = since
