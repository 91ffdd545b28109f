"""Makes the digests that are due, delivers them, and deletes those of a removed repository."""

from jobs.digest.delivery import deliver_due, redirect_failed, release_held, retry_failed
from jobs.digest.subscriptions import (
    archive,
    check_subscription,
    check_subscriptions,
    make_due,
    unmatched_names,
)

__all__ = [
    "archive",
    "check_subscription",
    "check_subscriptions",
    "deliver_due",
    "make_due",
    "redirect_failed",
    "release_held",
    "retry_failed",
    "unmatched_names",
]
