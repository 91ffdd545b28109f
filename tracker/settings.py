"""Settings, from flags, the environment, `tracker.toml` and defaults, in that order."""

import os
import re
import tomllib
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from tracker.conventions.markers import Operation
from tracker.conventions.platforms import KNOWN
from tracker.conventions.rules import CiRules, Rules
from tracker.encoding import decode
from tracker.errors import SourceError, UsageError
from tracker.history.verdicts import Thresholds
from tracker.settings_types import (
    BucketUrl,
    GitUrl,
    LabelPrefix,
    Login,
    Prefix,
    RepoName,
    RepoNames,
    WebRoot,
)
from tracker.subscription import OneOrMany, Platform, Subscription

DEFAULT_REPO = "pytorch/pytorch"
GITHUB_API = "https://api.github.com"
DEMO_REPO = "made-up/demo"  # like PyTorch, it has a bot and only repeats
DEMO_SUITE_REPO = "made-up/garden"  # an ordinary project, with suite runs
_PYTORCH_BUCKET = "https://gha-artifacts.s3.amazonaws.com"
_DISABLED_WHEN_EMPTY = ("source_url", "artifact_bucket_url")
_DEFAULT_FILE = Path("tracker.toml")

# The variable that each secret belongs in, by its key.
SECRETS = {
    "github_token": "GITHUB_TOKEN",
    "gh_token": "GH_TOKEN",
    "smtp_url": "TRACKER_SMTP_URL",
}
_PASSWORD_IN_URL = re.compile(r"://[^/]*:.*@|password=")


def default_database(name: str) -> str:
    """The URL of a SQLite file in the user's data folder."""
    folder = user_data_path("flaky-tracker", appauthor=False)
    return f"sqlite:///{folder / name}.db"


