"""Two years of made-up issues, in the shapes and rhythms that real ones have."""

import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from tracker.records import Citation, Event, EventKind, Issue, Revision
from tracker.sources.sample_words import (
    DTYPES,
    ERRORS,
    JOBS,
    MISTAKES,
    OPERATORS,
    PEOPLE,
    PLATFORMS,
    SUITES,
    Suite,
)
from tracker.times import DAY, HOUR

SITE = "https://example.org/made-up/demo"
_BOT = "pytorch-bot[bot]"
_DAYS = 730
_SECOND = timedelta(seconds=1)
# Days before the end, suite, number of tests and platforms of each flood.
_WAVES = [
    (610, 0, 60, "linux, slow"),
    (420, 2, 110, "rocm"),
    (250, 4, 45, "win"),
    (4, 1, 18, "xpu"),
]
_MOVED_TO_SOURCE = 88  # days before the end


@dataclass(slots=True)
class Sample:
    issues: list[Issue]
    citations: list[Citation]


@dataclass(slots=True)
class _Draft:
    revisions: list[Revision]
    labels: list[str]
    author: str = _BOT
    events: list[Event] = field(default_factory=list)
    skipped_in: str = ""


def generate(end: datetime, seed: int = 7) -> Sample:
    return _Author(end, seed).write()


