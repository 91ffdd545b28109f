"""The time and memory of `import`, on made-up dumps in each form."""

import csv
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, TextIO

from benchmarks.figure import Figure
from benchmarks.rig import Plan, Rig
from tracker.store.bulk import chunks

_Issues = Iterator[dict[str, Any]]

_PER_PAGE = 100
_LOG_LINE = '  File "test/test_garden.py", line 12, in test_sprout: the café "depth" is wrong\n'


@dataclass(frozen=True, kw_only=True)
class Dump:
    """One kind of file."""

    name: str
    write: Callable[[TextIO, _Issues], None]
    tracked_percent: int = 10
    body_lines: int = 25
    encoding: str = "utf-8"


def _write_array(file: TextIO, issues: _Issues) -> None:
    file.write("[" + json.dumps(next(issues)))
    file.writelines(",\n" + json.dumps(issue) for issue in issues)
    file.write("]")


def _write_search_reply(file: TextIO, issues: _Issues) -> None:
    file.write('{"incomplete_results": false, "items": ')
    _write_array(file, issues)
    file.write("}")


def _write_lines(file: TextIO, issues: _Issues) -> None:
    file.writelines(json.dumps(issue) + "\n" for issue in issues)


def _write_pages(file: TextIO, issues: _Issues) -> None:
    file.writelines(json.dumps(page) for page in chunks(issues, _PER_PAGE))


def _write_table(file: TextIO, issues: _Issues) -> None:
    columns = ["number", "title", "body", "state", "created_at", "closed_at"]
    writer = csv.DictWriter(file, columns, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(issues)


DUMPS = (
    Dump(name="an array", write=_write_array),
    Dump(name="a search reply", write=_write_search_reply),
    Dump(name="JSON Lines", write=_write_lines),
    Dump(name="joined pages", write=_write_pages),
    Dump(name="an array in UTF-16", write=_write_array, encoding="utf-16"),
    Dump(name="an array, long bodies", write=_write_array, tracked_percent=90, body_lines=700),
    Dump(name="CSV", write=_write_table),
    Dump(name="CSV, long bodies", write=_write_table, tracked_percent=90, body_lines=700),
)


def measure(plan: Plan, dumps: Sequence[Dump] = DUMPS, megabytes: int = 200) -> Iterator[Figure]:
    for dump in dumps:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "dump"
            tracked: list[int] = []
            with path.open("w", encoding=dump.encoding, newline="") as file:
                dump.write(file, _issues(dump, path, megabytes, tracked))
            rig = Rig(plan.small.api_url, Path(folder) / "saved.db")
            cost = rig.run("import", str(path))
            [(stored,)] = rig.execute("SELECT count(*) FROM issues")
        if stored != len(tracked):
            raise SystemExit(f"`import` stored {stored} of the {len(tracked)} tracked issues.")

        what = f"`import` of {megabytes} MB, {dump.name}, {stored:,} tracked: peak memory"
        yield Figure(what=what, value=cost.peak_megabytes, unit="MB", target=300)
        yield Figure(what="Its CPU time", value=cost.cpu_seconds, unit="s")
        yield Figure(what="Its wall time", value=cost.wall_seconds, unit="s")


def _issues(dump: Dump, path: Path, megabytes: int, tracked: list[int]) -> _Issues:
    """Issues in REST's shape, until the file is large enough. Adds to `tracked` as it goes."""
    for number in count(1):
        if path.stat().st_size >= megabytes * 2**20:
            return
        title = f"Seed {number} does not sprout"
        if number % 100 < dump.tracked_percent:
            title = f"DISABLED test_sprout_{number} (__main__.TestBed{number % 50})"
            tracked.append(number)
        yield {
            "number": number,
            "html_url": f"https://github.com/pytorch/pytorch/issues/{number}",
            "title": title,
            "user": {"login": "made-up", "id": 1, "type": "User"},
            "labels": [{"name": "module: garden", "color": "00ff00"}],
            "state": "closed",
            "created_at": "2025-03-02T09:00:00Z",
            "closed_at": "2025-04-02T09:00:00Z",
            "body": "Platforms: linux\n\n" + _LOG_LINE * dump.body_lines,
        }
