"""Settings: flags, then the environment, then `tracker.toml`, then defaults."""

import os
import re
import tomllib
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from tracker.conventions.platforms import KNOWN
from tracker.conventions.rules import CiRules
from tracker.encoding import decode
from tracker.errors import TrackerError, UsageError
from tracker.parsing import Rules
from tracker.subscription import Subscription

DEFAULT_REPO = "pytorch/pytorch"
DEMO_REPO = "made-up/demo"
_SECRETS = {
    "github_token": "GITHUB_TOKEN",
    "gh_token": "GH_TOKEN",
    "smtp_url": "TRACKER_SMTP_URL",
}


def repo_name(text: str) -> str:
    """`owner/name` in lower case, from that or from the repository's URL."""
    match = re.fullmatch(
        r"(?:https?://[^/]+/)?([\w.-]+/[\w.-]+?)(?:\.git)?/?", text.strip(), re.ASCII
    )
    if not match:
        raise ValueError(f"{text!r} is not a repository; write it as owner/name")
    return match[1].lower()


def _web_root(text: str) -> str:
    parts = urlsplit(text.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
        raise ValueError("write an http:// or https:// URL, with no login in it")
    _ = parts.port  # raises if it is no number
    return text.strip().rstrip("/")


def _commas(value: Any) -> Any:
    return [x for x in value.split(",") if x.strip()] if isinstance(value, str) else value


RepoName = Annotated[str, AfterValidator(repo_name)]
WebRoot = Annotated[str, AfterValidator(_web_root)]
Prefix = Annotated[str, Field(pattern=r"^\S(.*\S)?$", max_length=40)]


class RepoSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    ci_rules: CiRules | None = None
    disabled_prefix: Prefix = "DISABLED"
    unstable_prefix: Prefix = "UNSTABLE"
    checkout: Path | None = None


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TRACKER_", env_ignore_empty=True, extra="forbid", hide_input_in_errors=True
    )

    database_url: SecretStr = Field(default_factory=lambda: SecretStr(default_database("tracker")))
    repos: Annotated[list[RepoName], NoDecode, BeforeValidator(_commas)] = []
    repo: dict[RepoName, RepoSettings] = {}
    github_token: SecretStr | None = Field(
        default=None, validation_alias=AliasChoices("github_token", "gh_token")
    )
    github_api_url: WebRoot = Field(
        default="https://api.github.com", validation_alias="github_api_url"
    )
    poll_minutes: float = Field(default=15, gt=0, le=10_080)
    checkout: Path | None = None
    overdue_test_days: int = Field(default=90, ge=0, le=36_500)
    overdue_job_days: int = Field(default=14, ge=0, le=36_500)
    host: str = "127.0.0.1"
    port: int = Field(default=8501, ge=0, le=65_535)
    public_url: WebRoot | None = None
    smtp_url: SecretStr | None = None
    smtp_from: str | None = None
    digests: list[Subscription] = [Subscription(name="weekly")]

    @classmethod
    def settings_customise_sources(cls, settings_cls: Any, *_: Any, **sources: Any) -> Any:
        """The arguments are the file's values, so the environment comes before them."""
        return sources["env_settings"], sources["init_settings"]

    @field_validator("github_token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        text = token.get_secret_value().strip() if token else ""
        if not re.fullmatch(r"[!-~]*", text):
            raise ValueError("it holds a space or an unusual character; copy it again")
        return SecretStr(text) if text else None

    @model_validator(mode="after")
    def _complete(self) -> "Settings":
        self.repos = list(dict.fromkeys(self.repos or self.repo or [DEFAULT_REPO]))
        names = [digest.name for digest in self.digests]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two digests have the name {twice!r}; give each its own")
        for number, digest in enumerate(self.digests, start=1):
            strict = all(self.rules(repo).strict for repo in digest.repos or self.repos)
            if strict and (unknown := set(digest.platforms) - set(KNOWN)):
                valid = ", ".join(KNOWN)
                raise ValueError(
                    f"digests[{number}].platforms: {min(unknown)!r} is none of {valid}"
                )
        if self.checkout and len(self.repos) > 1:
            raise ValueError('with several repositories, put checkout under [repo."owner/name"]')
        return self

    @property
    def token(self) -> str | None:
        return self.github_token.get_secret_value() if self.github_token else None

    @property
    def poll_interval(self) -> timedelta:
        return timedelta(minutes=self.poll_minutes)

    def rules(self, repo: str) -> Rules:
        own = self.repo.get(repo, RepoSettings())
        ci_rules = own.ci_rules or ("pytorch" if repo == DEFAULT_REPO else "none")
        return Rules(ci_rules, own.disabled_prefix, own.unstable_prefix)

    def checkout_of(self, repo: str) -> Path | None:
        path = self.repo.get(repo, RepoSettings()).checkout or self.checkout
        return path.expanduser() if path else None


def default_database(name: str) -> str:
    return f"sqlite:///{user_data_path('flaky-tracker', appauthor=False) / name}.db"


def demo_settings() -> Settings:
    """Untouched by the environment, so that the demo cannot reach real data or real people."""
    return Settings.model_construct(
        database_url=SecretStr(default_database("demo")),
        repos=[DEMO_REPO],
        repo={DEMO_REPO: RepoSettings(ci_rules="pytorch")},
        digests=[Subscription(name="weekly"), Subscription(name="rocm", platforms=("rocm",))],
    )


def load_settings(config: Path | None = None) -> Settings:
    named = config or os.environ.get("TRACKER_CONFIG")
    path = Path(named or "tracker.toml")
    values = _read_file(path) if named or path.exists() else {}
    try:
        return Settings(**values)
    except ValidationError as error:
        faults = "\n".join(f"  {_explain(detail)}" for detail in error.errors())
        where = f"{path} or the environment" if values else "the environment"
        raise UsageError(f"A setting in {where} is wrong:\n{faults}") from None
    except ValueError:
        raise UsageError("Set `repo` and `digests` in tracker.toml, not by variable.") from None


def _read_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(decode(path.read_bytes()))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (tomllib.TOMLDecodeError, TrackerError, RecursionError) as error:
        hint = "Use straight quotes around text, and single ones around a Windows path."
        raise UsageError(f"{path} is not valid TOML: {error}. {hint}") from None
    for key in values:
        if key.lower() in _SECRETS:
            raise UsageError(f"{path}: {key} is a secret. Move it to {_SECRETS[key.lower()]}.")
        if key not in Settings.model_fields:
            raise UsageError(f"{path}: {key} is an unknown key. {_valid_keys(Settings)}")
    if re.search(r"://[^/]*:.*@|password=", str(values.get("database_url", ""))):
        raise UsageError(f"{path}: database_url holds a password. Move it to TRACKER_DATABASE_URL.")
    return values


def _explain(detail: ErrorDetails) -> str:
    place = detail["loc"]
    key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in place).lstrip(".")
    message = detail["msg"].removeprefix("Value error, ")
    if detail["type"] == "extra_forbidden":
        message = (
            f"unknown key. {_valid_keys(Subscription if place[0] == 'digests' else RepoSettings)}"
        )
    return f"{key}: {message}" if key else message


def _valid_keys(model: type[BaseModel]) -> str:
    return f"The keys are: {', '.join(key for key in model.model_fields if key not in _SECRETS)}."
