"""A digest as a mail."""

import hashlib
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, parseaddr

from tracker.digest.channels.base import Channel
from tracker.digest.channels.smtp import MailServer
from tracker.digest.render import CHART_ID
from tracker.errors import UsageError
from tracker.settings import Settings
from tracker.store.digest_tables import Digest
from tracker.text import one_line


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

    def send(self, digest: Digest) -> None:
        with self._server.session() as smtp:
            # With one recipient a refusal raises; with more, smtplib would only return it.
            smtp.send_message(self._message(digest), to_addrs=[self.destination])

    def probe(self) -> str:
        with self._server.session() as smtp:
            smtp.ehlo_or_helo_if_needed()
        if self._server.user:
            return "the server answers and takes the login"
        return "the server answers"

    def _message(self, digest: Digest) -> EmailMessage:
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


def _unique_name(digest: Digest) -> str:
    """The same for every try, and after a database is restored, so a mailbox can drop a repeat."""
    if digest.slot is None:  # sent by hand, so each one is a new mail
        return f"{digest.id}.{digest.made_at:%Y%m%d%H%M%S}"
    # Two trackers with one sender may each have a "weekly", and only the repositories differ.
    subscription = "\n".join([digest.name, *sorted(digest.facts.get("repos", []))])
    fingerprint = hashlib.sha256(subscription.encode()).hexdigest()[:16]
    return f"{fingerprint}.{digest.slot:%Y%m%d%H%M%S}"
