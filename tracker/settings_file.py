"""The values in `tracker.toml`, which may hold anything but a secret."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator

from tracker.encoding import decode
from tracker.errors import SourceError, UsageError

# The variable that each secret belongs in, by its key.
SECRETS = {
    "github_token": "GITHUB_TOKEN",
    "gh_token": "GH_TOKEN",
    "smtp_url": "TRACKER_SMTP_URL",
}
_PASSWORD_IN_URL = re.compile(r"://[^/]*:.*@|password=")


class _NoSecrets(BaseModel):
    """What the file is held to besides `Settings`, since files get committed and shared."""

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
