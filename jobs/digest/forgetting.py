"""Takes a repository out of the archive and the ledgers."""

from sqlalchemy import Connection

from tracker.digest.ledger import Ledger, Scope
from tracker.store import outbox


def forget_digests(connection: Connection, repo: str) -> int:
    """Delete the digests that covered a repository, and return how many there were.

    The repository itself must be gone already: the ledgers keep only the targets that remain.
    """
    remaining_targets = outbox.stored_targets(connection)
    for subscription in outbox.all_subscriptions(connection):
        ledger = Ledger.model_validate(subscription.ledger)
        if repo in Scope.from_text(ledger.scope).repos:
            cleaned = ledger.without(repo, remaining_targets)
            outbox.replace_ledger(connection, subscription.name, cleaned.model_dump(mode="json"))

    digest_ids = []
    for digest in outbox.archived_facts(connection):
        if repo in digest.facts["repos"]:
            digest_ids.append(digest.id)
    for digest_id in digest_ids:
        outbox.remove(connection, digest_id)
    return len(digest_ids)
