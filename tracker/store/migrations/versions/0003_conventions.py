"""A repository's own labels and platforms, and which target an issue's error and skips are on.

The new parser version that comes with this format fills in the derived columns.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("repositories", sa.Column("owner_labels", sa.Text()))
    op.add_column("repositories", sa.Column("platforms", sa.Text()))
    op.add_column("issues", sa.Column("error_key", sa.String(), nullable=False, server_default=""))
    op.add_column("issues", sa.Column("only_key", sa.String(), nullable=False, server_default=""))
    op.alter_column("episodes", "back", new_column_name="resumed_at")
    op.create_index("ix_targets_name", "targets", ["name"])
