"""Reads the recent results of the unstable jobs."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

from jobs.collect.runs import MIN_LATEST_RUNS, RunReader, record_of, worth_listing
from jobs.collect.task import Task
from tracker.conventions.identity import Identity, JobIdentity, identity_of
from tracker.history.verdicts import Shard, counted_runs
from tracker.sources.github.actions import WorkflowRun
from tracker.store import results
from tracker.text import one_line, plural, shorten


def collect_jobs(task: Task) -> str:
    """Store the shards of the latest runs of each workflow that has an unstable job."""
    with task.runtime.db.read() as connection:
        unstable = results.unstable_jobs(connection, task.repo)
    if not unstable:
        return "No job is unstable, so none was read."
    reader = RunReader(task)
    collector = _JobCollector(reader, unstable)
    return reader.run(collector.read, collector.summary)


class _JobCollector:
    """Reads the runs of each workflow that has an unstable job, and saves after each run."""

    def __init__(self, reader: RunReader, unstable: list[JobIdentity]) -> None:
        self._reader = reader
        self._task = reader.task
        self._by_workflow: dict[str, set[JobIdentity]] = defaultdict(set)
        for job in unstable:
            self._by_workflow[job.workflow].add(job)
        self._new_runs = 0
        self._unknown_workflows: list[str] = []

    def read(self) -> None:
        total = len(self._by_workflow)
        self._task.begin_step(f"Reading the jobs of {plural(total, 'workflow')}.", total=total)
        ids_by_name = defaultdict(list)  # two files can give their workflows one name
        for workflow_id, name in self._reader.actions.workflows.items():
            ids_by_name[self._reader.workflow_in_titles(name)].append(workflow_id)

        for done, name in enumerate(sorted(self._by_workflow), start=1):
            if name in ids_by_name:
                self._read_workflow(self._runs_of(ids_by_name[name]), self._by_workflow[name])
            else:
                self._unknown_workflows.append(name)
            self._task.advance(done)

    def summary(self) -> str:
        summary = f"Read the jobs of {plural(self._new_runs, 'new run')}."
        if self._unknown_workflows:
            names = shorten(one_line(", ".join(self._unknown_workflows)), 200)
            summary += f" Issues name workflows that Actions does not have: {names}."
        return summary

    def _runs_of(self, workflow_ids: list[int]) -> Iterator[WorkflowRun]:
        actions = self._reader.actions
        since = actions.home.asked_at - self._reader.window
        listings = [actions.runs(since, workflow_id=workflow_id) for workflow_id in workflow_ids]
        return iter(heapq.merge(*listings, key=lambda run: run.created_at, reverse=True))

    def _read_workflow(self, runs: Iterator[WorkflowRun], unstable: set[JobIdentity]) -> None:
        """The latest runs are usually enough, and then no further page of runs is fetched."""
        latest = list(islice(runs, MIN_LATEST_RUNS))
        short_of_runs = [job for job in sorted(unstable) if not self._read_job(job, latest)]
        if short_of_runs:
            all_runs = [*latest, *runs]
            for job in short_of_runs:
                self._read_job(job, worth_listing(all_runs, partial(self._has_job, job)))

    def _read_job(self, job: JobIdentity, runs: list[WorkflowRun]) -> bool:
        """Read runs, newest first, until the job's verdict has enough. Return whether it has."""
        missing = self._task.runtime.settings.job_runs
        for run in runs:
            missing -= len(counted_runs(self._shards(job, run)))
            if not missing:
                return True
        return False

    def _has_job(self, job: JobIdentity, run: WorkflowRun) -> bool:
        return bool(self._shards(job, run))

    def _shards(self, job: JobIdentity, run: WorkflowRun) -> list[Shard]:
        """The job's shards in this run. The run's jobs are listed first if necessary."""
        cursor = self._reader.cursor_of(run)
        is_listed = job.key in cursor.targets and self._reader.has_jobs(cursor)
        if not is_listed and self._reader.try_to_list_jobs(cursor):
            self._new_runs += 1
        return self._stored_shards(run)[job]

    def _stored_shards(self, run: WorkflowRun) -> dict[Identity, list[Shard]]:
        """The run's shards, under each job that covers them."""
        with self._task.runtime.db.read() as connection:
            stored = results.shards_of(connection, self._task.repo, record_of(run).key)
        shards = defaultdict(list)
        for result in stored:
            shard = Shard(
                run=run.id,
                name=result.name,
                attempt=result.attempt,
                conclusion=result.conclusion,
                at=run.created_at,
                url=result.url,
            )
            for target in self._reader.convention.covering(identity_of(result.job_key)):
                shards[target].append(shard)
        return shards
