"""An outline as Slack blocks, within Slack's limits."""

import html
import json
from typing import Any

from tracker.digest.outline import MOST_LINES, Outline, Section
from tracker.digest.wording import Line
from tracker.text import one_line, shorten

_MOST_IN_ALL = 9_500
_MOST_IN_A_SECTION = 3_000
_MOST_IN_A_HEADER = 150

Block = dict[str, Any]


def slack_blocks(content: Outline) -> list[Block]:
    """Show fewer lines of every section until the whole fits."""
    for most in range(MOST_LINES, -1, -1):
        texts = [_section(section, most) for section in content.sections]
        blocks = _frame(content, texts)
        fits = all(len(text) <= _MOST_IN_A_SECTION for text in texts)
        if fits and len(json.dumps(blocks)) <= _MOST_IN_ALL:
            return blocks
    return _frame(content, [f"*{s.title}* ({s.count:,})" for s in content.sections])


def escape(text: str) -> str:
    """Entities stop mentions and links. Slack has no escape for markup, so those get twins."""
    return html.escape(one_line(text), quote=False).translate(
        str.maketrans("*`~|", "\u2217\u02cb\u223c\u00a6")
    )


def _frame(content: Outline, sections: list[str]) -> list[Block]:
    warnings = [f":warning: {escape(shorten(text, 300))}" for text in content.notices[:4]]
    totals = [escape(total) for total in content.totals]
    if content.is_quiet:
        return [_text("\n".join([*warnings, f"*{escape(content.subject)}*. {totals[0]}"]))]
    header = {"type": "plain_text", "text": shorten(content.subject, _MOST_IN_A_HEADER)}
    about = " · ".join(
        filter(None, [content.period, content.url and _link(content.url, "Dashboard")])
    )
    return [
        {"type": "header", "text": header},
        _text("\n".join([*warnings, *(f"*{total}*" for total in totals), about])),
        *map(_text, sections),
    ]


def _section(section: Section, most: int) -> str:
    shown = section.lines[:most]
    lines = [f"*{section.title}* ({section.count:,}) {section.advice}".rstrip(), *map(_line, shown)]
    if more := section.count - sum(line.size for line in shown):
        lines.append(_link(section.url, f"and {more:,} more" if shown else "See them all"))
    return "\n".join(lines)


def _line(line: Line) -> str:
    evidence = f" ({_link(line.evidence_url, 'evidence')})" if line.evidence_url else ""
    return f"• {_link(line.url, line.text)}  {escape(line.detail)}{evidence}"


def _link(url: str, text: str) -> str:
    fits = url and len(url) < 1_000
    return f"<{html.escape(url, quote=False)}|{escape(text)}>" if fits else escape(text)


def _text(text: str) -> Block:
    """`verbatim` keeps Slack from turning @here or a URL in a title into a live one."""
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}
