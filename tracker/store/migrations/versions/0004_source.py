"""The commits of skips, tests that are gone from their files, and how far `collect` has come."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("skips", sa.Column("suite", sa.String()))
    op.add_column("skips", sa.Column("rivals", sa.Text(), nullable=False, server_default="[]"))
    op.add_column("skips", sa.Column("added_in", sa.String(), nullable=False, server_default=""))
    op.add_column("skips", sa.Column("removed_in", sa.String(), nullable=False, server_default=""))
    op.create_table(
        "missing_tests",
        sa.Column("repo_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("file", sa.String(), nullable=False),
        sa.Column("path", sa.String(), nullable=False),
        sa.Column("candidates", sa.Text(), nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["repo_id"], ["repositories.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("repo_id", "key"),
    )
    op.create_table(
        "collections",
        sa.Column("repo_id", sa.Integer(), nullable=False),
        sa.Column("part", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("message", sa.String(), nullable=False),
        sa.Column("done", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("attempted_at", sa.BigInteger()),
        sa.Column("finished_at", sa.BigInteger()),
        sa.Column("cursor", sa.JSON()),
        sa.ForeignKeyConstraint(["repo_id"], ["repositories.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("repo_id", "part"),
    )
