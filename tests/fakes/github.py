"""A stand-in for GitHub on loopback, with its budgets, its time limit and its ways to fail."""

import json
import random
import re
import time
from collections import Counter, deque
from datetime import datetime, timedelta
from email.utils import format_datetime
from urllib.parse import parse_qsl, urlsplit

from tests.fakes import graph, rest, writes
from tests.fakes.actions import FakeActions
from tests.fakes.issues import FakeIssue, day
from tests.fakes.server import Handler, Loopback

REPO = "pytorch/pytorch"
TOKEN = "ghp_secret123"

SECONDARY_LIMIT = "You have exceeded a secondary rate limit. Please wait a few minutes."
# As long as GitHub's own, and like them it ends in the cure.
TOKEN_POLICY = (
    "The 'made-up' organization forbids access via a fine-grained personal access tokens if the "
    "token's lifetime is greater than 366 days. Although you appear to have the correct "
    "authorization credentials, access to this resource is limited for that reason. Please adjust "
    "your token's lifetime at the following URL: "
    "https://github.example/settings/personal-access-tokens/1234567"
)

# Each is a status, a body and headers; or a word for a broken connection.
FAULTS = {
    "bad_gateway": (502, b"<html>Bad gateway</html>", {}),
    "unavailable": (503, b"", {}),
    "html": (200, b"<!DOCTYPE html><title>Sign in</title>", {}),
    "wrong_shape": (200, {"data": {}}, {}),
    "query_failed": (200, {"errors": [{"message": "Something went wrong"}]}, {}),
    "secondary_limit": (403, {"message": "a secondary rate limit"}, {"Retry-After": 1}),
    "too_many": (429, {"message": "Slow down"}, {"Retry-After": 1}),
    "rate_limited": (200, {"errors": [{"type": "RATE_LIMITED"}]}, {"Retry-After": 1}),
    "quiet_limit": (200, {"errors": [{"message": SECONDARY_LIMIT}]}, {"Retry-After": 1}),
    "hang_up": "hang_up",
    "cut_short": "cut_short",
}


