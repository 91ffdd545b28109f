"""Carries out one action so that nothing is written twice.

Before each write it reads the issue again, and sends only the write that is still missing. So it
does not matter whether an earlier write lost its reply, or an earlier pass was killed halfway.
"""

from collections.abc import Callable
from functools import cached_property, partial

from jobs.lease import Lease
from jobs.runtime import Runtime
from tracker.conventions.identity import identity_of
from tracker.conventions.markers import ACTIONS_BOT, Marker, Operation, marker_in
from tracker.conventions.rules import is_trusted
from tracker.errors import SourceError
from tracker.history.policy import KEEP_DISABLED, Policy
from tracker.history.reasons import Reason
from tracker.parsing import parse
from tracker.parsing.editing import platforms_by_key, with_platforms
from tracker.records import Snapshot
from tracker.reports.evidence.actions import Edit, PlannedAction
from tracker.reports.trust import why_its_issues_would_not_count
from tracker.sources.github.client import Client
from tracker.sources.github.errors import (
    AccessError,
    LaggingError,
    LowBudgetError,
    NotFoundError,
    RateLimitError,
    UnknownOutcomeError,
    UnreachableError,
)
from tracker.sources.github.graphql import GraphQL
from tracker.sources.github.writes import IssueWriter, LiveIssue
from tracker.store.tables import Repository

# GitHub allows one write a second, and 500 an hour.
_SECONDS_BETWEEN_WRITES = 1
_MOST_WRITES = 480
_LONGEST_WAIT = 120  # seconds; after that, the plan would be out of date
_WAITS_FOR_A_LIST = (1, 2, 4, 8)  # seconds
_MOST_REFUSALS = 3  # in a row
_MOST_READS = 12  # for one action; it needs three, and one more for each rate limit that it meets

_CHANGED = "Someone changed it after the plan was made. The next pass will consider it again."
_UNKNOWN = "It is not known whether the write worked. The next pass checks, and does the rest."


