"""A stand-in for GitHub on loopback, with its budgets, its time limit and its ways to fail."""

import json
import random
import re
import time
from collections import Counter, deque
from datetime import datetime, timedelta
from email.utils import format_datetime
from urllib.parse import parse_qsl, urlsplit

from tests.fakes import graph, rest
from tests.fakes.issues import FakeIssue, day
from tests.fakes.server import Handler, Loopback

REPO = "pytorch/pytorch"
TOKEN = "ghp_secret123"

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
    "hang_up": "hang_up",
    "cut_short": "cut_short",
}


class FakeGitHub(Loopback):
    def __init__(self):
        super().__init__(_Handler)
        self.link_root = self.url
        self.reset()

    def reset(self):
        self.now = day(100)
        self.issues, self.repos, self.renamed = {}, {REPO}, {}
        self.requests = []  # (path, headers, body)
        self.script = deque()  # the faults of the next requests; None for a good reply
        self.on_request = lambda body: None  # may return a fault
        self.fault_rate, self.random = 0, random.Random(0)
        self.budgets, self._used = {}, Counter()  # resource: (limit, seconds)
        self.most_nodes = self.most_in_time = 100
        self.always_null = set()
        self.spoil_search = self.spoil_timeline = lambda found: found
        self.lag = timedelta()
        self.sent_too_early, self._blocked_until = 0, 0.0
        self._cache, self._cached_for = {}, None

    def add(self, title, body="", *, repo=REPO, number=None, **details):
        self.repos.add(repo)
        issue = FakeIssue(repo, number or len(self.issues) + 1, title, body, **details)
        self.issues[issue.id] = issue
        return issue

    def disable(self, name, platforms="linux", suite="TestA", **details):
        return self.add(f"DISABLED {name} (__main__.{suite})", f"Platforms: {platforms}", **details)

    def home(self, name):
        return next((old for old, new in self.renamed.items() if new == name), name)

    def has(self, name):
        return self.home(name) in self.repos

    def state(self, issue):
        return issue.state(self.now)

    def listing(self, name, since=None, pulls=False):
        """By creation time; or, with `since`, the last changed first."""
        if self._cached_for != (self.now, len(self.issues)):
            self._cache, self._cached_for = {}, (self.now, len(self.issues))
        if since or name not in self._cache:
            seen = self.now - self.lag if since else self.now
            own = (i for i in self.issues.values() if i.repo == self.home(name) and i.at <= seen)
            states = [(i, i.state(seen)) for i in own if pulls or not i.is_pull]
            states = [(i, state) for i, state in states if not state.gone]
            if since:
                states.sort(key=lambda pair: pair[1].updated, reverse=True)
                return [issue for issue, state in states if state.updated >= since]
            self._cache[name] = sorted((i for i, _ in states), key=lambda i: (i.at, i.number))
        return self._cache[name]

    def search(self, text):
        name, word = re.fullmatch(r'repo:(\S+) is:issue in:title "(.+)".*', text).groups()
        since = re.search(r"created:>=(\S+)", text)
        found = [
            issue
            for issue in (self.listing(name) if name not in self.renamed else ())
            if word.lower() in (state := self.state(issue)).title.lower()
            and not (state.closed and "is:open" in text)
            and not (since and issue.at < datetime.fromisoformat(since[1]))
        ]
        return self.spoil_search(found)

    def answer(self, target, headers, body):
        url = urlsplit(target)
        self.requests.append((url.path, headers, body))
        self.sent_too_early += time.monotonic() < self._blocked_until
        path = re.sub("^/api(/v3|(?=/graphql))", "", url.path)
        token = headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in (TOKEN, "") or (path == "/graphql" and not token):
            return 401, {"message": "Bad credentials"}, {}
        if fault := self._fault(body):
            return fault
        resource = path.split("/")[1]
        allowed, limits = self._spend(resource)
        if not allowed:
            refusal = {"message": "API rate limit exceeded", "errors": [{"type": "RATE_LIMIT"}]}
            return 200 if resource == "graphql" else 403, refusal, limits
        if resource != "graphql":
            status, reply, more = rest.answer(self, path, dict(parse_qsl(url.query)))
            return status, reply, more | limits
        if len(body["variables"].get("ids", ())) > self.most_in_time:
            return 504, b"", limits
        return 200, graph.answer(self, body), limits

    def _fault(self, body):
        fault = self.script.popleft() if self.script else self.on_request(body)
        if fault is None and self.random.random() < self.fault_rate:
            fault = self.random.choice(sorted(FAULTS))
            if "Retry-After" in FAULTS[fault][2]:
                self._blocked_until = time.monotonic() + 0.9
        return FAULTS[fault] if isinstance(fault, str) else fault

    def _spend(self, resource):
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
            reply = self.server.answer(self.path, dict(self.headers), body and json.loads(body))
        if reply == "cut_short":
            self.reply(200, b'{"data": {"repo', {"Content-Length": 500})
        if isinstance(reply, str):
            self.close_connection = True
        else:
            self.reply(*reply)

    do_POST = do_GET
