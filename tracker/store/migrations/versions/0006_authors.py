"""How each issue's author is tied to its repository. It stays empty until a poll has asked."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "issues", sa.Column("association", sa.String(), nullable=False, server_default="")
    )