class RepoSettings(BaseModel):
    """A `[repo."owner/name"]` table of the file."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    ci_rules: CiRules | None = None
    disabled_prefix: Prefix = "DISABLED"
    unstable_prefix: Prefix = "UNSTABLE"
    checkout: Path | None = None
    source_url: GitUrl | None = None  # "" disables reading the source
    artifact_bucket_url: BucketUrl | None = None  # "" disables the bucket
    report_artifacts: str = "test-reports-*"  # "" disables reading reports
    trusted_authors: Annotated[tuple[Login, ...], OneOrMany] = ()
    publish_errors: bool = False  # whether public text may quote failure messages from CI
    act: Annotated[tuple[Operation, ...], OneOrMany] = ()  # what a worker does after `collect`
    # For these two, None leaves the choice to the convention, and () says that there are none.
    owner_labels: Annotated[tuple[LabelPrefix, ...] | None, OneOrMany] = None
    platforms: Annotated[tuple[Platform, ...] | None, OneOrMany] = None

    @field_validator("owner_labels", "platforms", mode="before")
    @classmethod
    def _default_as_none(cls, value: Any) -> Any:
        """TOML has no null, and leaving the key out would keep the stored value."""
        return None if value == "default" else value

    @field_validator("platforms")
    @classmethod
    def _distinct_words(cls, platforms: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if platforms is None:
            return None
        for platform in platforms:
            if not platform or "," in platform:
                raise ValueError(f'{platform!r} is not one platform; write ["linux", "mac"]')
        return tuple(dict.fromkeys(platforms))


class Settings(BaseSettings):
    """Every setting. The argument `toml_file` names a file to take further values from."""

    model_config = SettingsConfigDict(
        env_prefix="TRACKER_", env_ignore_empty=True, extra="forbid", hide_input_in_errors=True
    )

    database_url: SecretStr = Field(default_factory=lambda: SecretStr(default_database("tracker")))
    repos: RepoNames = []
    repo: dict[RepoName, RepoSettings] = {}
    github_token: SecretStr | None = Field(
        default=None, validation_alias=AliasChoices("github_token", "gh_token")
    )
    github_api_url: WebRoot = Field(default=GITHUB_API, validation_alias="github_api_url")
    poll_minutes: float = Field(default=15, gt=0, le=10_080)
    checkout: Path | None = None
    source_url: GitUrl | None = None
    artifact_bucket_url: BucketUrl | None = None
    overdue_test_days: int = Field(default=90, ge=0, le=36_500)
    overdue_job_days: int = Field(default=14, ge=0, le=36_500)
    keep_results_days: int = Field(default=180, ge=14, le=36_500)
    # The numbers of the verdict rules.
    ready_passes: int = Field(default=150, ge=1)
    ready_runs: int = Field(default=3, ge=1)
    test_window_days: int = Field(default=7, ge=1, le=365)
    job_runs: int = Field(default=10, ge=1)
    job_window_days: int = Field(default=14, ge=1, le=365)
    host: str = "127.0.0.1"
    port: int = Field(default=8501, ge=0, le=65_535)
    public_url: WebRoot | None = None
    smtp_url: SecretStr | None = None
    smtp_from: str | None = None
    digests: list[Subscription] = [Subscription(name="weekly")]

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """The environment comes first, then the arguments, then the file."""
        arguments = dict(init_settings())
        path = arguments.pop("toml_file", None)
        sources = [env_settings, InitSettingsSource(settings_cls, arguments)]
        # Other empty variables count as unset, but an empty URL disables that part of `collect`.
        disabled = {
            key: ""
            for key in _DISABLED_WHEN_EMPTY
            if os.environ.get(f"TRACKER_{key.upper()}") == ""
        }
        sources.insert(0, InitSettingsSource(settings_cls, disabled))
        if path:
            sources.append(InitSettingsSource(settings_cls, read_settings_file(path)))
        return tuple(sources)

    @field_validator("github_token")
    @classmethod
    def _check_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        text = token.get_secret_value().strip()
        if not text:
            return None
        if not re.fullmatch(r"[!-~]+", text):
            raise ValueError("it holds a space or an unusual character; copy it again")
        return SecretStr(text)

    @model_validator(mode="after")
    def _resolve_repos(self) -> Self:
        """Poll the repositories in `repos`, or else those with a table, or else the default."""
        names = self.repos or list(self.repo) or [DEFAULT_REPO]
        self.repos = list(dict.fromkeys(names))
        for key in ("checkout", "source_url", "artifact_bucket_url"):
            if getattr(self, key) and len(self.repos) > 1:
                raise ValueError(f'with several repositories, put {key} under [repo."owner/name"]')
        return self

    @model_validator(mode="after")
    def _digest_names_differ(self) -> Self:
        taken = set()
        for digest in self.digests:
            if digest.name in taken:
                raise ValueError(f"two digests have the name {digest.name!r}; give each its own")
            taken.add(digest.name)
        return self

    @model_validator(mode="after")
    def _digest_platforms_exist(self) -> Self:
        for number, digest in enumerate(self.digests, start=1):
            known = self._platforms_of(list(digest.repos) or self.repos)
            if known is None:
                continue
            unknown = set(digest.platforms) - known
            if unknown:
                choices = ", ".join(sorted(known)) or "the platforms, since `platforms` is empty"
                raise ValueError(
                    f"digests[{number}].platforms: {min(unknown)!r} is none of {choices}"
                )
        return self

    def _platforms_of(self, repos: list[str]) -> set[str] | None:
        """The platforms that these repositories have, or None if one of them takes any word."""
        platforms: set[str] = set()
        for repo in repos:
            rules = self.rules(repo)
            if rules.platforms is not None:
                platforms.update(rules.platforms)
            elif rules.strict:
                platforms.update(KNOWN)
            else:
                return None
        return platforms

    @property
    def token(self) -> str | None:
        if self.github_token is None:
            return None
        return self.github_token.get_secret_value()

    @property
    def poll_interval(self) -> timedelta:
        return timedelta(minutes=self.poll_minutes)

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(
            ready_passes=self.ready_passes,
            ready_runs=self.ready_runs,
            test_window=timedelta(days=self.test_window_days),
            job_runs=self.job_runs,
            job_window=timedelta(days=self.job_window_days),
        )

    def keys_given(self, repo: str) -> set[str]:
        """The keys that this repository's table sets. The others are only at their defaults."""
        return self.repo.get(repo, RepoSettings()).model_fields_set

    def rules(self, repo: str) -> Rules:
        """How this repository's CI reads its issues, going by these settings alone."""
        own = self.repo.get(repo, RepoSettings())
        default_rules: CiRules = "pytorch" if repo == DEFAULT_REPO else "none"
        return Rules(
            ci_rules=own.ci_rules or default_rules,
            disabled_prefix=own.disabled_prefix,
            unstable_prefix=own.unstable_prefix,
            owner_labels=own.owner_labels,
            platforms=own.platforms,
        )

    def checkout_of(self, repo: str) -> Path | None:
        """The folder that holds this repository's source, if one is set."""
        own = self.repo.get(repo, RepoSettings())
        path = own.checkout or self.checkout
        if path is None:
            return None
        return path.expanduser()

    def source_url_of(self, repo: str) -> str | None:
        """The git URL of this repository's source. None if reading the source is disabled."""
        own = self.repo.get(repo, RepoSettings())
        for url in (self.source_url, own.source_url):
            if url is not None:
                return url or None
        # With another API URL, the repository of this name on github.com is unrelated.
        if self.github_api_url == GITHUB_API:
            return f"https://github.com/{repo}.git"
        return None

    def artifact_bucket_url_of(self, repo: str) -> str | None:
        """The URL of the bucket that has this repository's test reports, if there is one."""
        own = self.repo.get(repo, RepoSettings())
        for url in (self.artifact_bucket_url, own.artifact_bucket_url):
            if url is not None:
                return url or None
        if repo == DEFAULT_REPO and self.github_api_url == GITHUB_API:
            return _PYTORCH_BUCKET
        return None

    def report_artifacts_of(self, repo: str) -> str:
        """The glob for the names of this repository's test reports. Empty if none are read."""
        return self.repo.get(repo, RepoSettings()).report_artifacts

    def trusted_authors_of(self, repo: str) -> tuple[str, ...]:
        """The logins, in lower case, that may quarantine a test without being members."""
        return self.repo.get(repo, RepoSettings()).trusted_authors

    def publishes_errors(self, repo: str) -> bool:
        """Whether the site and text to paste may quote this repository's failure messages."""
        return self.repo.get(repo, RepoSettings()).publish_errors

    def actions_of(self, repo: str) -> tuple[Operation, ...]:
        """The actions that `serve` and `worker` take in this repository."""
        return self.repo.get(repo, RepoSettings()).act

    def token_for(self, url: str) -> str | None:
        """The token, if the URL is on the repositories' own host."""
        own = "https://github.com" if self.github_api_url == GITHUB_API else self.github_api_url
        is_own_host = urlsplit(url.lower())[:2] == urlsplit(own.lower())[:2]
        return self.token if is_own_host else None


