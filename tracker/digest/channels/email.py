"""Sends a digest by email, and explains each SMTP failure in a plain sentence."""

import hashlib
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, parseaddr
from urllib.parse import unquote, urlsplit

from tracker import network
from tracker.digest.channels.base import TIMEOUT_SECONDS, Channel, DeliveryError, FailureKind
from tracker.digest.render import CHART_ID
from tracker.errors import UsageError
from tracker.settings import Settings
from tracker.store.digest_tables import DigestRow
from tracker.text import one_line, shorten

_DEFAULT_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}
_DEFERRAL_CODES = range(400, 500)
_FIRST_PERMANENT_CODE = 500
_LOGIN_NEEDED = 530
_POLICY_STATUS = "5.7."  # starts a reply such as "5.7.1 Relaying denied" (RFC 3463)
_LONGEST_ERROR = 300
_URL_ADVICE = (
    "email needs TRACKER_SMTP_URL: smtp://, smtp+starttls:// or smtps://, then "
    "user:password@host:port, with any special character in the login percent-encoded."
)


class EmailChannel(Channel):
    """Sends text, HTML and the chart in one mail. The destination is one recipient."""

    def __init__(self, settings: Settings, destination: str) -> None:
        super().__init__(settings, destination)
        self._server = MailServer.from_settings(settings)
        self._sender = one_line(settings.smtp_from or "")
        _display_name, address = parseaddr(self._sender)
        if "@" not in address:
            raise UsageError("email needs TRACKER_SMTP_FROM, such as flaky-tracker@example.org.")
        self._domain = address.split("@")[-1]

    def send(self, digest: DigestRow) -> None:
        with self._server.session() as smtp:
            # With one recipient a refusal raises; with more, smtplib would only return it.
            smtp.send_message(self._message(digest), to_addrs=[self.destination])

    def probe(self) -> str:
        with self._server.session() as smtp:
            smtp.ehlo_or_helo_if_needed()
        if self._server.user:
            return "the server answers and takes the login"
        return "the server answers"

    def _message(self, digest: DigestRow) -> EmailMessage:
        message = EmailMessage(SMTP.clone(cte_type="7bit"))  # not every server takes 8 bits
        message["Subject"] = one_line(digest.subject)
        message["From"] = self._sender
        message["To"] = self.destination
        message["Date"] = format_datetime(digest.made_at)
        message["Message-ID"] = f"<digest.{_unique_name(digest)}@{self._domain}>"
        message["Auto-Submitted"] = "auto-generated"  # keeps out-of-office replies away

        message.set_content(digest.text)
        message.add_alternative(digest.html, subtype="html")
        page = message.get_body(preferencelist=("html",))
        if digest.chart and page:
            page.add_related(
                digest.chart,
                maintype="image",
                subtype="png",
                cid=f"<{CHART_ID}>",
                disposition="inline",
            )
            # `page` is now the multipart/related, which must name its root's type (RFC 2387).
            page.set_param("type", "text/html")
        return message


def _unique_name(digest: DigestRow) -> str:
    """The same for retries and after a database is restored, so a mailbox can drop duplicates."""
    if digest.slot is None:  # sent by hand, so each digest is a new mail
        return f"{digest.id}.{digest.made_at:%Y%m%d%H%M%S}"
    # Two trackers with one sender may each have a "weekly", and only the repositories differ.
    subscription = "\n".join([digest.name, *sorted(digest.facts.get("repos", []))])
    fingerprint = hashlib.sha256(subscription.encode()).hexdigest()[:16]
    return f"{fingerprint}.{digest.slot:%Y%m%d%H%M%S}"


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
                with suppress(OSError):  # the mail was accepted; a failed QUIT must not resend it
                    smtp.quit()
        except network.NetworkSettingError as error:
            raise DeliveryError(str(error), kind=FailureKind.NEEDS_FIX) from None
        except (OSError, UnicodeError) as error:
            failure = _explain(error)
            # Until the session is ready, neither the mail nor its recipient can be to blame.
            kind = failure.kind if is_ready or _is_deferral(error) else FailureKind.NEEDS_FIX
            raise DeliveryError(self._safe_message(failure), kind=kind) from None

    def _connect(self) -> smtplib.SMTP:
        if self.scheme == "smtps":
            context = network.tls_context()
            return smtplib.SMTP_SSL(self.host, self.port, timeout=TIMEOUT_SECONDS, context=context)
        return smtplib.SMTP(self.host, self.port, timeout=TIMEOUT_SECONDS)

    def _safe_message(self, failure: DeliveryError) -> str:
        """The error's text, shortened and without the password, which a server may echo."""
        text = str(failure)
        if self.password:
            text = text.replace(self.password, "***")
        return shorten(one_line(text), _LONGEST_ERROR)


def _explain(error: Exception) -> DeliveryError:
    """Turn an SMTP error into a message that says what went wrong and what to fix."""
    match error:
        case smtplib.SMTPRecipientsRefused(recipients=refused):
            code, reply = next(iter(refused.values()))
            return _refusal("the recipient", code, reply, remedy="Check the address.")
        case smtplib.SMTPSenderRefused():
            return _refusal(
                "the sender",
                error.smtp_code,
                error.smtp_error,
                remedy="Check TRACKER_SMTP_FROM.",
                kind=FailureKind.NEEDS_FIX,
            )
        case smtplib.SMTPDataError():
            return _refusal("the mail", error.smtp_code, error.smtp_error)
        case smtplib.SMTPResponseException() if _is_deferral(error):
            return _refusal("the session", error.smtp_code, error.smtp_error)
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
    return DeliveryError(message, kind=FailureKind.NEEDS_FIX)


def _is_deferral(error: Exception) -> bool:
    """Whether the server's reply means "not now", as with greylisting or a restart."""
    return isinstance(error, smtplib.SMTPResponseException) and error.smtp_code in _DEFERRAL_CODES


def _refusal(
    what: str,
    code: int,
    reply: bytes | str,
    *,
    remedy: str = "",
    kind: FailureKind = FailureKind.PERMANENT,
) -> DeliveryError:
    """The error for a refused part of a mail. The reply can override `remedy` and `kind`."""
    reason = _as_text(reply)
    if code < _FIRST_PERMANENT_CODE:
        return DeliveryError(f"The server asked to try again later ({code} {reason}).")
    if code == _LOGIN_NEEDED or reason.startswith(_POLICY_STATUS):
        kind = FailureKind.NEEDS_FIX
        remedy = "Check the login in TRACKER_SMTP_URL, and that it may send as TRACKER_SMTP_FROM."
    message = f"The server refused {what} ({code} {reason}). {remedy}"
    return DeliveryError(message.strip(), kind=kind)


def _as_text(reply: bytes | str) -> str:
    if isinstance(reply, bytes):
        return reply.decode(errors="replace")
    return reply
