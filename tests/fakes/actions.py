"""The fake GitHub's workflow runs, and a second host for signed downloads and the bucket."""

import io
import itertools
import re
import zipfile
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit
from xml.sax.saxutils import escape

from tests.fakes.server import Handler, Loopback
from tracker.times import iso

SIGNATURE = "sig=hush-hush"
_NOT_FOUND = 404, {"message": "Not Found"}, {}
_ids = itertools.count(7_000_000_000)


def report(**tests):
    """A zip of one JUnit file. Each keyword is a test of TestA, with its passes and failures."""
    cases = ""
    for name, (passed, failed) in tests.items():
        head = f'<testcase classname="TestA" name="{name}"'
        cases += f"{head}/>" * passed + f'{head}><failure message="Boom"/></testcase>' * failed
    return zipped(f"<testsuite>{cases}</testsuite>")


def zipped(xml):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("report.xml", xml)
    return data.getvalue()


@dataclass
class FakeJob:
    name: str
    conclusion: str
    attempt: int
    id: int = field(default_factory=lambda: next(_ids))

    @property
    def report_name(self):
        return f"test-reports-default_{self.id}.zip"


@dataclass
class FakeUpload:
    name: str
    data: bytes
    attempt: int
    store: str  # "github" or "bucket"
    expired: bool = False  # as the listing says
    gone: bool = False  # as a download says
    has_time: bool = True
    id: int = field(default_factory=lambda: next(_ids))


@dataclass
class FakeRun:
    workflow: str
    at: datetime
    event: str = "push"
    branch: str = "trunk"
    status: str = "completed"
    fork: bool = False
    attempt: int = 1
    minutes: int = 1
    jobs: list = field(default_factory=list)
    uploads: list = field(default_factory=list)
    id: int = field(default_factory=lambda: next(_ids))

    def job(self, name, conclusion="success"):
        self.jobs.append(FakeJob(name, conclusion, self.attempt))
        return self.jobs[-1]

    def upload(self, name, data, store="github", **details):
        self.uploads.append(FakeUpload(name, data, self.attempt, store, **details))
        return self.uploads[-1]

    def rerun(self):
        """Jobs and uploads that are added from now on are the new attempt's."""
        self.attempt += 1

    def start_of(self, attempt):
        return self.at + timedelta(minutes=attempt - 1)


class FakeActions:
    """The routes under /actions/. Every repository has the same runs."""

    default_branch = "trunk"

    def __init__(self):
        self.runs = []
        self.storage_url = None
        self.refuse = lambda path: None  # may return a reply

    def run(self, workflow, at, **details):
        self.runs.append(FakeRun(workflow, at, **details))
        return self.runs[-1]

    def busy(self, workflow, count, until, job, *, days=14, **details):
        """That many runs with one job, evenly over the days before `until`, newest first."""
        step = timedelta(days=days) / count
        runs = []
        for number in range(count):
            runs.append(self.run(workflow, until - step * number, **details))
            runs[-1].job(job)
        return runs

    def answer(self, url, query):
        """Reply to a request for this URL, which has no query."""
        path = url.partition("/actions/")[2]
        if refusal := self.refuse(path):
            return refusal
        workflows = list(dict.fromkeys(run.workflow for run in self.runs))
        if path == "workflows":
            listed = [{"id": number, "name": name} for number, name in enumerate(workflows)]
            return _page(url, query, "workflows", listed)
        if match := re.fullmatch(r"(?:workflows/(\d+)/)?runs", path):
            runs = [run for run in self.runs if _passes(run, query)]
            if match[1]:
                runs = [run for run in runs if run.workflow == workflows[int(match[1])]]
            runs.sort(key=lambda run: run.at, reverse=True)
            listed = [_run_json(run, workflows.index(run.workflow)) for run in runs[:1000]]
            return _page(url, query, "workflow_runs", listed)
        if match := re.fullmatch(r"artifacts/(\d+)/zip", path):
            return self._download(int(match[1]))
        _, run_id, rest = path.split("/", 2)
        for run in self.runs:
            if run.id == int(run_id):
                return _of_run(run, rest, url, query)
        return _NOT_FOUND

    def _download(self, upload_id):
        for run in self.runs:
            for upload in run.uploads:
                if upload.id == upload_id and (upload.expired or upload.gone):
                    return 410, {"message": "Artifact has expired"}, {}
        return 302, b"", {"Location": f"{self.storage_url}/signed/{upload_id}?{SIGNATURE}"}


