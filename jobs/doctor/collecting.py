"""Tries what `collect` reads: Actions, one report from each store, and git."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice

from jobs.collect.report_stores import Artifacts, Bucket, ExpiredError, Store, Upload
from jobs.doctor.check import Check, CheckSkippedError, CheckWarningError, attempt, skipped
from jobs.runtime import Clock
from tracker.parsing import Rules
from tracker.settings import Settings
from tracker.sources.git.clone import Clone, cache_folder
from tracker.sources.git.program import Remote
from tracker.sources.github.actions import Actions, WorkflowRun
from tracker.sources.github.client import Client
from tracker.sources.junit.files import BrokenReportError
from tracker.sources.storage import Storage
from tracker.text import plural

_RUNS_TO_CHOOSE_FROM = 1000
_RUNS_TO_LOOK_IN = 25
_REPORTS_TO_TRY = 3
_LARGEST_SAMPLE = 20 * 2**20  # bytes


def try_collecting(
    client: Client, settings: Settings, rules: Rules, repo: str, name: str | None
) -> Iterator[Check]:
    """Probe what `collect` reads. `name` is the repository's current name, if it is readable."""
    with closing(Storage(Clock().sleep)) as storage:
        probes = _ActionsProbes(client, storage, settings, rules, repo)
        by_name = {"actions": probes.runs, "artifacts": probes.artifacts, "bucket": probes.bucket}
        for probe_name, probe in by_name.items():
            if name is None:
                yield skipped(f"{probe_name} {repo}", "The repository cannot be read.")
            else:
                yield attempt(f"{probe_name} {repo}", probe)
    yield attempt(f"git {repo}", partial(_try_git, settings, repo))


class _ActionsProbes:
    """Lists the latest runs, and then looks for their reports."""

    def __init__(
        self, client: Client, storage: Storage, settings: Settings, rules: Rules, repo: str
    ) -> None:
        self._actions = Actions(client, repo)
        self._storage = storage
        self._settings = settings
        self._rules = rules
        self._repo = repo
        self._runs: list[WorkflowRun] = []

    def runs(self) -> str:
        days = self._settings.job_window_days
        since = self._actions.home.asked_at - timedelta(days=days)
        # Under strict rules, the reports that are read are those of scheduled runs.
        if self._rules.strict:
            self._runs = _likeliest_runs(self._actions.runs(since, event="schedule"))
        if not self._runs:
            self._runs = _likeliest_runs(self._actions.runs(since))
        if not self._runs:
            raise CheckSkippedError(
                f"Runs can be listed, but the default branch has none of the last {days} days "
                "whose jobs could be."
            )
        jobs = self._actions.jobs(self._runs[0])
        workflows = plural(len(self._actions.workflows), "workflow")
        return f"{workflows}; run {self._runs[0].id} has {plural(len(jobs), 'job')}"

    def artifacts(self) -> str:
        if not self._settings.token:
            raise CheckSkippedError("A download needs a token. Set GITHUB_TOKEN.")
        return self._read_a_report(Artifacts(self._actions, self._storage))

    def bucket(self) -> str:
        url = self._settings.artifact_bucket_url_of(self._repo)
        if url is None:
            raise CheckSkippedError("There is no `artifact_bucket_url`.")
        return self._read_a_report(Bucket(self._actions, self._storage, url))

    def _read_a_report(self, store: Store) -> str:
        pattern = self._settings.report_artifacts_of(self._repo)
        if not pattern:
            raise CheckSkippedError("`report_artifacts` is empty.")
        if not self._runs:
            raise CheckSkippedError("There is no run whose reports could be asked for.")
        problem: Exception = CheckSkippedError(
            f"Listing works, but there is no {pattern} of up to {_LARGEST_SAMPLE // 2**20} MB "
            f"to download in {plural(len(self._runs), 'recent run')}."
        )
        for upload in islice(self._small_reports(store, pattern), _REPORTS_TO_TRY):
            try:
                files = plural(len(store.read(upload)), "JUnit file")
            except ExpiredError:
                problem = CheckSkippedError(f"{upload.name} is listed, but has expired.")
            except BrokenReportError as error:
                problem = CheckWarningError(
                    f"A download works, but the file is not a report: {error}"
                )
            else:
                return f"{upload.name} can be downloaded, and has {files}"
        raise problem

    def _small_reports(self, store: Store, pattern: str) -> Iterator[Upload]:
        """Each run's smallest, median and largest upload, since the smallest may hold no XML."""
        for run in self._runs:
            small = []
            for upload in store.uploads(run, first_attempt=run.attempt):
                if fnmatchcase(upload.name, pattern) and upload.size <= _LARGEST_SAMPLE:
                    small.append(upload)
            small.sort(key=lambda upload: upload.size)
            if small:
                for position in sorted({0, len(small) // 2, len(small) - 1}):
                    yield small[position]


def _likeliest_runs(runs: Iterator[WorkflowRun]) -> list[WorkflowRun]:
    """The runs to look for a report in: each workflow's latest, then its second latest, and so on.

    So a busy workflow cannot crowd out the others. Tests take long, so longer runs come first.
    """
    seen: Counter[str] = Counter()
    ranks = {}
    for run in islice(runs, _RUNS_TO_CHOOSE_FROM):
        ranks[run] = (seen[run.workflow], -run.duration)
        seen[run.workflow] += 1
    return sorted(ranks, key=ranks.__getitem__)[:_RUNS_TO_LOOK_IN]


def _try_git(settings: Settings, repo: str) -> str:
    if settings.checkout_of(repo):
        raise CheckSkippedError("`checkout` is read in its place.")
    url = settings.source_url_of(repo)
    if url is None:
        raise CheckSkippedError("There is no `source_url`.")
    clone = Clone(cache_folder(repo), Remote(url, settings.token_for(url)), Clock().sleep)
    return f"the default branch is at {clone.remote_head()[:12]}; nothing was cloned"
