"""Periods replace episodes and labels, and stored digests get the fields that new ones have.

The new parser version that comes with this format fills in the periods.
"""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_digests = sa.table("digests", sa.column("id"), sa.column("name"), sa.column("facts", sa.JSON))
_subscriptions = sa.table("subscriptions", sa.column("name"), sa.column("ledger", sa.JSON))

_STARTS = ("new", "again")
_ENDS = ("reenabled", "skipped_in_source")
_NEWER_LISTS = (
    "stability_changes",
    "skips_added",
    "became_ready",
    "began_failing",
    "became_broken",
    "candidates",
    "relapses",
)


def upgrade() -> None:
    op.drop_table("episodes")
    op.drop_table("labels")
    op.add_column(
        "repositories",
        sa.Column("periods_version", sa.Integer(), nullable=False, server_default="0"),
    )
    op.create_table(
        "periods",
        sa.Column("target_id", sa.Integer(), nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("repo_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("suite", sa.String(), nullable=False),
        sa.Column("effects", sa.String(), nullable=False),
        sa.Column("labels", sa.Text(), nullable=False),
        sa.Column("owners", sa.Text(), nullable=False),
        sa.Column("assignees", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["target_id"], ["targets.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("target_id", "start"),
        sqlite_with_rowid=False,
    )

    connection = op.get_bind()
    ledgers = {row.name: row.ledger for row in connection.execute(sa.select(_subscriptions))}
    for digest_id in connection.scalars(sa.select(_digests.c.id)).all():
        is_this = _digests.c.id == digest_id
        _, name, facts = connection.execute(sa.select(_digests).where(is_this)).one()
        if "repos" not in facts:
            facts["repos"] = _repos_covered(facts, ledgers.get(name))
        _add_fields(facts)
        connection.execute(_digests.update().where(is_this).values(facts=facts))


def _repos_covered(facts: dict[str, Any], ledger: dict[str, Any] | None) -> list[str]:
    """Those that its subscription covered last, and those that its notices and rows name."""
    repos: set[str] = set()
    if ledger:
        readings, _ = json.loads(ledger["scope"])
        repos.update(reading.split()[0] for reading in readings)
    for notice in facts["notices"]:
        first_word = notice.split()[0]
        if "/" in first_word and first_word.endswith(":"):
            repos.add(first_word.removesuffix(":"))
    for value in (*facts.values(), *facts["jobs"].values()):
        if isinstance(value, list):
            repos.update(row["repo"] for row in value if isinstance(row, dict))
    return sorted(repos)


def _add_fields(facts: dict[str, Any]) -> None:
    facts.setdefault("source_read", False)
    facts.setdefault("has_results", False)
    facts.setdefault("counted", None)  # what its totals counted was not stored
    for key in _NEWER_LISTS:
        facts.setdefault(key, [])

    for row in (*facts["skips_found"], *facts["oldest"]):
        row.setdefault("skip_url", None)
    for summary in (facts, facts["jobs"]):
        for key in _STARTS:
            for row in summary[key]:
                row.update(before=None, after=row["platforms"])
        for key in _ENDS:
            for row in summary[key]:
                row.update(before=row["platforms"], after=None)
    for row in facts["platform_changes"]:
        row.update(before=row["was"], after=row["platforms"])
    for row in (*facts["skips_added"], *facts["skips_removed"]):
        row.update(before=None, after=None)
