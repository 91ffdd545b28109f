"""The kinds of value that settings take, each with its check."""

import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_settings import NoDecode

_REPO_OR_ITS_URL = re.compile(
    r"(?:https?://[^/]+/)?(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?", re.ASCII
)
_GIT_URL = re.compile(
    r"""
    (?:https?|git)://[^/@\s]+(?:/\S*)?      # with no login, which could be a token
    | ssh://(?:\w[\w.-]*@)?\w[^/@\s]*/\S+
    | \w[\w.-]*@\w[\w.-]*:\S+               # git@host:owner/name
    | (?:file://)?/.+
    """,
    re.VERBOSE,
)


def repo_name(text: str) -> str:
    """Return `owner/name` in lower case, from that or from the repository's URL."""
    match = _REPO_OR_ITS_URL.fullmatch(text.strip())
    if not match:
        raise ValueError(f"{text!r} is not a repository; write it as owner/name")
    return match["name"].lower()


def _web_root(text: str) -> str:
    """Check the URL of a site, and drop the slash at its end."""
    url = text.strip()
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
        raise ValueError("write an http:// or https:// URL, with no login in it")
    _ = parts.port  # raises if the port is not a number
    return url.rstrip("/")


def _git_url(text: str) -> str:
    """Check a URL for git. An empty URL disables reading the source."""
    url = text.strip()
    if url and not _GIT_URL.fullmatch(url):
        raise ValueError(
            'write an https://, ssh:// or file:// URL with no password in it, or "" for none'
        )
    return url


def _bucket_url(text: str) -> str:
    """Check the URL of a bucket. An empty URL disables the bucket."""
    if not text.strip():
        return ""
    if "?" in text or "#" in text:
        raise ValueError("write the bucket's URL with no query in it")
    return _web_root(text)


def _login(text: str) -> str:
    """Return a login in lower case. A bot that `gh` writes as `app/name` becomes `name[bot]`."""
    login = text.strip().lower().removeprefix("@")
    if login.startswith("app/"):
        login = f"{login.removeprefix('app/')}[bot]"
    if not re.fullmatch(r"[a-z0-9_.-]+(\[bot\])?", login):
        raise ValueError(f'{text!r} is not one login; write ["name", "name[bot]"]')
    return login


def _split_at_commas(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return [part for part in value.split(",") if part.strip()]


RepoName = Annotated[str, AfterValidator(repo_name)]
RepoNames = Annotated[list[RepoName], NoDecode, BeforeValidator(_split_at_commas)]
WebRoot = Annotated[str, AfterValidator(_web_root)]
GitUrl = Annotated[str, AfterValidator(_git_url)]
BucketUrl = Annotated[str, AfterValidator(_bucket_url)]
Login = Annotated[str, AfterValidator(_login)]
Prefix = Annotated[str, Field(pattern=r"^\S(.*\S)?$", max_length=40)]
LabelPrefix = Annotated[str, Field(min_length=1, max_length=50)]