class FakeGitHub(Loopback):
    """Serves scripted issues as of `now`. Tests set its attributes to make it misbehave."""

    def __init__(self):
        super().__init__(_Handler)
        self.link_root = self.url
        self.reset()

    def reset(self):
        self.now = day(100)
        self.issues = {}  # by node id
        self.actions = FakeActions()
        self.repos = {REPO}
        self.renamed = {}  # a repository's new name, by its old one
        self.requests = []  # (path, headers, body)
        self.sent_too_early = 0  # requests that came while a rate limit was in force

        self.script = deque()  # the faults of the next requests; None for a good reply
        self.on_request = lambda body: None  # may return a fault
        self.fault_rate = 0
        self.random = random.Random(0)
        self.budgets = {}  # resource: (limit, seconds)
        self.most_nodes = 100  # the rest of a batch is refused
        self.most_in_time = 100  # a larger batch times out
        self.always_null = set()  # the numbers of issues that are never sent
        self.hidden_from_rest = set()  # the numbers of issues that REST does not have
        self.spoil_search = lambda matches: matches
        self.spoil_timeline = lambda items: items
        self.spoil_edits = lambda edits: edits  # newest first
        self.spoil_entry = lambda connection, position, entry: entry  # may return None or an error
        self.forbidden = {}  # the message for "repository", "search", "rest" or an issue's number
        self.add_errors = lambda body: []  # to a GraphQL reply that has its data
        self.timeouts = 0
        self.lag = timedelta()  # of the lists of issues, and of an issue's timeline in REST

        self.login = "github-actions[bot]"  # the token's account
        self.may_write = True
        self.repository_fields = {}  # added to what REST says of a repository
        self.written = []  # (method, path, body) of each write that took effect
        self.after_write = lambda path, body: None  # may return a fault, which loses the reply

        self._used = Counter()
        self._blocked_until = 0.0
        self._listings = {}
        self._listings_valid_for = None

    def add(self, title, body="", *, repo=REPO, number=None, **details):
        self.repos.add(repo)
        issue = FakeIssue(repo, number or len(self.issues) + 1, title, body, **details)
        self.issues[issue.id] = issue
        return issue

    def disable(self, name, platforms="linux", suite="TestA", **details):
        return self.add(f"DISABLED {name} (__main__.{suite})", f"Platforms: {platforms}", **details)

    def home(self, name):
        """The name that a repository's issues were added under."""
        for old, new in self.renamed.items():
            if new == name:
                return old
        return name

    def has(self, name):
        return self.home(name) in self.repos

    def state(self, issue):
        return issue.state(self.now)

    def listing(self, name, since=None, pulls=False):
        """By creation time; or, with `since`, the last changed first."""
        if since:
            states = self._states(name, at=self.now - self.lag, pulls=pulls)
            states.sort(key=lambda pair: pair[1].updated, reverse=True)
            return [issue for issue, state in states if state.updated >= since]
        # A scan asks for the same listing once for each page.
        version = (self.now, len(self.issues))
        if self._listings_valid_for != version:
            self._listings = {}
            self._listings_valid_for = version
        if name not in self._listings:
            issues = [issue for issue, _ in self._states(name, at=self.now, pulls=pulls)]
            self._listings[name] = sorted(issues, key=lambda issue: (issue.at, issue.number))
        return self._listings[name]

    def _states(self, name, at, pulls):
        """Each issue that the repository had then, with its state."""
        home = self.home(name)
        states = []
        for issue in self.issues.values():
            if issue.repo != home or issue.at > at or (issue.is_pull and not pulls):
                continue
            state = issue.state(at)
            if not state.gone:
                states.append((issue, state))
        return states

    def search(self, text):
        name, word = re.fullmatch(r'repo:(\S+) is:issue in:title "(.+)".*', text).groups()
        since = re.search(r"created:>=(\S+)", text)
        # Search does not follow a rename.
        candidates = [] if name in self.renamed else self.listing(name)
        matches = []
        for issue in candidates:
            state = self.state(issue)
            if state.closed and "is:open" in text:
                continue
            if since and issue.at < datetime.fromisoformat(since[1]):
                continue
            if word.lower() in state.title.lower():
                matches.append(issue)
        return self.spoil_search(matches)

    def answer(self, target, headers, body, method="GET"):
        url = urlsplit(target)
        self.requests.append((url.path, headers, body))
        self.sent_too_early += time.monotonic() < self._blocked_until
        path = re.sub("^/api(/v3|(?=/graphql))", "", url.path)
        token = headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in (TOKEN, "") or (path == "/graphql" and not token):
            return 401, {"message": "Bad credentials"}, {}
        fault = self._fault(body)
        if fault:
            return fault
        resource = path.split("/")[1]
        allowed, limits = self._spend(resource)
        if not allowed:
            refusal = {"message": "API rate limit exceeded", "errors": [{"type": "RATE_LIMIT"}]}
            return 200 if resource == "graphql" else 403, refusal, limits
        if resource != "graphql" and "rest" in self.forbidden:
            return 403, {"message": self.forbidden["rest"]}, limits
        if resource != "graphql" and method != "GET":
            return self._write(method, path, body)
        if resource != "graphql":
            status, reply, more = rest.answer(self, path, dict(parse_qsl(url.query)))
            return status, reply, more | limits
        if len(body["variables"].get("ids", ())) > self.most_in_time:
            self.timeouts += 1
            return 504, b"", limits
        return 200, graph.answer(self, body), limits

    def _write(self, method, path, body):
        reply = writes.answer(self, method, path, body)
        if reply[0] >= 300:
            return reply
        self.written.append((method, path, body))
        return FAULTS.get(self.after_write(path, body), reply)

    def _fault(self, body):
        fault = self.script.popleft() if self.script else self.on_request(body)
        if fault is None and self.random.random() < self.fault_rate:
            fault = self.random.choice(sorted(FAULTS))
            if "Retry-After" in FAULTS[fault][2]:
                self._blocked_until = time.monotonic() + 0.9
        return FAULTS[fault] if isinstance(fault, str) else fault

    def _spend(self, resource):
        """Count a request. Return whether it is allowed, and the rate limit's headers."""
        if resource not in self.budgets:
            return True, {}
        limit, seconds = self.budgets[resource]
        window = int(self.now.timestamp()) // seconds
        self._used[resource, window] += 1
        left = limit - self._used[resource, window]
        self.sent_too_early += left < 0
        headers = {"limit": limit, "remaining": max(left, 0), "reset": (window + 1) * seconds}
        return left >= 0, {f"X-RateLimit-{name}": value for name, value in headers.items()}


class _Handler(Handler):
    def date_time_string(self, timestamp=None):
        return format_datetime(self.server.now, usegmt=True)

    def do_GET(self):
        body = self.read_body()
        with self.server.lock:
            sent = body and json.loads(body)
            reply = self.server.answer(self.path, dict(self.headers), sent, self.command)
        if reply == "cut_short":
            self.reply(200, b'{"data": {"repo', {"Content-Length": 500})
        if isinstance(reply, str):
            self.close_connection = True
        else:
            self.reply(*reply)

    do_POST = do_PATCH = do_GET
