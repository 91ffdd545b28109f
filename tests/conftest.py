import json
import os
import shutil
import signal
import sys
import uuid
from contextlib import closing, contextmanager
from functools import cache
from typing import NamedTuple

import pytest
import typer
from sqlalchemy import NullPool, create_engine, make_url

from jobs.cli import main
from jobs.demo import fill
from jobs.runtime import Runtime
from tests.browser import chromium, find_chromium
from tests.fakes.github import TOKEN, FakeGitHub
from tests.support import ROOT, FakeClock, Tracker, need
from tracker.settings import Settings, demo_settings
from tracker.store.database import Database
from tracker.store.opening import open_database
from tracker.store.schema import migrate
from tracker.times import wall_clock

CLOSED_PORT = "http://127.0.0.1:9"


def pytest_configure():
    """pytest-socket confines this process. A dead proxy confines the ones that it starts."""
    for name in list(os.environ):
        if (
            name.upper().startswith(("TRACKER_", "GH_TOKEN", "GITHUB_TOKEN", "SSL_CERT_"))
            or "PROXY" in name.upper()
        ):
            del os.environ[name]
    os.environ.update(GITHUB_API_URL=CLOSED_PORT, HTTP_PROXY=CLOSED_PORT, HTTPS_PROXY=CLOSED_PORT)
    os.environ["NO_PROXY"] = "127.0.0.1,localhost"
    # Matplotlib would otherwise list the system's fonts again in each test's own cache folder.
    os.environ["MPLCONFIGDIR"] = str(ROOT / ".matplotlib_cache")
    # Typer builds all the commands again at each call, and the tests make thousands.
    typer.main.get_command = cache(typer.main.get_command)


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


@pytest.fixture(scope="session")
def _migrated_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("migrated") / "tracker.db"
    _migrate(f"sqlite:///{file}")
    return file


@pytest.fixture(scope="session")
def _migrated_on_postgres():
    with _postgres_database() as url:
        _migrate(url)
        yield make_url(url).database


def _migrate(url):
    with closing(Database(url)) as db:
        migrate(db)


@contextmanager
def _postgres_database(template="template1"):
    """The URL of a new database, which is dropped afterwards."""
    server = need(os.environ.get("TEST_POSTGRES_URL"), "a PostgreSQL server in TEST_POSTGRES_URL")
    url = make_url(server).set(drivername="postgresql+psycopg")
    name = f"test_{uuid.uuid4().hex}"
    admin = create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool)
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {template}")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def both_databases(request, monkeypatch):
    """Runs the test on each database. It starts empty, or migrated if the test has a `tracker`."""
    if request.param == "sqlite":
        yield
        return
    template = "template1"
    if "tracker" in request.fixturenames:
        template = request.getfixturevalue("_migrated_on_postgres")
    with _postgres_database(template) as url:
        monkeypatch.setenv("TRACKER_DATABASE_URL", url)
        yield


@pytest.fixture
def tracker(github, tmp_path, _migrated_file):
    """On SQLite, or on each database where the test uses `both_databases`."""
    file = tmp_path / "tracker.db"
    if os.environ["TRACKER_DATABASE_URL"] == f"sqlite:///{file}" and not file.exists():
        shutil.copy(_migrated_file, file)
    with closing(open_database(Settings())) as db:
        yield Tracker(Runtime(Settings(), db, FakeClock(github)))


@pytest.fixture(scope="session")
def demo_home(tmp_path_factory):
    """An XDG_DATA_HOME in which the demo's database, which takes seconds to fill, is ready."""
    folder = tmp_path_factory.mktemp("demo")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(folder))
        settings = demo_settings()
    with closing(open_database(settings)) as db:
        fill(db, settings, wall_clock())
    return folder


@pytest.fixture
def filled_demo(demo_home, monkeypatch):
    """Spares `--demo` the filling of its database."""
    monkeypatch.setenv("XDG_DATA_HOME", str(demo_home))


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
