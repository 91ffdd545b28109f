"""Pushes the site to a git branch of its own, which always has a single commit."""

import re
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from time import sleep

from pydantic import TypeAdapter, ValidationError

from tracker.errors import TrackerError, UsageError
from tracker.settings import Settings
from tracker.settings_types import GitUrl
from tracker.sources.git.program import Git, GitError, Remote
from tracker.times import from_iso, iso

_ATTEMPTS = 3
_AUTHOR = ("-c", "user.name=flaky-tracker", "-c", "user.email=flaky-tracker@users.noreply.invalid")
# A push with the Actions token starts no workflow. "[skip ci]" is for the other CI services.
_MESSAGE = "Publish flaky-tracker's site as of {as_of} [skip ci]"
_OUR_COMMIT = re.compile(
    r"tree \w+\nauthor .*\ncommitter .*\n\n"  # it has no parent
    r"Publish flaky-tracker's site as of (?P<as_of>\S+) \[skip ci\]\n"
)


def push_site(
    settings: Settings,
    folder: Path,
    files: Iterable[str],
    as_of: datetime,
    *,
    url: str,
    branch: str,
) -> bool:
    """Replace the branch with these files. Return False if it already has a newer site."""
    url = _checked_url(url)
    with tempfile.TemporaryDirectory() as git_folder:
        git = Git(Path(git_folder), Remote(url, settings.token_for(url)), sleep)
        git.run("init", "--quiet", "--bare", "--template=")
        ref = f"refs/heads/{branch}"
        try:
            git.run("check-ref-format", ref)
        except GitError:
            raise UsageError(f"{branch!r} cannot be a branch's name. Choose another.") from None

        git.run("-C", str(folder), "--work-tree=.", "add", "--force", "--", *files)
        tree = _text(git.run("write-tree"))
        message = _MESSAGE.format(as_of=iso(as_of))
        commit = _text(git.run(*_AUTHOR, "commit-tree", "-m", message, tree))

        for _ in range(_ATTEMPTS):
            try:
                return _replace(git, ref, commit, as_of)
            except GitError as error:  # another run may have pushed at the same time
                cause = error
    raise TrackerError(
        f"Cannot push the branch {branch} to {url} ({cause}). Check the network, that the token "
        "has the permission `contents: write`, and that no rule forbids force pushes to the branch."
    )


def _checked_url(url: str) -> str:
    with suppress(ValidationError):
        if checked := TypeAdapter(GitUrl).validate_python(url):
            return checked
    # The URL is not quoted, since it may hold a password.
    raise UsageError("--push takes an https://, ssh:// or file:// URL with no login in it.")


def _replace(git: Git, ref: str, commit: str, as_of: datetime) -> bool:
    """Push the commit, unless the branch is someone else's, is newer, or changes meanwhile."""
    previous = ""  # tells git that the branch must not exist
    if ref in _text(git.transfer("ls-remote", "--heads", "origin", ref)).split():
        git.transfer("fetch", "--no-tags", "--no-filter", "--depth=1", "origin", f"+{ref}:{ref}")
        previous = _text(git.run("rev-parse", ref))
        ours = _OUR_COMMIT.fullmatch(git.run("cat-file", "commit", ref).decode(errors="replace"))
        if not ours:
            raise TrackerError(
                f"The branch {ref.removeprefix('refs/heads/')} has a commit that flaky-tracker did "
                "not make, so it was not changed. Publish to another branch, or delete this one."
            )
        if from_iso(ours["as_of"]) > as_of:
            return False
    git.transfer("push", f"--force-with-lease={ref}:{previous}", "origin", f"{commit}:{ref}")
    return True


def _text(output: bytes) -> str:
    return output.decode(errors="replace").strip()
