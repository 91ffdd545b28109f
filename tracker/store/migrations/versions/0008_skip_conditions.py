"""Whether each skip is conditional, and a class for the skips that format 0002 stored with none.

Stored skips count as conditional until the source has been read again.
"""

from os.path import commonprefix

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_TESTS_OF_ISSUE = sa.text("""
    SELECT DISTINCT suites.name AS suite, targets.name AS name
    FROM issues
    JOIN spans ON spans.issue_id = issues.id
    JOIN targets ON targets.id = spans.target_id
    JOIN tests ON tests.target_id = targets.id
    JOIN suites ON suites.id = tests.suite_id
    WHERE issues.repo_id = :repo_id AND issues.number = :issue
    ORDER BY 1, 2
""")


def upgrade() -> None:
    _name_the_tests_of_whole_issue_skips()
    op.execute("UPDATE skips SET suite = '' WHERE suite IS NULL")
    with op.batch_alter_table("skips") as skips:
        skips.alter_column("suite", existing_type=sa.String(), nullable=False)
        skips.add_column(
            sa.Column("conditional", sa.Boolean(), nullable=False, server_default=sa.true())
        )
    op.execute("UPDATE collections SET cursor = NULL WHERE part = 'source'")


def _name_the_tests_of_whole_issue_skips() -> None:
    """In format 0002, a skip with no function was on every test of its issue. Keep it on them."""
    connection = op.get_bind()
    skips = sa.Table("skips", sa.MetaData(), autoload_with=connection)
    unnamed = sa.select(skips).where(skips.c.suite.is_(None), skips.c.function == "")
    for skip in connection.execute(unnamed).mappings().all():
        tests = connection.execute(_TESTS_OF_ISSUE, dict(skip)).all()
        if not tests:
            continue

        # A skip on a class is on every class that continues its name. Where one row can cover
        # the tests in that way, the next scan corrects the row in place.
        if shared := commonprefix([test.suite for test in tests]):  # noqa: RUF071 - not paths
            places = [{"suite": shared}]
        else:
            places = [
                {"suite": test.suite, "function": test.name.partition("[")[0]} for test in tests
            ]

        connection.execute(skips.update().where(skips.c.id == skip["id"]), places[0])
        copy = {column: value for column, value in skip.items() if column != "id"}
        for place in places[1:]:
            connection.execute(skips.insert(), copy | place)
