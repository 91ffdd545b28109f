"""Sends a digest to Teams, Discord and other services, through the optional Apprise library."""

import logging
import re
from typing import TYPE_CHECKING

from tracker.digest.channels.base import Channel, DeliveryError, FailureKind, secret
from tracker.errors import UsageError
from tracker.settings import Settings
from tracker.store.digest_tables import DigestRow

if TYPE_CHECKING:
    from apprise import NotifyBase

_SHARE_OF_LIMIT = 0.8  # the rest is for the escapes and tags that a service's own markup adds

_HEADLINE = "# "
_SECTION = "## "
_TOTALS = "**"
_FOOTER = "[Open the dashboard]("
_CHANGES_LINK = re.compile(r"\[All changes\]\((\S+)\)")
_LINK = re.compile(r"\[([^\[\]]*)\]\((\S+?)\)")


class AppriseChannel(Channel):
    """Sends Markdown. The destination is the variable that holds an Apprise URL."""

    def __init__(self, settings: Settings, destination: str) -> None:
        super().__init__(settings, destination)
        try:
            import apprise
        except ImportError:
            raise UsageError('apprise_env needs an extra: pip install ".[apprise]".') from None
        logging.getLogger("apprise").disabled = True  # it quotes URLs, which are secrets

        url = secret(destination, key="apprise_env")
        self._sender = apprise.Apprise()
        if not self._sender.add(url):
            raise UsageError(f"{destination} does not hold a URL that Apprise knows.")

    def send(self, digest: DigestRow) -> None:
        # A zero-width space keeps a title's @everyone from being a mention.
        markdown = digest.markdown.replace("@", "@\N{ZERO WIDTH SPACE}")
        services = list(self._sender)  # a variable can hold several URLs
        reached = 0
        for service in services:
            if _notify(service, title=digest.subject, markdown=markdown):
                reached += 1

        if reached == 0:
            # Apprise gives no cause that is safe to show, so a wrong URL looks like an outage.
            raise DeliveryError(
                f"Apprise could not deliver it. Check {self.destination}, any HTTPS_PROXY or "
                "HTTP_PROXY, and that REQUESTS_CA_BUNDLE holds any private authority.",
                kind=FailureKind.NEEDS_FIX,
            )
        if reached < len(services):
            # An automatic retry would keep resending the digest to the URLs that worked.
            raise DeliveryError(
                f"Apprise reached only {reached} of the {len(services)} URLs in "
                f"{self.destination}, and a retry goes to all. Give each a variable of its own.",
                kind=FailureKind.PERMANENT,
            )

    def probe(self) -> str:
        return "Apprise knows the URL; nothing was sent"


def _notify(service: "NotifyBase", *, title: str, markdown: str) -> bool:
    """Send the digest, shortened to the service's limit, and return whether it arrived."""
    import apprise

    if service.overflow_mode != apprise.OverflowMode.SPLIT:  # the URL may ask for all, in parts
        max_length = int(service.body_maxlen * _SHARE_OF_LIMIT) - len(title)
        markdown = excerpt(markdown, max_length)
        # Apprise's own cut can fall inside a line or a link, so it is only the last resort.
        service.overflow_mode = apprise.OverflowMode.TRUNCATE
    sender = apprise.Apprise(service)
    return bool(sender.notify(body=markdown, title=title, body_format="markdown"))


def excerpt(markdown: str, max_length: int) -> str:
    """The whole text if it fits. Otherwise a link to the rest, and as many lines as fit.

    An excerpt leaves out the headline, which the message's title repeats.

    A retry sends the stored Markdown, so this function depends on the layout of
    templates/digest.md. Text from issues is escaped, so it cannot imitate that layout.
    """
    if len(markdown) <= max_length:
        return markdown

    lines = markdown.splitlines()
    # The notice comes first, so that it survives if the service truncates the message further.
    notice = _truncation_notice(last_line=lines[-1])
    if len(notice) > max_length:
        return "…"

    kept = [notice, ""]
    for line in lines:
        if line.startswith((_HEADLINE, _FOOTER)):
            continue
        if not line and not kept[-1]:
            continue
        if line.startswith(_TOTALS):
            line = _LINK.sub(r"\1", line)  # their links would take half of a short message
        if len("\n".join([*kept, line])) > max_length:
            break
        kept.append(line)

    while not kept[-1] or kept[-1].startswith(_SECTION):
        kept.pop()
    return "\n".join(kept)


def _truncation_notice(last_line: str) -> str:
    """Says that the text is cut, and where the rest is."""
    if not last_line.startswith(_FOOTER):
        return "Cut to fit. The rest is on the dashboard's Digests page."
    changes = _CHANGES_LINK.search(last_line)
    if changes:
        return f"Cut to fit. {changes[0]}"
    dashboard_link = last_line.partition(" · ")[0]
    return f"Cut to fit. {dashboard_link}"
