"""Writes the histories of made-up issues, with one method for each typical case."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random
from typing import TypeVar

from tracker.records import Commit, Event, EventKind, Revision
from tracker.sources.sample.words import (
    DTYPES,
    ERRORS,
    JOBS,
    OPERATORS,
    PEOPLE,
    PLATFORMS,
    SITE,
    SUITES,
    SampleSuite,
    SampleWave,
)
from tracker.times import DAY, HOUR

T = TypeVar("T")

_BOT = "pytorch-bot[bot]"
_SECOND = timedelta(seconds=1)
_MERGE_BOT = "pytorchmergebot"
_CLEANUP_BEFORE_THE_END = 88 * DAY - 15 * HOUR
# The ways in which a flaky test's issue is closed, with their weights.
_ENDINGS = {"reruns": 55, "fix": 25, "gone": 6, "completed": 11, "not_planned": 3}


@dataclass(frozen=True, slots=True, kw_only=True)
class DraftSkip:
    """A made-up skip in source, with the commits that add and remove it."""

    path: str
    added: Commit
    removed: Commit | None = None


@dataclass(slots=True)
class Draft:
    """An issue that has no number yet. Its history may run past the end of the sample."""

    revisions: list[Revision]
    labels: list[str]
    author: str = _BOT
    events: list[Event] = field(default_factory=list)
    skip: DraftSkip | None = None  # in source, citing this issue
    test_is_gone: bool = False  # from the source, while the issue is open

    @property
    def created_at(self) -> datetime:
        return self.revisions[0].at

    def edit(self, at: datetime, *, old: str, new: str) -> None:
        """Replace some text of the body."""
        latest = self.revisions[-1]
        body = (latest.body or "").replace(old, new, 1)
        self.revisions.append(Revision(at=at, title=latest.title, body=body))

    def close(
        self,
        at: datetime,
        *,
        actor: str,
        reason: str = "completed",
        commit_url: str = "",
        headline: str = "",
    ) -> None:
        close = Event(
            at=at,
            kind=EventKind.CLOSED,
            actor=actor,
            url=commit_url,
            text=headline,
            state_reason=reason,
        )
        self.events.append(close)

    def reopen(self, at: datetime, *, actor: str = _BOT) -> None:
        self.events.append(Event(at=at, kind=EventKind.REOPENED, actor=actor))

    def comment(self, at: datetime, *, url: str, text: str) -> None:
        self.events.append(Event(at=at, kind=EventKind.COMMENTED, actor=_BOT, url=url, text=text))


class DraftWriter:
    """Writes drafts. They share one random sequence, so the order of calls matters."""

    def __init__(self, end: datetime, random: Random) -> None:
        self._end = end
        self._random = random
        self._taken_names: set[str] = set()

    def time_within(self, *, days: int) -> datetime:
        """Some time in the last days, but not in the very last hour."""
        seconds_ago = self._random.randrange(3600, days * 86_400)
        return self._end - seconds_ago * _SECOND

    def flaky_test(self, at: datetime) -> Draft:
        """The usual case: the bot reports a test, and it is closed and sometimes reopened."""
        suite = self._weighted_choice({suite: suite.weight for suite in SUITES})
        platforms = self._weighted_choice(PLATFORMS)
        draft = self._report(at, suite, platforms, error=self._random.choice(ERRORS))
        if self._chance(0.12):
            at = self._later(at, typical_days=3)
            narrower = platforms.partition(",")[0]
            wider = f"{platforms}, mac".lstrip(", ")
            edited = self._random.choice([narrower, wider])
            draft.edit(at, old=f"Platforms: {platforms}", new=f"Platforms: {edited}")
        if self._chance(0.1):
            self._neglect(draft, at, suite)
            return draft
        while True:
            at = self._later(at, typical_days=14)
            ending = self._close(draft, at)
            if ending == "gone":
                at = self._end  # a test that is gone cannot flake again within the sample
            if not self._chance(0.27):
                return draft
            at = self._later(at, typical_days=5)
            text = "Another case of trunk flakiness has been found. Reopening issue."
            self._bot_comment(draft, at, text)
            draft.reopen(at)

    def partly_fixed_test(self, at: datetime) -> Draft:
        """A test that is re-enabled on one platform after another, but not on all."""
        suite = self._random.choice(SUITES)
        draft = self._report(at, suite, platforms="mac, rocm, win", error=ERRORS[0])
        draft.edit(at + 5 * DAY, old="mac, rocm, win", new="mac, rocm")
        draft.edit(at + 9 * DAY, old="mac, rocm", new="rocm")
        return draft

    def wave(self, wave: SampleWave) -> list[Draft]:
        """Many tests that one change breaks within hours. Reverting it fixes nine in ten."""
        start = self._end - wave.days_ago * DAY
        error = self._random.choice(ERRORS)
        drafts = []
        for _ in range(wave.tests):
            at = start + self._random.randrange(9 * 3600) * _SECOND
            drafts.append(self._report(at, wave.suite, wave.platforms, error))
        fixed = wave.tests * 9 // 10
        reverted_at = start + 16 * DAY + 11 * HOUR
        for draft in drafts[:fixed]:
            self._fix(draft, reverted_at, headline="Revert the allocator change")
        for draft in drafts[fixed:]:
            self._close(draft, self._later(start + DAY, typical_days=25))
        return drafts

    def multiple_tests(self, at: datetime) -> Draft:
        """One issue that lists several tests, and loses three of them before it is closed."""
        suite = self._random.choice(SUITES)
        count = self._random.randrange(4, 9)
        lines = [f"{self._new_test_name(suite)}: rocm\n" for _ in range(count)]
        title = f"DISABLED MULTIPLE flaky tests in {suite.file}"
        body = f"Made-up issue. Please disable the following tests:\n```\n{''.join(lines)}```\n"
        draft = Draft(
            revisions=[Revision(at=at, title=title, body=body)],
            labels=["skipped", suite.owner, "triaged"],
        )
        for line in lines[:3]:
            at = self._later(at, typical_days=9)
            draft.edit(at, old=line, new="")
        self._close(draft, self._later(at, typical_days=15))
        return draft

    def job(self, at: datetime) -> Draft:
        """A job that a person marks as unstable or disabled, until a commit fixes it."""
        prefix = "UNSTABLE" if self._chance(0.8) else "DISABLED"
        title = f"{prefix} {self._random.choice(JOBS)}"
        draft = Draft(
            revisions=[Revision(at=at, title=title, body="Made-up issue.")],
            labels=["module: ci", "triaged"],
            author=self._random.choice(PEOPLE),
        )
        self._fix(draft, self._later(at, typical_days=14), headline="Pin the runner image")
        return draft

    def job_left_unstable(self, at: datetime, name: str) -> Draft:
        """A job that a person marks as unstable, and that stays so."""
        return Draft(
            revisions=[Revision(at=at, title=f"UNSTABLE {name}", body="Made-up issue.")],
            labels=["module: ci", "triaged"],
            author=self._random.choice(PEOPLE),
        )

    def mistake(self, at: datetime, title: str, body: str) -> Draft:
        """An issue that a person got wrong, and that stays open."""
        return Draft(
            revisions=[Revision(at=at, title=title, body=body)],
            labels=["skipped", "module: nn"],
            author=self._random.choice(PEOPLE),
        )

    def skipped_late(self, at: datetime) -> Draft:
        """A test that ran for months after its fix, until a skip that cites the old issue."""
        suite = self._random.choice(SUITES)
        draft = self._report(at - 150 * DAY, suite, platforms="linux", error=ERRORS[0])
        self._fix(draft, at - 140 * DAY, headline="Loosen a tolerance")
        draft.skip = DraftSkip(path=f"test/{suite.file}", added=self._commit(at))
        return draft

    def skipped_until(self, at: datetime) -> Draft:
        """A test whose skip moved into the source, and was taken out two months later."""
        suite = self._random.choice(SUITES)
        draft = self._report(at - 90 * DAY, suite, platforms="rocm", error=ERRORS[0])
        move = self._fix(draft, at - 60 * DAY, headline="Skip the test in its file")
        draft.skip = DraftSkip(path=f"test/{suite.file}", added=move, removed=self._commit(at))
        return draft

    def deleted_test(self, at: datetime) -> Draft:
        """An issue that stays open, though its test is no longer in its file."""
        suite = self._random.choice(SUITES)
        draft = self._report(at, suite, platforms="linux", error=ERRORS[0])
        draft.test_is_gone = True
        return draft

    def _report(self, at: datetime, suite: SampleSuite, platforms: str, error: str) -> Draft:
        """The issue that the bot opens for a flaky test."""
        numbers = [self._random.randrange(2, 900) for _ in range(3)]
        body = (
            f"Platforms: {platforms}\n\nMade-up issue: this test fails now and then.\n\n"
            "<details><summary>Sample error message</summary>\n\n```\n"
            f'Traceback (most recent call last):\n  File "test/{suite.file}", line 212, in run\n'
            f"{error.format(*numbers)}\n```\n\n</details>\n\nTest file path: `{suite.file}`\n"
        )
        labels = ["skipped", "module: flaky-tests"]
        if self._chance(0.94):
            labels.append(suite.owner)
        if self._chance(0.8):
            labels.append("triaged")
        if self._chance(0.06):
            labels.append("high priority")
        title = f"DISABLED {self._new_test_name(suite)}"
        return Draft(revisions=[Revision(at=at, title=title, body=body)], labels=labels)

    def _new_test_name(self, suite: SampleSuite) -> str:
        """A test of this suite that no other issue names, as a title spells it."""
        while True:
            check = self._random.choice(suite.checks)
            operator = self._random.choice(OPERATORS)
            dtype = self._random.choice(DTYPES)
            name = f"test_{check}_{operator}{suite.device_suffix}_{dtype} (__main__.{suite.name})"
            if name not in self._taken_names:
                self._taken_names.add(name)
                return name

    def _neglect(self, draft: Draft, at: datetime, suite: SampleSuite) -> None:
        """Nobody fixes it. One day a clean-up moves most such skips into the source."""
        cleanup = self._end - _CLEANUP_BEFORE_THE_END
        if at < cleanup - 20 * DAY and self._chance(0.75):
            moved_at = cleanup + self._random.randrange(600) * _SECOND
            move = self._fix(draft, moved_at, "Move long-disabled tests to skip decorators")
            draft.skip = DraftSkip(path=f"test/{suite.file}", added=move)
        elif self._chance(0.1):
            text = (
                "Another case of trunk flakiness has been found; the disable bot might be broken."
            )
            self._bot_comment(draft, self._later(at, typical_days=4), text)

    def _close(self, draft: Draft, at: datetime) -> str:
        """Close an issue in one of the usual ways, and return which."""
        ending = self._weighted_choice(_ENDINGS)
        if ending == "fix":
            self._fix(draft, at, headline=f"Fix a race in {self._random.choice(OPERATORS)}")
        elif ending in ("reruns", "gone"):
            reruns = self._random.randrange(3, 60) * 50
            texts = {
                "reruns": f"It is not flaky anymore after {reruns} reruns.",
                "gone": "I cannot find any mention of this test.",
            }
            self._bot_comment(draft, at, texts[ending])
            draft.close(at, actor=_BOT)
        else:
            draft.close(at, actor=self._random.choice(PEOPLE), reason=ending)
        return ending

    def _fix(self, draft: Draft, at: datetime, headline: str) -> Commit:
        """Close an issue by a commit, and return the commit."""
        commit = self._commit(at)
        url = f"{SITE}/commit/{commit.id}"
        draft.close(at, actor=_MERGE_BOT, commit_url=url, headline=headline)
        return commit

    def _commit(self, at: datetime) -> Commit:
        return Commit(id=f"{self._random.getrandbits(160):040x}", at=at)

    def _bot_comment(self, draft: Draft, at: datetime, text: str) -> None:
        """Add the bot's comment, just before whatever it does at that time."""
        url = f"{SITE}/comments/{self._random.getrandbits(32)}"
        draft.comment(at - 2 * _SECOND, url=url, text=text)

    def _later(self, at: datetime, *, typical_days: float) -> datetime:
        """A later time: by at least two hours, and sometimes by far more than `typical_days`."""
        factor = self._random.lognormvariate(0, 0.9)
        delay_seconds = int(typical_days * 86_400 * factor)
        return at + 2 * HOUR + delay_seconds * _SECOND

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _weighted_choice(self, weights: dict[T, int]) -> T:
        return self._random.choices(list(weights), weights=list(weights.values()))[0]
