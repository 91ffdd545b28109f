"""Removes secrets and personal details from the doctor's messages, for use in bug reports."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from tracker.settings import Settings

_HIDDEN = "***"
_MIN_DISTINCTIVE_LENGTH = 8  # characters; a shorter secret may be a part of any word
_SECRET_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN", "TRACKER_SMTP_FROM")
_VARIABLES_WITH_LOGINS = re.compile(r"TRACKER_\w+_URL|GITHUB_API_URL|\w+_PROXY", re.IGNORECASE)
_LOGIN = re.compile(r"(?:\w[\w+.-]*://)?(?P<user>[^:/]*?)(?::(?P<password>.*))?@[^@]*")
_PASSWORD_PARAMETER = re.compile(r"password=([^&]+)")
_QUOTED = re.compile(r"""(?<!\w)(['"]).*?\1(?!\w)""")

# Text that looks secret. A server's reply can hold secrets that are not in the settings.
_PATTERNS = {
    re.compile(r"(?<=://)[^/\s]*@"): f"{_HIDDEN}@",  # a login in a URL
    re.compile(r"(://[^\s?]*\?)\S+"): rf"\1{_HIDDEN}",  # a query, which may be a signature
    re.compile(r"(hooks\.slack\.com/|/webhooks?/)\S+"): rf"\1{_HIDDEN}",
    re.compile(r"\b(?:gh[pousr]|github_pat)_\w+"): _HIDDEN,
    re.compile(r"[\w.+'%=-]+@[\w-]+(?:\.[\w-]+)*"): _HIDDEN,  # a mail address
    re.compile(r"""(?<=user ")[^"]+|(?<=role ")[^"]+"""): _HIDDEN,  # PostgreSQL names the login
    re.compile(r"(?<![\w.-])(?:/home/|/Users/|[A-Z]:\\Users\\)[^/\\\s]+"): "~",
}


class Redactor:
    """Hides the secrets in the settings and the environment, and text that looks like a secret."""

    def __init__(self, settings: Settings | None) -> None:
        secrets = _secrets_of_the_environment()
        if settings is not None:
            secrets |= _secrets_of_the_digests(settings)
        # The longest first, since one secret may contain another.
        self._secrets = sorted(secrets - {""}, key=len, reverse=True)

    def redact(self, text: str) -> str:
        home = Path.home()
        if home.name:  # a service's home may be the root folder
            text = re.sub(rf"(?<![\w.-]){re.escape(str(home))}(?![\w-])", "~", text)
        for secret in self._secrets:
            if len(secret) >= _MIN_DISTINCTIVE_LENGTH:
                text = text.replace(secret, _HIDDEN)
            else:
                text = re.sub(rf"(?<![\w-]){re.escape(secret)}(?![\w-])", _HIDDEN, text)
        for pattern, replacement in _PATTERNS.items():
            text = pattern.sub(replacement, text)
        return text


def without_quoted_values(message: str) -> str:
    """A settings error with its quoted values hidden, since a value may be a misplaced secret."""
    return _QUOTED.sub(_HIDDEN, message)


def _secrets_of_the_environment() -> set[str]:
    secrets = set()
    for variable, value in os.environ.items():
        if variable.upper() in _SECRET_VARIABLES:
            secrets.add(value.strip())
        elif _VARIABLES_WITH_LOGINS.fullmatch(variable):
            secrets |= _passwords_in(value)
    # A mail server may echo the user. A database's user is often a plain word, such as "tracker".
    mail_login = _LOGIN.fullmatch(os.environ.get("TRACKER_SMTP_URL", ""))
    if mail_login:
        secrets |= {mail_login["user"], unquote(mail_login["user"])}
    return secrets


def _passwords_in(url: str) -> set[str]:
    """A URL's passwords, raw and decoded. The URL may be malformed, so no URL parser is used."""
    passwords = set(_PASSWORD_PARAMETER.findall(url))
    login = _LOGIN.fullmatch(url.strip())
    if login and login["password"]:
        passwords.add(login["password"])
        # With a bare @ in a password, a parser takes the rest of it for the host.
        passwords.update(login["password"].split("@"))
    return passwords | {unquote(password) for password in passwords}


def _secrets_of_the_digests(settings: Settings) -> set[str]:
    secrets = {settings.smtp_from or ""}
    for digest in settings.digests:
        secrets.update(digest.email)
        for variable in (digest.slack_webhook_env or "", *digest.apprise_env):
            url = os.environ.get(variable, "").strip()
            secrets.add(url)
            # The key may be any part of such a URL, and a server may echo that part alone.
            for part in re.split(r"[/:@?&=]", url.partition("://")[2]):
                if len(part) >= _MIN_DISTINCTIVE_LENGTH and "." not in part:
                    secrets.add(part)
    return secrets
