"""A real git repository with a scripted history, and git's own HTTP server for it."""

import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from tests.fakes.server import Handler, Loopback

_NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_ANY_API_REPLY = {
    "full_name": "made/up",
    "default_branch": "trunk",
    "workflows": [],
    "workflow_runs": [],
}


class Upstream:
    def __init__(self, folder):
        self.folder = Path(folder).absolute()
        self.folder.mkdir()
        self.url = self.folder.as_uri()
        self.git("init", "--initial-branch=trunk")

    def git(self, *arguments, at=None):
        who = ["-c", "user.name=Made Up", "-c", "user.email=made-up@example.org"]
        dates = {"GIT_AUTHOR_DATE": "2001-01-01T00:00:00Z"}
        if at:
            dates["GIT_COMMITTER_DATE"] = at.isoformat()
        command = ["git", "-C", self.folder, *who, *arguments]
        environment = os.environ | _NO_SETTINGS | dates
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    def commit(self, at, files):
        """Write the files, or delete those that are None. Return the commit's id."""
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Made up", at=at)
        return self.git("rev-parse", "HEAD")


class GitServer(Loopback):
    """Serves an upstream at any NAME.git, and keeps the headers of git's requests and its replies.

    As Enterprise Server does, it has an API on the same host. That has no workflow runs.
    """

    def __init__(self, upstream):
        super().__init__(_Handler)
        self.upstream = upstream
        self.requests = []
        self.replies = []
        self.refuses = lambda body: False
        self.redirect_to = None
        self.on_request = lambda: None
        upstream.git("config", "uploadpack.allowFilter", "true")


class _Handler(Handler):
    def do_GET(self):
        body = self.read_body()
        if self.path.startswith("/api/v3/"):
            self.reply(200, _ANY_API_REPLY, {})
            return
        self.server.requests.append(dict(self.headers))
        self.server.on_request()
        if self.server.redirect_to:
            self.reply(301, b"", {"Location": self.server.redirect_to + self.path})
            return
        if self.server.refuses(body):
            self.reply(502, b"", {})
            return
        url = urlsplit(self.path)
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.upstream.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": "/.git" + url.path.partition(".git")[2],
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        environment = os.environ | _NO_SETTINGS | variables
        output = subprocess.check_output(["git", "http-backend"], input=body, env=environment)
        head, _, content = output.partition(b"\r\n\r\n")
        self.server.replies.append(content)
        self.reply(200, content, dict(line.split(": ") for line in head.decode().splitlines()))

    do_POST = do_GET