class Writer:
    """The writes of one pass. It also does the waiting for its client, as a `Pacer`."""

    def __init__(
        self,
        runtime: Runtime,
        lease: Lease,
        repo: Repository,
        policy: Policy,
        marked: dict[int, tuple[Marker, str]],
    ) -> None:
        self._clock = runtime.clock
        self._lease = lease
        self._repo = repo
        self._trusted = repo.trusted_authors or ()
        self._policy = policy
        self._marked = marked
        self._client = Client(runtime.settings.github_api_url, runtime.settings.token, pacer=self)
        self._writes = 0
        self._refusals = 0
        self._fatal: SourceError | None = None  # an error that every further action would meet
        self.touched: dict[int, str] = {}  # the node id of each issue that it has read, by number
        self.gone: list[int] = []  # the issues that turned out to be deleted or transferred

    def close(self) -> None:
        self._client.close()

    def sleep(self, seconds: float) -> None:
        self._clock.sleep(seconds)

    def wait_for_rate_limit(self, seconds: float) -> None:
        if seconds > _LONGEST_WAIT:
            raise LowBudgetError("GitHub's rate limit is reached. A later pass does the rest.")
        self.sleep(seconds)

    def carry_out(self, action: PlannedAction) -> int:
        """Return the issue's number, or raise a SourceError that says why it was not done."""
        if self._fatal:
            raise self._fatal
        if self._writes >= _MOST_WRITES:
            raise SourceError("GitHub allows 500 writes an hour. A later pass does the rest.")
        try:
            number = self._open(action) if action.issue is None else self._change(action)
        except (LowBudgetError, UnreachableError) as error:
            self._fatal = error
            raise
        except AccessError as error:
            self._refusals += 1
            self._fatal = error if self._refusals >= _MOST_REFUSALS else None
            raise
        self._refusals = 0
        return number

    @cached_property
    def _api(self) -> IssueWriter:
        return IssueWriter(self._client, GraphQL(self._client, self._repo.name).current_name())

    @cached_property
    def _login(self) -> str:
        return GraphQL(self._client, self._repo.name).viewer()

    def _send(self, write: Callable[[], object]) -> bool:
        """Return False if GitHub has certainly not made the write, so that it may be sent again."""
        self._lease.confirm()
        self._writes += 1
        try:
            write()
        except RateLimitError:
            return False  # the next request waits for the limit
        except UnknownOutcomeError:
            pass  # the next read shows whether it worked
        finally:
            # Wait after a write and not before, so that no time passes between a read and a write.
            self.sleep(_SECONDS_BETWEEN_WRITES)
        return True

    # New issues

    def _open(self, action: PlannedAction) -> int:
        edit = action.edit
        if problem := why_its_issues_would_not_count(self._login, self._repo.rules, self._trusted):
            raise SourceError(problem)
        for number, (marker, author) in self._marked.items():
            if marker == edit.marker and self._is_ours(author):
                raise SourceError(
                    f"#{number} was opened for this test, but disables nothing. "
                    "`flaky-tracker audit` says why."
                )

        is_sent = False
        for _ in range(_MOST_READS):
            newest = self._api.newest_issues()
            for issue in newest:
                if marker_in(issue.body) == edit.marker and self._is_ours(issue.author or ""):
                    return self._touch(issue)
            if is_sent:
                break
            self._refuse_if_covered(edit, newest)
            is_sent = self._send(partial(self._api.open, action.title, _signed(edit)))
        raise SourceError(_UNKNOWN)

    def _refuse_if_covered(self, edit: Edit, newest: list[Snapshot]) -> None:
        convention, test = self._repo.convention, identity_of(edit.key)
        for issue in newest:
            if issue.closed_at or not self._may_disable(issue):
                continue
            for target in parse(issue.title, issue.body, convention.rules).targets:
                if target.effective and convention.covers(target.identity, test):
                    self._touch(issue)
                    raise SourceError(f"#{issue.number} has just been opened for this test.")

    def _may_disable(self, issue: Snapshot) -> bool:
        return is_trusted(issue.author or "", issue.association or "", self._trusted)

    # Existing issues

    def _change(self, action: PlannedAction) -> int:
        """Comment, and then change the issue."""
        assert action.issue is not None
        number, edit = action.issue, action.edit
        sent: set[str] = set()
        for _ in range(_MOST_READS):
            if action.action is Operation.REOPEN and not sent:
                others = [each for each in self._api.newest_issues() if each.number != number]
                self._refuse_if_covered(edit, others)
            issue = self._read(number)
            has_comment = self._has_comment(issue, edit)
            if has_comment and self._is_done(action, issue.snapshot):
                return number

            fields = self._fields(action, issue)
            step = "change" if has_comment else "comment"
            if step in sent:
                break
            if has_comment:
                write = partial(self._api.change, number, fields)
            else:
                write = partial(self._api.comment, number, _signed(edit))
            if self._send(write):
                sent.add(step)
        raise SourceError(_UNKNOWN)

    def _read(self, number: int) -> LiveIssue:
        waits = list(_WAITS_FOR_A_LIST)
        while True:
            try:
                issue = self._api.read(number)
            except LaggingError:
                if not waits:
                    raise
                self.sleep(waits.pop(0))
            except NotFoundError:
                self.gone.append(number)
                raise
            else:
                self._touch(issue.snapshot)
                return issue

    def _has_comment(self, issue: LiveIssue, edit: Edit) -> bool:
        assert edit.since is not None
        return any(
            self._is_ours(comment.author)
            or is_trusted(comment.author, comment.association, self._trusted)
            for comment in issue.comments
            if comment.at >= edit.since and marker_in(comment.body) == edit.marker
        )

    def _is_done(self, action: PlannedAction, issue: Snapshot) -> bool:
        named = self._platforms_in(issue)
        if action.action is Operation.CLOSE:
            return bool(issue.closed_at) or action.edit.key not in named
        if action.action is Operation.UPDATE:
            return named.get(action.edit.key) == action.edit.after
        return not issue.closed_at

    def _fields(self, action: PlannedAction, live: LiveIssue) -> dict[str, str]:
        """What to change. Raises if the issue is no longer as the plan took it to be."""
        issue, edit = live.snapshot, action.edit
        assert edit.since is not None
        if live.is_locked:
            raise SourceError("The issue is locked. Unlock it, or change it by hand.")
        named = self._platforms_in(issue)
        platforms = named.get(edit.key)
        was_closed_or_reopened = (live.last_close_or_reopen or edit.since) > edit.since
        if platforms is None or issue.title != action.title or was_closed_or_reopened:
            raise SourceError(_CHANGED)

        if action.action is Operation.REOPEN:
            if not issue.closed_at or issue.state_reason == Reason.NOT_PLANNED:
                raise SourceError(_CHANGED)
            after = self._policy.widened(platforms, edit.after)
            return {"state": "open"} | (
                {} if after == platforms else self._body(issue, edit, after)
            )

        only_widens = bool(edit.before) and set(edit.after) > set(edit.before)
        is_kept = KEEP_DISABLED in map(str.lower, issue.labels or ()) and not only_widens
        if issue.closed_at or platforms != edit.before or is_kept:
            raise SourceError(_CHANGED)
        if action.action is Operation.UPDATE:
            return self._body(issue, edit, edit.after)
        if len(named) > 1:
            return self._body(issue, edit, None)
        return {"state": "closed", "state_reason": "completed"}

    def _body(self, issue: Snapshot, edit: Edit, after: tuple[str, ...] | None) -> dict[str, str]:
        body = with_platforms(issue.title, issue.body or "", self._repo.rules, edit.key, after)
        if body is None:
            raise SourceError("CI would not read the edited line as intended. Edit it by hand.")
        return {"body": body}

    def _platforms_in(self, issue: Snapshot) -> dict[str, tuple[str, ...] | None]:
        return platforms_by_key(parse(issue.title, issue.body, self._repo.rules))

    def _is_ours(self, author: str) -> bool:
        return author in (ACTIONS_BOT, self._login)

    def _touch(self, issue: Snapshot) -> int:
        self.touched[issue.number] = issue.node_id or ""
        return issue.number


def _signed(edit: Edit) -> str:
    return f"{edit.message}\n\n{edit.marker}"
