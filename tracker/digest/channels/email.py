"""Email by SMTP."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, parseaddr
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from tracker.digest.channels.base import TIMEOUT, Channel, DeliveryError
from tracker.digest.render import CHART_ID
from tracker.errors import UsageError
from tracker.settings import Settings
from tracker.store.digest_tables import Digest
from tracker.text import one_line, shorten

_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}


class _Server(NamedTuple):
    scheme: str
    host: str
    port: int
    user: str
    password: str


class EmailChannel(Channel):
    def __init__(self, settings: Settings, destination: str) -> None:
        super().__init__(settings, destination)
        self._server = _server(settings)
        self._sender = one_line(settings.smtp_from or "")
        if "@" not in parseaddr(self._sender)[1]:
            raise UsageError("email needs TRACKER_SMTP_FROM, such as flaky-tracker@example.org.")

    def send(self, digest: Digest) -> None:
        with self._session() as smtp:
            # With one recipient a refusal raises; with more, smtplib would only return it.
            smtp.send_message(self._message(digest), to_addrs=[self.destination])

    def probe(self) -> str:
        with self._session() as smtp:
            smtp.ehlo_or_helo_if_needed()
            return "the server answers" + (" and takes the login" if self._server.user else "")

    def _message(self, digest: Digest) -> EmailMessage:
        message = EmailMessage(SMTP.clone(cte_type="7bit"))
        message["Subject"] = one_line(digest.subject)
        message["From"], message["To"] = self._sender, self.destination
        message["Date"] = format_datetime(digest.made_at)
        # The same for every try, so that a mailbox can drop a repeat.
        domain = parseaddr(self._sender)[1].rpartition("@")[2]
        message["Message-ID"] = f"<digest.{digest.id}.{digest.made_at:%Y%m%d%H%M%S}@{domain}>"
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(digest.text)
        message.add_alternative(digest.html, subtype="html")
        if digest.chart and (page := message.get_body(("html",))):
            page.add_related(
                digest.chart, "image", "png", cid=f"<{CHART_ID}>", disposition="inline"
            )
        return message

    @contextmanager
    def _session(self) -> Iterator[smtplib.SMTP]:
        server = self._server
        try:
            with closing(_connect(server)) as smtp:
                if server.scheme == "smtp+starttls":
                    smtp.starttls(context=ssl.create_default_context())
                if server.user:
                    smtp.login(server.user, server.password)
                yield smtp
                with suppress(OSError):  # the mail is taken; a bad goodbye must not repeat it
                    smtp.quit()
        except (OSError, UnicodeError) as error:
            text, permanent = _explain(error)
            text = text.replace(server.password, "***") if server.password else text
            raise DeliveryError(shorten(one_line(text), 300), permanent=permanent) from None


def _server(settings: Settings) -> _Server:
    with suppress(ValueError, KeyError):
        url = urlsplit(settings.smtp_url.get_secret_value().strip() if settings.smtp_url else "")
        port = _PORTS[url.scheme]
        if url.hostname and url.path in ("", "/") and not (url.query or url.fragment):
            login = unquote(url.username or ""), unquote(url.password or "")
            return _Server(url.scheme, url.hostname, url.port or port, *login)
    raise UsageError(
        "email needs TRACKER_SMTP_URL: smtp://, smtp+starttls:// or smtps://, then "
        "user:password@host:port, with any special character in the login percent-encoded."
    )


def _connect(server: _Server) -> smtplib.SMTP:
    if server.scheme == "smtps":
        context = ssl.create_default_context()
        return smtplib.SMTP_SSL(server.host, server.port, timeout=TIMEOUT, context=context)
    return smtplib.SMTP(server.host, server.port, timeout=TIMEOUT)


def _explain(error: Exception) -> tuple[str, bool]:
    """What went wrong, and whether trying again is pointless."""
    match error:
        case smtplib.SMTPRecipientsRefused(recipients=refused):
            code, said = next(iter(refused.values()))
            text = f"The server refused the recipient ({code} {said.decode(errors='replace')})."
            return f"{text} Check the address.", code >= 500
        case smtplib.SMTPAuthenticationError(smtp_code=code):
            return f"The server refused the login ({code}). Check TRACKER_SMTP_URL.", code >= 500
        case smtplib.SMTPResponseException(smtp_code=code, smtp_error=reply):
            reply = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
            return f"The server refused the mail ({code} {reply}).", code >= 500
        case ssl.SSLCertVerificationError():
            cure = "Check the host's name, or put its authority in SSL_CERT_FILE."
            return f"The server's certificate is not valid ({error.verify_message}). {cure}", True
        case smtplib.SMTPNotSupportedError():
            return f"{error} Check the scheme of TRACKER_SMTP_URL.", True
        case UnicodeError():
            return "The login or the host is not ASCII. Check TRACKER_SMTP_URL.", True
    return f"The mail server is out of reach ({error}). Check TRACKER_SMTP_URL.", False
