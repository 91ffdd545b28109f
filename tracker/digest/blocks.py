"""An outline as Slack blocks, within Slack's limits."""

import html
import json
from typing import Any

from tracker.digest.lines import Line
from tracker.digest.outline import MOST_LINES, Outline, Section, Sentence
from tracker.text import one_line, shorten

# Slack's limits, in characters.
_LONGEST_MESSAGE = 9_500
_LONGEST_SECTION = 3_000
_LONGEST_HEADER = 150

# Our own limits, which keep the parts that cannot be shortened within Slack's.
_LONGEST_URL = 999
_LONGEST_NOTICE = 300
_MOST_NOTICES = 4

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
    """The outline as blocks. Sections are shortened until the whole message fits."""
    for most_lines in range(MOST_LINES, -1, -1):
        texts = [_section_text(section.cut_to(most_lines)) for section in content.sections]
        blocks = _message(content, texts)
        sections_fit = all(len(text) <= _LONGEST_SECTION for text in texts)
        if sections_fit and len(json.dumps(blocks)) <= _LONGEST_MESSAGE:
            return blocks

    # Even the links to the dashboard are too long.
    headings = [_heading(section) for section in content.sections]
    return _message(content, headings)


def escape(text: str) -> str:
    """Escape text, so that it cannot mention anyone, link or format."""
    return html.escape(one_line(text), quote=False).translate(_LOOKALIKES)


def _message(content: Outline, section_texts: list[str]) -> list[Block]:
    opening = []
    for notice in content.notices[:_MOST_NOTICES]:
        opening.append(f":warning: {escape(shorten(notice, _LONGEST_NOTICE))}")

    if content.is_quiet:
        opening.append(f"*{escape(content.subject)}*. {_sentence(content.totals[0])}")
        return [_text_block("\n".join(opening))]

    for total in content.totals:
        opening.append(f"*{_sentence(total)}*")
    byline = [content.period]
    if content.url:
        byline.append(_link(content.url, "Dashboard"))
        byline.append(_link(content.changes_url, "All changes"))
    if content.owner_url:
        byline.append(_link(content.owner_url, "Owner's view"))
    if content.triage_url:
        byline.append(_link(content.triage_url, "Triage"))
    opening.append(" · ".join(byline))

    blocks = [_header_block(content.subject), _text_block("\n".join(opening))]
    for text in section_texts:
        blocks.append(_text_block(text))
    if content.hint:
        blocks.append(_text_block(escape(content.hint)))
    return blocks


def _sentence(sentence: Sentence) -> str:
    text = ""
    for phrase in sentence:
        text += _link(phrase.url, phrase.text) if phrase.url else phrase.text
    return text


def _heading(section: Section) -> str:
    return f"*{section.title}* ({section.count:,})"


def _section_text(section: Section) -> str:
    rows = [f"{_heading(section)} {section.advice}".rstrip()]
    for line in section.lines:
        rows.append(_bullet(line))
    if not section.lines:
        rows.append(_link(section.url, "See them all"))
    elif section.more:
        rows.append(_link(section.more_url, f"and {section.more:,} more"))
    return "\n".join(rows)


def _bullet(line: Line) -> str:
    text = f"• {_link(line.url, line.text)}  {escape(line.detail)}"
    if line.evidence_url:
        text += f" ({_link(line.evidence_url, 'evidence')})"
    return text


def _link(url: str, text: str) -> str:
    if not url or len(url) > _LONGEST_URL:
        return escape(text)
    return f"<{html.escape(url, quote=False)}|{escape(text)}>"


def _header_block(text: str) -> Block:
    plain_text = {"type": "plain_text", "text": shorten(text, _LONGEST_HEADER)}
    return {"type": "header", "text": plain_text}


def _text_block(text: str) -> Block:
    # `verbatim` keeps Slack from turning @here or a URL in a title into a mention or a link.
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}
