"""Results get their job, their commit and their kind, and all passes are remembered.

Stored results have no commit and no job, so they count as one job for each set of platforms.
"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "batches",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("job", sa.String(), nullable=False),
        sa.Column("platforms", sa.Text(), nullable=False),
        sa.Column("commit", sa.String(), nullable=False),
        sa.Column("is_repeats", sa.Boolean(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("passes", sa.LargeBinary()),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_batches_run_id", "batches", ["run_id"])
    op.create_table(
        "attempts",
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("test_key", sa.String(), nullable=False),
        sa.Column("passed", sa.Integer(), nullable=False),
        sa.Column("failed", sa.Integer(), nullable=False),
        sa.Column("error", sa.String(), nullable=False),
        sa.Column("is_expected", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["batch_id"], ["batches.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("batch_id", "test_key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "case_names",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("repo_id", sa.Integer(), nullable=False),
        sa.Column("first", sa.Integer(), nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("names", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["repo_id"], ["repositories.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("repo_id", "first", name="uq_case_names_first"),
        sqlite_autoincrement=True,
    )

    # A suite run passes a test once, so a job that passed one more often was repeating it.
    op.execute(
        """
        INSERT INTO batches (run_id, job, platforms, "commit", is_repeats, at, url)
        SELECT run_id, job, MAX(platforms), '', MAX(passed) > 1, MAX(at), MAX(url)
        FROM results GROUP BY run_id, job
        """
    )
    op.execute(
        """
        INSERT INTO attempts (batch_id, test_key, passed, failed, error, is_expected)
        SELECT batches.id, test_key, passed, failed, error, FALSE
        FROM results JOIN batches USING (run_id, job)
        """
    )
    # The old names hold shards, attempts and ids, so they differ from run to run.
    op.execute("UPDATE batches SET job = ''")
    op.drop_table("results")
