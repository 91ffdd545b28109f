"""An outline as Slack blocks, within Slack's limits."""

import html
import json
import re
from typing import Any

from tracker.digest.lines import Line
from tracker.digest.outline import ActionItem, Outline, Section, Sentence
from tracker.text import one_line, shorten

# Slack's limits, in characters.
_LONGEST_MESSAGE = 9_500
_LONGEST_SECTION = 3_000

# Our own limits, which keep the parts that cannot be shortened within Slack's.
_LONGEST_URL = 999
_LONGEST_NOTICE = 300
_LONGEST_BYLINE = 600
_MOST_NOTICES = 4

_LINK = re.compile(r"<[^|>]*\|([^>]*)>")

# Slack has no escape for its markup, so each mark is replaced by a character that looks like it.
_LOOKALIKES = str.maketrans(
    {
        "*": "\N{ASTERISK OPERATOR}",
        "`": "\N{MODIFIER LETTER GRAVE ACCENT}",
        "~": "\N{TILDE OPERATOR}",
        "|": "\N{BROKEN BAR}",
    }
)

Block = dict[str, Any]


def slack_blocks(content: Outline) -> list[Block]:
    """The outline as blocks. Details are left out until the whole message fits."""
    for details in range(content.most_details, -1, -1):
        texts = _texts(content.with_details(details))
        if _fits(texts):
            break
    else:
        # Even the links to the dashboard are too long.
        texts = [shorten(_LINK.sub(r"\1", text), _LONGEST_SECTION) for text in texts]
    return [_text_block(text) for text in texts]


def escape(text: str) -> str:
    """Escape text, so that it cannot mention anyone, link or format."""
    return html.escape(one_line(text), quote=False).translate(_LOOKALIKES)


def _fits(texts: list[str]) -> bool:
    length = len(json.dumps([_text_block(text) for text in texts]))
    return length <= _LONGEST_MESSAGE and all(len(text) <= _LONGEST_SECTION for text in texts)


def _texts(content: Outline) -> list[str]:
    """The text of each block."""
    opening = []
    for notice in content.notices[:_MOST_NOTICES]:
        opening.append(f":warning: {escape(shorten(notice, _LONGEST_NOTICE))}")
    byline = escape(shorten(content.byline, _LONGEST_BYLINE))
    if content.is_quiet:
        line = f"*{escape(content.subject)}*. {_links(content.headline)} {byline}"
        return ["\n".join([*opening, line])]

    opening += [f"*{_links(content.headline)}*", byline]
    opening += [f"{_links([wave])}." for wave in content.waves]
    texts = ["\n".join(opening)]
    actions = [_action(number, item) for number, item in enumerate(content.actions, start=1)]
    if content.other_actions:
        actions.append(f"Also: {_links(content.other_actions, between='; ')}.")
    if actions:
        texts += ["*To do today*", *actions]
    texts += [f"*What changed*\n{_links(content.acted)}".rstrip(), *map(_section, content.sections)]

    closing = [escape(content.hint), _links(content.links, between=" · ")]
    closing += [f"{label}: `{escape(command)}`" for label, command in content.commands.items()]
    return [*texts, "\n".join(filter(None, closing))]


def _action(number: int, item: ActionItem) -> str:
    owner = f" ({escape(item.owner)})" if item.owner else ""
    command = f" `{escape(item.command)}`" if item.command else ""
    return f"{number}. *{_links([item.title])}*{owner}\n{_links([item.reason])}{command}"


def _section(section: Section) -> str:
    rows = [f"*{_links(section.heading)}*", *map(_bullet, section.lines), section.rest]
    return "\n".join(filter(None, rows))


def _bullet(line: Line) -> str:
    text = f"• {_link(line.url, line.text)} {escape(line.detail)}".rstrip()
    if line.evidence_url:
        text += f" ({_link(line.evidence_url, 'evidence')})"
    return text


def _links(phrases: Sentence, between: str = "") -> str:
    return between.join(_link(phrase.url, phrase.text) for phrase in phrases)


def _link(url: str, text: str) -> str:
    if not url or len(url) > _LONGEST_URL:
        return escape(text)
    return f"<{html.escape(url, quote=False)}|{escape(text)}>"


def _text_block(text: str) -> Block:
    # `verbatim` keeps Slack from turning @here or a URL in a title into a mention or a link.
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}