class _Author:
    def __init__(self, end: datetime, seed: int) -> None:
        self.end, self.random = end, random.Random(seed)
        self.names: set[str] = set()
        self.cleanup = end - _MOVED_TO_SOURCE * DAY + 15 * HOUR

    def write(self) -> Sample:
        drafts = [
            *(self.flaky_test(self.some_time(_DAYS)) for _ in range(1100)),
            *(draft for wave in _WAVES for draft in self.wave(*wave)),
            *(self.multiple(self.some_time(days)) for days in (700, 500, 300, 120, 20)),
            *(self.half_mended(self.end - days * DAY) for days in (12, 26, 41)),
            *(self.job(self.some_time(_DAYS)) for _ in range(60)),
            *(self.job(self.some_time(25)) for _ in range(6)),
            *(self.mistake(title, body) for title, body in MISTAKES),
        ]
        drafts.sort(key=lambda draft: draft.revisions[0].at)
        numbered = {1000 + 3 * index: draft for index, draft in enumerate(drafts)}
        citations = [
            Citation(number, draft.skipped_in, self.random.randrange(40, 4000))
            for number, draft in numbered.items()
            if draft.skipped_in
        ]
        return Sample([self.finish(*item) for item in numbered.items()], citations)

    def some_time(self, days_back: int) -> datetime:
        return self.end - self.random.randrange(3600, days_back * 86_400) * _SECOND

    def later(self, at: datetime, typical_days: float) -> datetime:
        return (
            at
            + HOUR * 2
            + int(typical_days * 86_400 * self.random.lognormvariate(0, 0.9)) * _SECOND
        )

    def test_name(self, suite: Suite) -> str:
        pick = self.random.choice
        while True:
            name = f"test_{pick(suite.checks)}_{pick(OPERATORS)}{suite.device}_{pick(DTYPES)}"
            if (title := f"{name} (__main__.{suite.name})") not in self.names:
                self.names.add(title)
                return title

    def report(self, at: datetime, suite: Suite, platforms: str, error: str) -> _Draft:
        numbers = (self.random.randrange(2, 900) for _ in range(3))
        body = (
            f"Platforms: {platforms}\n\nMade-up issue: this test fails now and then.\n\n"
            "<details><summary>Sample error message</summary>\n\n```\n"
            f'Traceback (most recent call last):\n  File "test/{suite.file}", line 212, in run\n'
            f"{error.format(*numbers)}\n```\n\n</details>\n\nTest file path: `{suite.file}`\n"
        )
        labels = ["skipped", "module: flaky-tests", suite.owner]
        labels = labels[: 3 if self.random.random() < 0.94 else 2]
        labels += [
            x for x, p in (("triaged", 0.8), ("high priority", 0.06)) if self.random.random() < p
        ]
        return _Draft([Revision(at, f"DISABLED {self.test_name(suite)}", body)], labels)

    def flaky_test(self, at: datetime) -> _Draft:
        suite = self.random.choices(SUITES, [suite.weight for suite in SUITES])[0]
        platforms = self.random.choices(list(PLATFORMS), list(PLATFORMS.values()))[0]
        draft = self.report(at, suite, platforms, self.random.choice(ERRORS))
        if self.random.random() < 0.12:
            at = self.later(at, 3)
            edited = self.random.choice([platforms.partition(",")[0], f"{platforms}, mac"])
            self.edit(draft, at, f"Platforms: {platforms}", f"Platforms: {edited.lstrip(', ')}")
        if self.random.random() < 0.1:
            self.neglect(draft, at, suite)
            return draft
        while (at := self.close(draft, self.later(at, 14))) and self.random.random() < 0.27:
            at = self.later(at, 5)
            self.say(draft, at, "Another case of trunk flakiness has been found. Reopening issue.")
            draft.events.append(Event(at, EventKind.REOPENED, _BOT))
        return draft

    def half_mended(self, at: datetime) -> _Draft:
        draft = self.report(at, self.random.choice(SUITES), "mac, rocm, win", ERRORS[0])
        self.edit(draft, at + 5 * DAY, "mac, rocm, win", "mac, rocm")
        self.edit(draft, at + 9 * DAY, "mac, rocm", "rocm")
        return draft

    def neglect(self, draft: _Draft, at: datetime, suite: Suite) -> None:
        """Nobody fixes it. One day a clean-up moves most such skips into the source."""
        if at < self.cleanup - 20 * DAY and self.random.random() < 0.75:
            when = self.cleanup + self.random.randrange(600) * _SECOND
            self.fix(draft, when, "Move long-disabled tests to skip decorators")
            draft.skipped_in = f"test/{suite.file}"
        elif self.random.random() < 0.1:
            text = (
                "Another case of trunk flakiness has been found; the disable bot might be broken."
            )
            self.say(draft, self.later(at, 4), text)

    def close(self, draft: _Draft, at: datetime) -> datetime:
        how = self.random.choices(["reruns", "fix", "gone", "", "not_planned"], [55, 25, 6, 11, 3])[
            0
        ]
        if how == "fix":
            self.fix(draft, at, f"Fix a race in {self.random.choice(OPERATORS)}")
        elif how in ("reruns", "gone"):
            passed = f"It is not flaky anymore after {self.random.randrange(3, 60) * 50} reruns."
            self.say(
                draft, at, passed if how == "reruns" else "I cannot find any mention of this test."
            )
            draft.events.append(Event(at, EventKind.CLOSED, _BOT, state_reason="completed"))
        else:
            who = self.random.choice(PEOPLE)
            draft.events.append(Event(at, EventKind.CLOSED, who, state_reason=how or "completed"))
        return self.end if how == "gone" else at

    def fix(self, draft: _Draft, at: datetime, headline: str) -> None:
        url = f"{SITE}/commit/{self.random.getrandbits(160):040x}"
        draft.events.append(
            Event(at, EventKind.CLOSED, "pytorchmergebot", url, headline, "completed")
        )

    def say(self, draft: _Draft, at: datetime, text: str) -> None:
        url = f"{SITE}/comments/{self.random.getrandbits(32)}"
        draft.events.append(Event(at - 2 * _SECOND, EventKind.COMMENTED, _BOT, url, text))

    def edit(self, draft: _Draft, at: datetime, old: str, new: str) -> None:
        last = draft.revisions[-1]
        draft.revisions.append(last._replace(at=at, body=(last.body or "").replace(old, new, 1)))

    def wave(self, days_back: int, suite: int, size: int, platforms: str) -> list[_Draft]:
        start, error = self.end - days_back * DAY, self.random.choice(ERRORS)
        times = (start + self.random.randrange(9 * 3600) * _SECOND for _ in range(size))
        drafts = [self.report(at, SUITES[suite], platforms, error) for at in times]
        for draft in drafts[: size * 9 // 10]:
            self.fix(draft, start + 16 * DAY + 11 * HOUR, "Revert the allocator change")
        for draft in drafts[size * 9 // 10 :]:
            self.close(draft, self.later(start + DAY, 25))
        return drafts

    def multiple(self, at: datetime) -> _Draft:
        suite = self.random.choice(SUITES)
        lines = [f"{self.test_name(suite)}: rocm\n" for _ in range(self.random.randrange(4, 9))]
        body = f"Made-up issue. Please disable the following tests:\n```\n{''.join(lines)}```\n"
        title = f"DISABLED MULTIPLE flaky tests in {suite.file}"
        draft = _Draft([Revision(at, title, body)], ["skipped", suite.owner, "triaged"])
        for line in lines[:3]:
            self.edit(draft, at := self.later(at, 9), line, "")
        self.close(draft, self.later(at, 15))
        return draft

    def job(self, at: datetime) -> _Draft:
        prefix = "UNSTABLE" if self.random.random() < 0.8 else "DISABLED"
        revision = Revision(at, f"{prefix} {self.random.choice(JOBS)}", "Made-up issue.")
        draft = _Draft([revision], ["module: ci", "triaged"], self.random.choice(PEOPLE))
        self.fix(draft, self.later(at, 14), "Pin the runner image")
        return draft

    def mistake(self, title: str, body: str) -> _Draft:
        revision = Revision(self.some_time(200), title, body)
        return _Draft([revision], ["skipped", "module: nn"], self.random.choice(PEOPLE))

    def finish(self, number: int, draft: _Draft) -> Issue:
        """What was written for after the end has not happened yet."""
        revisions = tuple(x for x in draft.revisions if x.at < self.end)
        events = tuple(x for x in draft.events if x.at < self.end - 10 * _SECOND)
        return Issue(
            number=number,
            node_id=f"made-up-{number}",
            url=f"{SITE}/issues/{number}",
            author=draft.author,
            labels=tuple(draft.labels),
            assignees=tuple(self.random.sample(PEOPLE, self.random.random() < 0.4)),
            updated_at=max([x.at for x in revisions] + [x.at for x in events]),
            fetched_at=self.end,
            revisions=revisions,
            events=events,
        )
