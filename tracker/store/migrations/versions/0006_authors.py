"""How each issue's author is tied to its repository, and what GitHub has held back.

They stay empty until a poll has asked.
"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "issues", sa.Column("association", sa.String(), nullable=False, server_default="")
    )
    op.add_column("issues", sa.Column("gap", sa.String(), nullable=False, server_default=""))
    op.create_index("ix_issues_gap", "issues", ["gap", "repo_id"])
    op.add_column(
        "repositories",
        sa.Column("has_unlisted_issues", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
