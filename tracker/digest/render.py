"""An outline as Markdown, plain text, HTML and Slack blocks."""

import base64
import re
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from tracker.digest.blocks import slack_blocks
from tracker.digest.facts import Digest
from tracker.digest.outline import Outline, outline
from tracker.formats import plain
from tracker.parsing import Kind
from tracker.presentation import colours
from tracker.text import code_span, markdown, printable

CHART_ID = "trend@flaky-tracker"  # the Content-ID by which a mail's HTML names its chart
_WORD_LIMIT = 385  # with the subject; it leaves a digest under 400 words however they are counted

# Only Streamlit's Markdown needs this escape, and a preview is often read as plain text.
_ESCAPED_TIME = re.compile(r"(?<=\d)\\:(?=\d)")

_templates = Environment(
    loader=PackageLoader("tracker.digest"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_templates.filters["markdown"] = lambda text: _ESCAPED_TIME.sub(":", markdown(text))
_templates.filters["code"] = code_span
_templates.globals["colours"] = colours


@dataclass(frozen=True, slots=True)
class Message:
    """A digest in every form that a channel or the archive needs."""

    subject: str
    facts: dict[str, Any]
    text: str
    markdown: str
    html: str  # its chart is `cid:` and `CHART_ID`
    slack: list[dict[str, Any]]
    chart: bytes | None
    public_url: str | None = None  # what its links to pages start with


def render(digest: Digest, public_url: str | None, *, whole: bool = False) -> Message:
    """Write a digest out in all its forms. Its links to pages start with `public_url`.

    With `whole`, it has every row, however long that makes it.
    """
    from tracker.presentation.chart import png  # Matplotlib is slow to load

    chart = None
    if digest.trend.times and not digest.is_quiet and digest.filters.kind is not Kind.JOB:
        chart = png(digest.trend, width=600, height=160, shade_from=digest.start)
    return _message(digest, text_of(digest, public_url, whole=whole), chart, public_url)


def with_id(message: Message, digest: Digest, digest_id: int) -> Message:
    """The digest's message, with links to the rows that are stored under this id."""
    content = text_of(digest, message.public_url, digest_id)
    return _message(digest, content, message.chart, message.public_url)


def text_of(
    digest: Digest, public_url: str | None, digest_id: int | None = None, *, whole: bool = False
) -> Outline:
    """The digest's outline, with as many details as fit in the word limit."""
    content = outline(digest, public_url, digest_id, whole=whole)
    if whole:
        return content

    def is_too_long(details: int) -> bool:
        shortened = content.with_details(details)
        # These two forms have the most words, as their links and marks count too.
        forms = (_fill("digest.txt", shortened), to_markdown(shortened))
        return any(len(f"{content.subject} {form}".split()) >= _WORD_LIMIT for form in forms)

    fitting = bisect_left(range(1, content.most_details + 1), True, key=is_too_long)
    return content.with_details(fitting)


def _message(
    digest: Digest, content: Outline, chart: bytes | None, public_url: str | None
) -> Message:
    return Message(
        subject=content.subject,
        facts=to_facts(digest, content),
        text=_fill("digest.txt", content),
        markdown=to_markdown(content),
        html=_fill("digest.html", content, chart=CHART_ID if chart else ""),
        slack=slack_blocks(content),
        chart=chart,
        public_url=public_url,
    )


def to_markdown(content: Outline) -> str:
    return _fill("digest.md", content)


def to_facts(digest: Digest, content: Outline) -> dict[str, Any]:
    """The digest as JSON gives it."""
    return {"subject": content.subject, **plain(digest)}


def standalone(html: str, chart: bytes | None) -> str:
    """The HTML with its chart embedded, for a browser. Mail programs drop embedded images."""
    html = printable(html)  # an older version may have stored it with control characters
    if chart is None:
        return html
    return html.replace(f'src="cid:{CHART_ID}"', f'src="{data_url(chart)}"')


def data_url(png: bytes) -> str:
    """A `data:` URL that contains the image."""
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _fill(template: str, content: Outline, **extra: str) -> str:
    return printable(_templates.get_template(template).render(digest=content, **extra))
