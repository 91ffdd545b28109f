"""The connection to a mail server, with every failure turned into a plain sentence."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from tracker.digest.channels.base import TIMEOUT_SECONDS, DeliveryError
from tracker.errors import UsageError
from tracker.settings import Settings
from tracker.text import one_line, shorten

_DEFAULT_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}
_FIRST_PERMANENT_CODE = 500
_LONGEST_ERROR = 300
_URL_ADVICE = (
    "email needs TRACKER_SMTP_URL: smtp://, smtp+starttls:// or smtps://, then "
    "user:password@host:port, with any special character in the login percent-encoded."
)


@dataclass(frozen=True, slots=True)
class MailServer:
    """The server that `TRACKER_SMTP_URL` names."""

    scheme: str
    host: str
    port: int
    user: str
    password: str = field(repr=False)

    @classmethod
    def from_settings(cls, settings: Settings) -> "MailServer":
        """Raises UsageError if the URL is missing or malformed."""
        if settings.smtp_url is None:
            raise UsageError(_URL_ADVICE)
        try:
            url = urlsplit(settings.smtp_url.get_secret_value().strip())
            port = url.port
        except ValueError:
            raise UsageError(_URL_ADVICE) from None

        # A password with a bare /, ? or # spills over into these parts.
        has_stray_parts = url.path not in ("", "/") or url.query or url.fragment
        if url.scheme not in _DEFAULT_PORTS or not url.hostname or has_stray_parts:
            raise UsageError(_URL_ADVICE)
        return cls(
            scheme=url.scheme,
            host=url.hostname,
            port=port or _DEFAULT_PORTS[url.scheme],
            user=unquote(url.username or ""),
            password=unquote(url.password or ""),
        )

    @contextmanager
    def session(self) -> Iterator[smtplib.SMTP]:
        """A connection that is logged in. Whatever fails on it raises DeliveryError."""
        try:
            with closing(self._connect()) as smtp:
                if self.scheme == "smtp+starttls":
                    smtp.starttls(context=ssl.create_default_context())
                if self.user:
                    smtp.login(self.user, self.password)
                yield smtp
                with suppress(OSError):  # the mail is taken; a bad goodbye must not repeat it
                    smtp.quit()
        except (OSError, UnicodeError) as error:
            failure = _explain(error)
            raise DeliveryError(self._fit_to_show(failure), permanent=failure.permanent) from None

    def _connect(self) -> smtplib.SMTP:
        if self.scheme == "smtps":
            context = ssl.create_default_context()
            return smtplib.SMTP_SSL(self.host, self.port, timeout=TIMEOUT_SECONDS, context=context)
        return smtplib.SMTP(self.host, self.port, timeout=TIMEOUT_SECONDS)

    def _fit_to_show(self, failure: DeliveryError) -> str:
        """A server's reply can be of any length, and can echo the password."""
        text = str(failure)
        if self.password:
            text = text.replace(self.password, "***")
        return shorten(one_line(text), _LONGEST_ERROR)


def _explain(error: Exception) -> DeliveryError:
    """What went wrong, and whether trying again is pointless."""
    match error:
        case smtplib.SMTPRecipientsRefused(recipients=refused):
            code, reply = next(iter(refused.values()))
            return DeliveryError(
                f"The server refused the recipient ({code} {_as_text(reply)}). Check the address.",
                permanent=code >= _FIRST_PERMANENT_CODE,
            )
        case smtplib.SMTPAuthenticationError():
            return DeliveryError(
                f"The server refused the login ({error.smtp_code}). Check TRACKER_SMTP_URL.",
                permanent=error.smtp_code >= _FIRST_PERMANENT_CODE,
            )
        case smtplib.SMTPResponseException():
            return DeliveryError(
                f"The server refused the mail ({error.smtp_code} {_as_text(error.smtp_error)}).",
                permanent=error.smtp_code >= _FIRST_PERMANENT_CODE,
            )
        case ssl.SSLCertVerificationError():
            return DeliveryError(
                f"The server's certificate is not valid ({error.verify_message}). "
                "Check the host's name, or put its authority in SSL_CERT_FILE.",
                permanent=True,
            )
        case smtplib.SMTPNotSupportedError():
            return DeliveryError(f"{error} Check the scheme of TRACKER_SMTP_URL.", permanent=True)
        case UnicodeError():
            return DeliveryError(
                "The login or the host is not ASCII. Check TRACKER_SMTP_URL.", permanent=True
            )
    return DeliveryError(f"The mail server is out of reach ({error}). Check TRACKER_SMTP_URL.")


def _as_text(reply: bytes | str) -> str:
    if isinstance(reply, bytes):
        return reply.decode(errors="replace")
    return reply
