"""`act`: carries out the plan on GitHub, with data that is fresh and complete."""

import logging
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

from jobs import poll
from jobs.act.writing import Writer
from jobs.collect import RESULT_PARTS, collect
from jobs.lease import Lease
from jobs.runtime import Runtime
from tracker.conventions.markers import Operation
from tracker.errors import NoDataError, SourceError
from tracker.filters import Filter
from tracker.records import INTERNAL
from tracker.reports.evidence.actions import PlannedAction, plan
from tracker.reports.evidence.failures import policy_of
from tracker.reports.export import listable_repo
from tracker.reports.quarantine import refuse_unknown_trust
from tracker.reports.reader import Reader, reading
from tracker.reports.service.health import is_stale, why_disabled
from tracker.reports.trust import marked_issues
from tracker.store import collections, issues, queue, repos
from tracker.store.collections import ACT, CollectPart, CollectState
from tracker.store.tables import Repository

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, kw_only=True)
class ActionResult:
    """An action of the plan, and whether it has been carried out."""

    action: Operation
    repo: str
    issue: int | None
    title: str
    reason: str
    done: bool = False
    problem: str = field(default="", metadata=INTERNAL)

    @classmethod
    def of(cls, action: PlannedAction) -> "ActionResult":
        return cls(
            action=action.action,
            repo=action.repo,
            issue=action.issue,
            title=action.title,
            reason=action.reason,
        )

    @property
    def label(self) -> str:
        return f"{self.action} {self.repo}#{self.issue}" if self.issue else f"open {self.title}"


def act_now(
    runtime: Runtime, name: str, filters: Filter, operations: Collection[Operation]
) -> Iterator[ActionResult]:
    """One pass that a person has asked for. It reads the latest results first."""
    with reading(runtime.db, runtime.settings) as reader:
        repo = reader.repo_named(name)
        parts = _parts_in_use(runtime, reader, repo)
    if not runtime.settings.token:
        raise SourceError("Writing needs a token that may write issues. Set GITHUB_TOKEN.")
    if is_stale(repo, runtime.settings, runtime.clock.now()):
        raise NoDataError(
            f"The data of {name} is stale, so the plan that you saw may be wrong. "
            "Run `flaky-tracker sync` and `flaky-tracker collect`, and look at the plan again."
        )
    yield from _one_pass(runtime, name, filters, operations, to_collect=parts)


def act_after_collect(runtime: Runtime, names: list[str]) -> list[str]:
    """One pass for each repository whose settings ask for actions. Returns what went wrong."""
    failures = []
    for name in names:
        if operations := runtime.settings.actions_of(name):
            problems = _pass_of_a_worker(runtime, name, operations)
            with runtime.db.write() as connection:
                if repo := repos.find(connection, name):
                    collections.update(connection, repo, ACT, message=" ".join(problems))
            failures += problems
    return failures


def _pass_of_a_worker(runtime: Runtime, name: str, operations: Collection[Operation]) -> list[str]:
    results = []
    try:
        for result in _one_pass(runtime, name, Filter(), operations):
            results.append(result)
            if result.done:
                log.info("Done: %s. %s", result.label, result.reason)
    except (SourceError, NoDataError) as error:
        return [*problems_of(results), f"Could not act on {name}. {error}"]
    return problems_of(results)


def problems_of(results: list[ActionResult]) -> list[str]:
    """One message for each problem, however many actions it stopped."""
    labels: dict[str, list[str]] = {}
    for result in results:
        if result.problem:
            labels.setdefault(result.problem, []).append(result.label)
    messages = []
    for problem, own in labels.items():
        more = f" and {len(own) - 3:,} more" if len(own) > 3 else ""
        messages.append(f"Could not {', '.join(own[:3])}{more}. {problem}")
    return messages


def _one_pass(
    runtime: Runtime,
    name: str,
    filters: Filter,
    operations: Collection[Operation],
    to_collect: Collection[CollectPart] = (),
) -> Iterator[ActionResult]:
    filters = replace(filters, repos=(name,))
    with Lease(runtime, f"act {name}").wait() as lease:
        if to_collect:
            collect(runtime, [name], to_collect)
        poll.sync(runtime, [name])
        with reading(runtime.db, runtime.settings) as reader:
            repo = _complete_repo(runtime, reader, filters)
            actions = plan(reader, filters, operations)
            policy = policy_of(reader, repo, filters)
            marked = marked_issues(reader, repo)
        if not actions:
            return

        with closing(Writer(runtime, lease, repo, policy, marked)) as writer:
            for action in actions:
                try:
                    number = writer.carry_out(action)
                except SourceError as error:
                    yield replace(ActionResult.of(action), problem=str(error))
                else:
                    yield replace(ActionResult.of(action), issue=number, done=True)

        # What the Actions token writes starts no workflow, and GitHub's lists lag behind writes.
        with lease.db.write() as connection:
            gone = issues.load_numbers(connection, repo, writer.gone)
            queue.add(connection, repo, {issue.number: issue.node_id for issue in gone})
            queue.add(connection, repo, writer.touched)
        poll.sync(runtime, [name])


def _parts_in_use(runtime: Runtime, reader: Reader, repo: Repository) -> list[CollectPart]:
    """The parts of `collect` that give this repository's results. Imported results need none."""
    return [
        part
        for part in RESULT_PARTS
        if not why_disabled(runtime.settings, repo.name, part)
        and collections.find(reader.connection, repo, part)
    ]


def _complete_repo(runtime: Runtime, reader: Reader, filters: Filter) -> Repository:
    """The repository. Raises NoDataError if issues or results could be missing."""
    repo = listable_repo(reader, filters)
    refuse_unknown_trust(reader, repo, reader.now(filters))
    for part in _parts_in_use(runtime, reader, repo):
        status = collections.find(reader.connection, repo, part)
        if status and status.state != CollectState.DONE:
            raise NoDataError(
                f"The {part} of {repo.name} have not all been read, so a failure could be missing. "
                f"Let `flaky-tracker collect` finish. {status.message}".strip()
            )
    return repo
