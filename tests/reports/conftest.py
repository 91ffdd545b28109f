"""Fixtures that several of the reports' tests share."""

import pytest

from tests.fakes.issues import day
from tests.fakes.junit import saved


@pytest.fixture
def ran(cli):
    """Imports a run on each of the days."""

    def run(*cases, on="linux", days=(97, 98, 99)):
        paths = [saved(*cases, at=day(number)) for number in days]
        assert cli("import-results", *paths, "--platform", on).code == 0

    return run
