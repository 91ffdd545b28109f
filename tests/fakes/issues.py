"""Issues with a scripted life, which the fake GitHub shows as of its clock."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tracker.times import iso

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
BOT = "pytorch-bot[bot]"


def day(days, **more):
    return START + timedelta(days=days, **more)


@dataclass
class State:
    """An issue at one instant."""

    title: str
    body: str
    updated: datetime
    labels: list
    closed: datetime | None = None
    reason: str | None = None
    gone: str | None = None
    timeline: list = field(default_factory=list)
    bodies: list = field(default_factory=list)


@dataclass
class FakeIssue:
    """An issue as it was opened, and in `life` all that happens to it later."""

    repo: str
    number: int
    title: str
    body: str | None = ""
    at: datetime = START
    author: str | None = BOT
    association: str = "MEMBER"
    labels: tuple = ("module: nn",)
    assignees: tuple = ()
    is_pull: bool = False
    is_locked: bool = False
    life: list = field(default_factory=list)

    @property
    def id(self):
        return f"{self.repo}!{self.number}"

    @property
    def url(self):
        return f"https://github.com/{self.repo}/issues/{self.number}"

    def then(self, kind, at, **details):
        self.life.append((kind, at, details))
        return self

    def close(self, at, **details):
        return self.then("closed", at, **details)

    def reopen(self, at):
        return self.then("reopened", at)

    def edit(self, at, body):
        return self.then("edited", at, body=body)

    def rename(self, at, title):
        return self.then("renamed", at, title=title)

    def comment(self, at, body, actor=BOT, **details):
        return self.then("comment", at, body=body, actor=actor, **details)

    def state(self, now):
        state = State(self.title, self.body, self.at, list(self.labels))
        state.bodies.append((self.at, self.body))
        for kind, at, details in self.life:
            if at <= now:
                self._apply(state, kind, at, details)
        return state

    def _apply(self, state, kind, at, details):
        state.updated = at
        item = {"createdAt": iso(at), "actor": actor(details.get("actor", "someone"))}
        match kind:
            case "closed":
                state.closed = at
                state.reason = details.get("reason", "completed")
                item |= {"stateReason": state.reason.upper(), "closer": self._closer(details)}
                state.timeline.append(item | {"__typename": "ClosedEvent"})
            case "reopened":
                state.closed = None
                state.reason = "reopened"
                state.timeline.append(item | {"__typename": "ReopenedEvent"})
            case "renamed":
                item |= {"previousTitle": state.title, "currentTitle": details["title"]}
                state.title = details["title"]
                state.timeline.append(item | {"__typename": "RenamedTitleEvent"})
            case "comment":
                url = f"{self.url}#issuecomment-{len(state.timeline)}"
                item |= {"author": item["actor"], "body": details["body"], "url": url}
                item["authorAssociation"] = details.get("association", "NONE")
                state.timeline.append(item | {"__typename": "IssueComment"})
            case "edited":
                state.body = details["body"]
                state.bodies.append((at, None if details.get("hidden") else state.body))
            case "labeled":
                state.labels = details["labels"]
            case "deleted" | "transferred":
                state.gone = kind

    def _closer(self, details):
        site = f"https://github.com/{self.repo}"
        commit = details.get("commit")
        pull = details.get("pull")
        if commit:
            headline = commit["message"].splitlines()[0]
            url = f"{site}/commit/{commit['oid']}"
            return {"__typename": "Commit", "url": url, "messageHeadline": headline}
        if pull:
            return {"__typename": "PullRequest", "url": f"{site}/pull/{pull}", "title": "Fix it"}
        return {"__typename": "ProjectV2"} if details.get("project") else None


def actor(login):
    if login in (None, "ghost"):
        return None
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"__typename": kind, "login": login.removesuffix("[bot]")}
