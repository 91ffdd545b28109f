"""A repository's trusted authors, and whether its prefixes have changed since its last scan.

Earlier formats did not store the authors, so they are null until the settings or a poll say more.
"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("repositories", sa.Column("trusted_authors", sa.Text()))
    op.add_column(
        "repositories",
        sa.Column("has_new_prefixes", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    # Earlier formats marked new prefixes only by clearing `access`.
    op.execute(
        "UPDATE repositories SET has_new_prefixes = TRUE "
        "WHERE access = '' AND polled_at IS NOT NULL"
    )
    # Format 0006 skipped null entries, and kept their pages after a space in the cursor.
    # Such a repository needs a first scan again, which finds the issues behind the nulls.
    op.execute(
        "UPDATE repositories SET has_unlisted_issues = TRUE, access = '', scanned_at = NULL "
        "WHERE has_unlisted_issues OR (access = 'token' AND scan_cursor LIKE '% %')"
    )
