import json
import os
import signal
import sys
import uuid
from contextlib import closing
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import create_engine, make_url

from jobs.cli import main
from jobs.runtime import Runtime
from tests.browser import chromium, find_chromium
from tests.fakes.github import TOKEN, FakeGitHub
from tests.support import FakeClock, Tracker, need
from tracker.settings import Settings
from tracker.store.opening import open_database

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

CLOSED_PORT = "http://127.0.0.1:9"


def pytest_configure():
    """pytest-socket confines this process. A dead proxy confines the ones that it starts."""
    for name in list(os.environ):
        if (
            name.upper().startswith(("TRACKER_", "GH_TOKEN", "GITHUB_TOKEN"))
            or "PROXY" in name.upper()
        ):
            del os.environ[name]
    os.environ.update(GITHUB_API_URL=CLOSED_PORT, HTTP_PROXY=CLOSED_PORT, HTTPS_PROXY=CLOSED_PORT)
    os.environ["NO_PROXY"] = "127.0.0.1,localhost"


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("TRACKER_DATABASE_URL", f"sqlite:///{tmp_path}/tracker.db")


@pytest.fixture
def github(monkeypatch):
    with FakeGitHub() as server:
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def both_databases(request, monkeypatch):
    if request.param == "sqlite":
        yield
        return
    server = need(os.environ.get("TEST_POSTGRES_URL"), "a PostgreSQL server in TEST_POSTGRES_URL")
    url, name = make_url(server).set(drivername="postgresql+psycopg"), f"test_{uuid.uuid4().hex}"
    admin = create_engine(url, isolation_level="AUTOCOMMIT")
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        own = url.set(database=name).render_as_string(hide_password=False)
        monkeypatch.setenv("TRACKER_DATABASE_URL", own)
        yield
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    admin.dispose()


@pytest.fixture
def tracker(github):
    """On SQLite, or on each database where the test uses `both_databases`."""
    with closing(open_database(Settings())) as db:
        yield Tracker(Runtime(Settings(), db, FakeClock(github)))


@pytest.fixture(scope="module")
def browser():
    with chromium(need(find_chromium(), "Chromium")) as launched:
        yield launched


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["flaky-tracker", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code, *capsys.readouterr())

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)
