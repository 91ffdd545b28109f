from pathlib import Path

import pytest


@pytest.fixture
def imported(cli):
    """A database that holds one open issue from a saved file, and has never been synced."""
    Path("saved.csv").write_text(
        "number,title,state,created\n7,DISABLED test_a (__main__.TestA),open,2026-03-02\n"
    )
    assert cli("import", "saved.csv").code == 0
