"""Runs git on one bare repository, with no hooks, no prompts and no implicit fetches."""

import base64
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from tracker.errors import SourceError
from tracker.text import one_line, shorten

_PROTOCOLS = "file:git:http:https:ssh"
_PAUSE = 0.05  # seconds between checks of a running transfer
_NO_FILTER = b"filtering not recognized by server"
# If a proxy's password has a bare /, ? or #, git mistakes the login for the host and quotes it.
_PROXY_NAME = re.compile(r"(Unsupported proxy|Invalid proxy URL|Could not resolve proxy).*")

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "protocol.version": "2",
    "fetch.recurseSubmodules": "false",
    "fetch.writeCommitGraph": "false",
    "gc.autoDetach": "false",  # nothing may outlive the run
    "http.lowSpeedLimit": "1",  # give up on a server that stays silent
    "http.lowSpeedTime": "300",
    # By default git maps whole packs, and keeps 96 MB of deltas for each thread.
    "core.packedGitLimit": "8m",
    "core.packedGitWindowSize": "2m",
    "core.deltaBaseCacheLimit": "8m",
}
# The variables that would point git at another repository, or make it print its requests.
_UNSAFE_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_TRACE",
    "GIT_CURL_VERBOSE",
    "GITHUB_TOKEN",
    "GH_TOKEN",
)


class GitError(SourceError):
    """A git command failed. The message is git's own."""


class TransferError(GitError):
    """A command that talks to the remote failed. The clone itself may be intact."""


@dataclass(frozen=True, slots=True)
class Remote:
    """Where to fetch from. Pass the token only if the URL is on the token's own host."""

    url: str
    token: str | None = None

    def settings(self) -> dict[str, str]:
        """Git's settings. They go in its environment, so no file or command holds the token."""
        settings = {
            "remote.origin.url": self.url,
            "remote.origin.promisor": "true",
            "remote.origin.partialCloneFilter": "blob:none",
        }
        if self.url.startswith(("file://", "/")):
            # We start the server of a local repository ourselves, so we can let it filter.
            settings["remote.origin.uploadPack"] = (
                "git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true "
                "upload-pack"
            )
        if self.token:
            settings[f"http.{self.url}.extraHeader"] = f"Authorization: Basic {self._login}"
            # After a redirect, git would send the header to the new host too.
            settings[f"http.{self.url}.followRedirects"] = "false"
        return settings

    def without_secrets(self, text: str) -> str:
        if self.token:
            return text.replace(self.token, "***").replace(self._login, "***")
        return text

    @property
    def _login(self) -> str:
        return base64.b64encode(f"x-access-token:{self.token}".encode()).decode()


class Git:
    """The git program, for one folder and one remote."""

    def __init__(self, folder: Path, remote: Remote, pause: Callable[[float], None]) -> None:
        """`pause` sleeps, and raises if the work has been cancelled."""
        self._folder = folder
        self._remote = remote
        self._pause = pause

    def run(self, *arguments: str) -> bytes:
        """A local command's output."""
        with self.reading(*arguments) as output:
            return output.read()

    @contextmanager
    def reading(self, *arguments: str, lines: Iterable[str] = ()) -> Iterator[IO[bytes]]:
        """A local command's output as a stream, to be read to its end. `lines` are its input."""
        # With no protocol allowed, git cannot fetch a missing object by itself, one at a time.
        with (
            tempfile.TemporaryFile() as errors,
            self._started(arguments, lines, subprocess.PIPE, errors, protocols="") as process,
        ):
            assert process.stdout is not None
            yield process.stdout
            if process.wait() != 0:
                raise GitError(self._cause(process, errors))

    def transfer(self, *arguments: str, lines: Iterable[str] = ()) -> bytes:
        """The output of a command that talks to the remote. It can be stopped at any time."""
        with (
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile("a+b") as errors,
            self._started(arguments, lines, output, errors, protocols=_PROTOCOLS) as process,
        ):
            while not _ends_within(process, _PAUSE):
                self._pause(0)
                self._refuse_a_full_clone(errors)
            self._refuse_a_full_clone(errors)
            if process.returncode != 0:
                raise TransferError(self._cause(process, errors))
            return _contents(output)

    @contextmanager
    def _started(
        self,
        arguments: tuple[str, ...],
        lines: Iterable[str],
        output: IO[bytes] | int,
        errors: IO[bytes],
        *,
        protocols: str,
    ) -> Iterator[subprocess.Popen[bytes]]:
        # Its input is a file, so that neither side can block on a full pipe.
        with tempfile.TemporaryFile() as input_file:
            input_file.writelines(f"{line}\n".encode() for line in lines)
            input_file.seek(0)
            try:
                process = subprocess.Popen(
                    ["git", f"--git-dir={self._folder}", *arguments],
                    stdin=input_file,
                    stdout=output,
                    stderr=errors,
                    env=self._environment(protocols),
                )
            except OSError as error:
                raise SourceError(
                    f"Cannot run git ({error.strerror}). Install it, or set `checkout` to a folder."
                ) from None
            with process:
                try:
                    yield process
                finally:
                    process.terminate()

    def _environment(self, protocols: str) -> dict[str, str]:
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_UNSAFE_VARIABLES)
        }
        environment.update(GIT_ALLOW_PROTOCOL=protocols, GIT_TERMINAL_PROMPT="0", LC_ALL="C")
        # Otherwise git starts thousands of fetches, all refused, for one blob in a damaged pack.
        environment["GIT_NO_LAZY_FETCH"] = "1"
        settings = _SETTINGS | self._remote.settings()
        inherited = int(environment.get("GIT_CONFIG_COUNT") or 0)
        for index, (key, value) in enumerate(settings.items(), start=inherited):
            environment[f"GIT_CONFIG_KEY_{index}"] = key
            environment[f"GIT_CONFIG_VALUE_{index}"] = value
        environment["GIT_CONFIG_COUNT"] = str(inherited + len(settings))
        return environment

    def _refuse_a_full_clone(self, errors: IO[bytes]) -> None:
        """Git only warns that the server will send every blob, and continues."""
        if _NO_FILTER in _contents(errors):
            raise SourceError(
                f"{self._remote.url} cannot send a partial clone. Turn on uploadpack.allowFilter "
                "there, or keep a clone of your own and give its path as `source_url`."
            )

    def _cause(self, process: subprocess.Popen[bytes], errors: IO[bytes]) -> str:
        """Why a command failed, in git's words and without secrets."""
        message = self._remote.without_secrets(_contents(errors).decode(errors="replace"))
        message = _PROXY_NAME.sub(r"\1", message)
        causes = [line for line in message.splitlines() if line.startswith(("fatal:", "error:"))]
        cause = causes[0].partition(":")[2] if causes else message
        return shorten(one_line(cause).strip(" ."), 300) or f"status {process.returncode}"


def _ends_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    return True


def _contents(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()
