"""A made-up issue while its life is being written."""

from dataclasses import dataclass, field
from datetime import datetime

from tracker.records import Commit, Event, EventKind, Revision

BOT = "pytorch-bot[bot]"


@dataclass(frozen=True, slots=True, kw_only=True)
class DraftSkip:
    """A made-up skip in source, with the commits that bring and remove it."""

    path: str
    added: Commit
    removed: Commit | None = None


@dataclass(slots=True)
class Draft:
    """An issue that has no number yet. Its life may run past the end of the sample."""

    revisions: list[Revision]
    labels: list[str]
    author: str = BOT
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

    def reopen(self, at: datetime) -> None:
        self.events.append(Event(at=at, kind=EventKind.REOPENED, actor=BOT))

    def comment(self, at: datetime, *, url: str, text: str) -> None:
        self.events.append(Event(at=at, kind=EventKind.COMMENTED, actor=BOT, url=url, text=text))