def demo_settings() -> Settings:
    """The demo's settings. They ignore the environment, so it cannot reach real data or people."""
    return Settings.model_construct(
        database_url=SecretStr(default_database("demo")),
        repos=[DEMO_REPO, DEMO_SUITE_REPO],
        repo={DEMO_REPO: RepoSettings(ci_rules="pytorch")},
        digests=[
            Subscription(name="weekly", repos=(DEMO_REPO,)),
            Subscription(name="rocm", repos=(DEMO_REPO,), platforms=("rocm",)),
        ],
    )


def load_settings(config: Path | None = None) -> Settings:
    """Read the environment and the file, and report every invalid setting in one message."""
    path = _settings_file(config)
    arguments: dict[str, Any] = {"toml_file": path}
    try:
        return Settings(**arguments)
    except ValidationError as error:
        details = "\n".join(f"  {_explain(detail)}" for detail in error.errors())
        origin = f"{path} or the environment" if path else "the environment"
        raise UsageError(f"A setting in {origin} is wrong:\n{details}") from None
    except SettingsError:
        raise UsageError("Set `repo` and `digests` in tracker.toml, not by variable.") from None


def _settings_file(config: Path | None) -> Path | None:
    """The file to read. A file that the user names must exist, but the default need not."""
    named = config or os.environ.get("TRACKER_CONFIG")
    if named:
        return Path(named)
    if _DEFAULT_FILE.exists():
        return _DEFAULT_FILE
    return None


def _explain(detail: ErrorDetails) -> str:
    """Format one of pydantic's errors, as in "digests[1].at: '9am' is not a time"."""
    message = detail["msg"].removeprefix("Value error, ")
    if detail["type"] == "extra_forbidden":
        message = f"unknown key. The keys are: {', '.join(_valid_keys_at(detail['loc']))}."
    key = ""
    for step in detail["loc"]:
        if isinstance(step, int):
            key += f"[{step + 1}]"
        else:
            key += f".{step}"
    if not key:
        return message
    return f"{key.lstrip('.')}: {message}"


def _valid_keys_at(location: tuple[int | str, ...]) -> list[str]:
    """The keys that are valid in the table that holds an unknown key."""
    if len(location) == 1:
        return [key for key in Settings.model_fields if key not in SECRETS]
    if location[0] == "digests":
        return list(Subscription.model_fields)
    return list(RepoSettings.model_fields)


class _NoSecrets(BaseModel):
    """Rejects secrets in `tracker.toml`, since that file gets committed and shared."""

    model_config = ConfigDict(hide_input_in_errors=True)

    github_token: Any = None
    gh_token: Any = None
    smtp_url: Any = None
    database_url: Any = None

    @field_validator(*SECRETS)
    @classmethod
    def _refuse(cls, _value: Any, info: ValidationInfo) -> None:
        variable = SECRETS[str(info.field_name)]
        raise ValueError(f"it is a secret, and may not be in the file. Move it to {variable}.")

    @field_validator("database_url")
    @classmethod
    def _refuse_a_password(cls, url: Any) -> Any:
        if _PASSWORD_IN_URL.search(str(url)):
            raise ValueError("it holds a password. Move it to TRACKER_DATABASE_URL.")
        return url


def read_settings_file(path: Path) -> dict[str, Any]:
    """Return the file's values. A secret among them raises pydantic's `ValidationError`."""
    try:
        # pydantic-settings' own TOML source takes only UTF-8 with no byte-order mark.
        values = tomllib.loads(decode(path.read_bytes()))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (tomllib.TOMLDecodeError, SourceError, RecursionError) as error:
        hint = "Use straight quotes around text, and single ones around a Windows path."
        raise UsageError(f"{path} is not valid TOML: {error}. {hint}") from None
    # `Settings` takes its keys in any case.
    _NoSecrets.model_validate({key.lower(): value for key, value in values.items()})
    return values