def _passes(run, query):
    since, until = map(datetime.fromisoformat, query["created"].split(".."))
    wanted = {"branch": run.branch, "event": run.event, "status": run.status}
    return since <= run.at <= until and all(
        query.get(key, own) == own for key, own in wanted.items()
    )


def _of_run(run, rest, url, query):
    if rest == "jobs":
        jobs = [job for job in run.jobs if job.attempt == run.attempt or query["filter"] == "all"]
        return _page(url, query, "jobs", [_job_json(run, job) for job in jobs])
    if rest == "artifacts":
        uploads = [upload for upload in run.uploads if upload.store == "github"]
        return _page(url, query, "artifacts", [_artifact_json(run, one) for one in uploads])
    return 200, {"run_started_at": iso(run.start_of(int(rest.removeprefix("attempts/"))))}, {}


def _page(url, query, key, items):
    number = int(query.get("page", 1))
    size = int(query.get("per_page", 30))
    headers = {}
    if number * size < len(items):
        headers["Link"] = f'<{url}?{urlencode(query | {"page": number + 1})}>; rel="next"'
    return 200, {key: items[(number - 1) * size : number * size]}, headers


def _run_json(run, workflow_id):
    return {
        "id": run.id,
        "name": "Whatever run-name says",
        "workflow_id": workflow_id,
        "event": run.event,
        "status": run.status,
        "head_branch": run.branch,
        "head_sha": f"{run.id:040x}",
        "run_attempt": run.attempt,
        "created_at": iso(run.at),
        "run_started_at": iso(run.start_of(run.attempt)),
        "updated_at": iso(run.start_of(run.attempt) + timedelta(minutes=run.minutes)),
        "html_url": f"https://example.org/runs/{run.id}",
        "repository": {"id": 1},
        "head_repository": {"id": 2 if run.fork else 1},
    }


def _job_json(run, job):
    return {
        "id": job.id,
        "name": job.name,
        "run_attempt": job.attempt,
        "conclusion": job.conclusion,
        "started_at": iso(run.start_of(job.attempt)),
        "html_url": f"https://example.org/runs/{run.id}/job/{job.id}",
    }


def _artifact_json(run, upload):
    return {
        "id": upload.id,
        "name": upload.name,
        "size_in_bytes": len(upload.data),
        "expired": upload.expired,
        "created_at": iso(run.start_of(upload.attempt)) if upload.has_time else None,
    }


class FakeStorage(Loopback):
    """Serves the uploads of the runs. It lists the bucket two files to a page."""

    def __init__(self, actions, repo):
        super().__init__(_StorageHandler)
        self.actions = actions
        self.repo = repo
        self.requests = []  # (path, headers)
        self.script = deque()  # the faults of the next requests; None for a good reply
        self.on_request = lambda path: None  # may return a fault
        actions.storage_url = self.url

    @property
    def downloads(self):
        return [path for path, _ in self.requests if path != "/"]

    def answer(self, target, headers):
        url = urlsplit(target)
        path = unquote(url.path)
        self.requests.append((path, headers))
        fault = self.script.popleft() if self.script else self.on_request(path)
        if fault:
            return fault
        bucket = {}
        for run in self.actions.runs:
            for upload in run.uploads:
                key = f"{self.repo}/{run.id}/{upload.attempt}/artifact/{upload.name}"
                if path in (f"/signed/{upload.id}", f"/{key}") and upload.store == _store_of(path):
                    return 200, upload.data, {}
                if upload.store == "bucket":
                    bucket[key] = (run, upload)
        return 200, _listing(bucket, dict(parse_qsl(url.query))), {}


def _store_of(path):
    return "github" if path.startswith("/signed/") else "bucket"


def _listing(bucket, query):
    after = query.get("continuation-token", "")
    keys = sorted(key for key in bucket if key.startswith(query["prefix"]) and key > after)
    xml = '<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">'
    for key in keys[:2]:
        run, upload = bucket[key]
        xml += f"<Contents><Key>{escape(key)}</Key><Size>{len(upload.data)}</Size>"
        xml += f"<LastModified>{iso(run.start_of(upload.attempt))}</LastModified></Contents>"
    if len(keys) > 2:
        xml += f"<NextContinuationToken>{escape(keys[1])}</NextContinuationToken>"
    return f"{xml}</ListBucketResult>".encode()


class _StorageHandler(Handler):
    def do_GET(self):
        reply = self.server.answer(self.path, dict(self.headers))
        if reply == "cut_short":
            self.reply(200, b"PK", {"Content-Length": 500})
        if isinstance(reply, str):
            self.close_connection = True
        else:
            self.reply(*reply)
