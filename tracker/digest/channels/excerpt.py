"""A digest's Markdown, cut to fit a service that takes only short messages.

It works on the stored text, since a retry sends a digest as it was made. So it knows the layout
of templates/digest.md. A stranger's text cannot pass for that layout, because it is escaped.
"""

import re

_HEADLINE = "# "
_SECTION = "## "
_TOTALS = "**"
_FOOTER = "[Open the dashboard]("
_CHANGES_LINK = re.compile(r"\[All changes\]\((\S+)\)")
_LINK = re.compile(r"\[([^\[\]]*)\]\((\S+?)\)")


def excerpt(markdown: str, room: int) -> str:
    """The whole text if it fits. Otherwise a pointer to the rest, and as many lines as fit.

    An excerpt leaves out the headline, which the message's title repeats.
    """
    if len(markdown) <= room:
        return markdown

    lines = markdown.splitlines()
    # The pointer comes first, so that it outlasts any further cut by the service.
    pointer = _pointer(last_line=lines[-1])
    if len(pointer) > room:
        return "…"

    kept = [pointer, ""]
    for line in lines:
        if line.startswith((_HEADLINE, _FOOTER)):
            continue
        if not line and not kept[-1]:
            continue
        if line.startswith(_TOTALS):
            line = _LINK.sub(r"\1", line)  # their links would take half of a short message
        if len("\n".join([*kept, line])) > room:
            break
        kept.append(line)

    while not kept[-1] or kept[-1].startswith(_SECTION):
        kept.pop()
    return "\n".join(kept)


def _pointer(last_line: str) -> str:
    """Says that the text is cut, and where the rest is."""
    if not last_line.startswith(_FOOTER):
        return "Cut to fit. The rest is on the dashboard's Digests page."
    changes = _CHANGES_LINK.search(last_line)
    if changes:
        return f"Cut to fit. {changes[0]}"
    dashboard_link = last_line.partition(" · ")[0]
    return f"Cut to fit. {dashboard_link}"
