"""The connection to a mail server, with every failure turned into a plain sentence."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from tracker import network
from tracker.digest.channels.base import TIMEOUT_SECONDS, DeliveryError, Fault
from tracker.errors import UsageError
from tracker.settings import Settings
from tracker.text import one_line, shorten

_DEFAULT_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}
_FIRST_PERMANENT_CODE = 500
_LOGIN_NEEDED = 530
_POLICY_STATUS = "5.7."  # starts a reply such as "5.7.1 Relaying denied" (RFC 3463)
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
        is_ready = False
        try:
            with closing(self._connect()) as smtp:
                if self.scheme == "smtp+starttls":
                    smtp.starttls(context=network.tls_context())
                if self.user:
                    smtp.login(self.user, self.password)
                is_ready = True
                yield smtp
                with suppress(OSError):  # the mail is taken; a bad goodbye must not repeat it
                    smtp.quit()
        except network.NetworkSettingError as error:
            raise DeliveryError(str(error), fault=Fault.MENDABLE) from None
        except (OSError, UnicodeError) as error:
            failure = _explain(error)
            # Until the session is ready, neither the mail nor its recipient can be to blame.
            fault = failure.fault if is_ready else Fault.MENDABLE
            raise DeliveryError(self._fit_to_show(failure), fault=fault) from None

    def _connect(self) -> smtplib.SMTP:
        if self.scheme == "smtps":
            context = network.tls_context()
            return smtplib.SMTP_SSL(self.host, self.port, timeout=TIMEOUT_SECONDS, context=context)
        return smtplib.SMTP(self.host, self.port, timeout=TIMEOUT_SECONDS)

    def _fit_to_show(self, failure: DeliveryError) -> str:
        """A server's reply can be of any length, and can echo the password."""
        text = str(failure)
        if self.password:
            text = text.replace(self.password, "***")
        return shorten(one_line(text), _LONGEST_ERROR)


def _explain(error: Exception) -> DeliveryError:
    """What went wrong, and what to mend."""
    match error:
        case smtplib.SMTPRecipientsRefused(recipients=refused):
            code, reply = next(iter(refused.values()))
            return _refusal("the recipient", code, reply, cure="Check the address.")
        case smtplib.SMTPSenderRefused():
            return _refusal(
                "the sender",
                error.smtp_code,
                error.smtp_error,
                cure="Check TRACKER_SMTP_FROM.",
                fault=Fault.MENDABLE,
            )
        case smtplib.SMTPDataError():
            return _refusal("the mail", error.smtp_code, error.smtp_error)
        case smtplib.SMTPAuthenticationError():
            message = (
                f"The server refused the login ({error.smtp_code}). "
                "Check the user and the password in TRACKER_SMTP_URL."
            )
        case smtplib.SMTPResponseException():
            answer = f"{error.smtp_code} {_as_text(error.smtp_error)}"
            message = f"The server refused the session ({answer}). Check TRACKER_SMTP_URL."
        case ssl.SSLCertVerificationError():
            message = f"The mail server is not trusted {network.diagnose_certificate(error)}"
        case smtplib.SMTPNotSupportedError():
            message = f"{error} Check the scheme of TRACKER_SMTP_URL."
        case UnicodeError():
            message = "The login or the host is not ASCII. Check TRACKER_SMTP_URL."
        case _:
            return DeliveryError(
                f"The mail server is out of reach ({error}). Check TRACKER_SMTP_URL."
            )
    return DeliveryError(message, fault=Fault.MENDABLE)


def _refusal(
    what: str, code: int, reply: bytes | str, *, cure: str = "", fault: Fault = Fault.PERMANENT
) -> DeliveryError:
    """The error for a refused part of a mail. The reply can overrule `cure` and `fault`."""
    reason = _as_text(reply)
    if code < _FIRST_PERMANENT_CODE:
        fault = Fault.PASSING
    elif code == _LOGIN_NEEDED or reason.startswith(_POLICY_STATUS):
        fault = Fault.MENDABLE
        cure = "Check the login in TRACKER_SMTP_URL, and that it may send as TRACKER_SMTP_FROM."
    message = f"The server refused {what} ({code} {reason}). {cure}"
    return DeliveryError(message.strip(), fault=fault)


def _as_text(reply: bytes | str) -> str:
    if isinstance(reply, bytes):
        return reply.decode(errors="replace")
    return reply
