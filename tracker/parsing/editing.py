"""Changes what an issue's body says about one test, and nothing else in it."""

from tracker.conventions import convention_of, generator
from tracker.conventions.rules import Rules
from tracker.parsing.issue import parse
from tracker.parsing.model import Parsed


def with_platforms(
    title: str, body: str, rules: Rules, key: str, platforms: tuple[str, ...] | None
) -> str | None:
    """The body with the test on these platforms. For a list, None removes the test's line.

    Returns None if CI would not read the new body as intended.
    """
    before = parse(title, body, rules)
    if before.is_list:
        edited = _with_list_line(title, body, rules, key, platforms)
    else:
        edited = _with_platform_line(body, platforms or ())

    expected = platforms_by_key(before) | {key: platforms}
    actual = {key: None} | platforms_by_key(parse(title, edited, rules))
    return edited if actual == expected else None


def platforms_by_key(parsed: Parsed) -> dict[str, tuple[str, ...] | None]:
    """The platforms of each test or job that the issue has an effect on."""
    found: dict[str, tuple[str, ...] | None] = {}
    for target in parsed.targets:
        if target.effective:
            # The lines of a test that is listed twice add up.
            known = found.get(target.key) or ()
            is_everywhere = found.get(target.key) == () or not target.platforms
            found[target.key] = () if is_everywhere else tuple(sorted({*known, *target.platforms}))
    return found


def platform_line(platforms: tuple[str, ...]) -> str:
    return f"Platforms: {', '.join(platforms)}"


def _with_platform_line(body: str, platforms: tuple[str, ...]) -> str:
    lines = body.splitlines(keepends=True)
    old = [
        position
        for position, line in enumerate(lines)
        if line.strip().lower().startswith(generator.PLATFORM_LINE)
    ]
    if old:
        return _replace_lines(lines, old, platform_line(platforms) if platforms else None)
    line_end = "\r\n" if "\r\n" in body else "\n"
    return platform_line(platforms) + line_end * 2 + body if platforms else body


def _with_list_line(
    title: str, body: str, rules: Rules, key: str, platforms: tuple[str, ...] | None
) -> str:
    start, end = generator.list_extent(body)
    lines = body[start:end].splitlines(keepends=True)
    old, new = [], None
    for position, line in enumerate(lines):
        alone = f"{generator.LIST_HEADING}\n{generator.FENCE}\n{line}\n{generator.FENCE}"
        if key in platforms_by_key(parse(title, alone, rules)):
            old.append(position)
            (listed,) = convention_of(rules).lines_that_count(generator.list_lines(alone))
            if platforms is not None:
                new = f"{listed.test}: {', '.join(platforms)}" if platforms else listed.test
    return body[:start] + _replace_lines(lines, old, new) + body[end:]


def _replace_lines(lines: list[str], positions: list[int], text: str | None) -> str:
    """Put the text in place of the first of these lines, and drop the others."""
    kept = []
    for position, line in enumerate(lines):
        if position not in positions:
            kept.append(line)
        elif position == positions[0] and text is not None:
            kept.append(line.replace(line.strip(), text))  # keeps its indent and its line end
    return "".join(kept)
