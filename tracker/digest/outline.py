"""A digest's text, ordered and shortened. Every channel renders this same outline."""

import shlex
from collections import Counter
from dataclasses import dataclass, replace

from tracker.conventions.markers import Operation
from tracker.digest import lines
from tracker.digest.facts import Digest, DigestWave, Totals
from tracker.digest.lines import Line, Row
from tracker.digest.sections import Listing, Total, listings
from tracker.filters import Filter
from tracker.formats import plain
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.reports.evidence.acted import TakenAction
from tracker.reports.findings.audit import Finding
from tracker.reports.rows import Transition
from tracker.reports.service.health import SOURCE_NOTICE
from tracker.reports.today import Todo
from tracker.text import one_line, plural, shorten, web_link
from tracker.times import iso, readable

_MOST_LINES = 5  # of a section
_MOST_WAVES = 3
_MOST_ISSUES = 3  # that are named for each thing that the tracker did
_DETAIL_WIDTH = 200
_FINDING_WIDTH = 500  # its advice comes last, and is useless if it is cut
_MOST_IN_A_SUBJECT = 4

_DONE = {
    Operation.OPEN: "opened",
    Operation.REOPEN: "reopened",
    Operation.UPDATE: "updated",
    Operation.CLOSE: "closed",
}

# The words for a section's count in a subject. Other sections count only if these are all empty.
_IN_A_SUBJECT = {
    "new": "new",
    "again": "disabled again",
    "reenabled": "re-enabled",
    "became_broken": "became broken",
    "relapses": "flaky again",
    "candidates": "newly flaky",
    "skipped_in_source": "moved to source",
    "removed": "removed or renamed",
    "skips_added": "newly skipped",
    "skips_found": "found in source",
    "skips_removed": "no longer skipped",
    "came_and_went": "disabled and then re-enabled",
    "became_ready": "became ready",
    "began_failing": "began failing",
}


@dataclass(frozen=True, slots=True)
class Phrase:
    """Part of a sentence, which may be a link."""

    text: str
    url: str = ""


Sentence = list[Phrase]


@dataclass(frozen=True, slots=True, kw_only=True)
class ActionItem:
    """One of today's actions."""

    title: Phrase
    reason: Phrase
    owner: str
    command: str


@dataclass(frozen=True, slots=True)
class Section:
    """A count, with the first few of the rows that it counts."""

    heading: Sentence
    lines: list[Line]
    count: int = 0
    in_waves: int = 0  # how many of its rows a wave's line stands for
    in_actions: int = 0  # how many of them today's actions name

    @property
    def rest(self) -> str:
        """The words for the rows that have no line. With no lines, the heading says it all."""
        if self.count and self.in_actions == self.count:
            return "see today's actions"
        more = self.count - sum(line.size for line in self.lines)
        parts = [f"and {more:,} more"] if self.lines and more else []
        if self.in_waves:
            parts.append(f"including {self.in_waves:,} from the mass change above")
        return ", ".join(parts)


@dataclass(frozen=True, slots=True, kw_only=True)
class Outline:
    """A digest's words, with no markup. Its links to pages are empty without a `public_url`."""

    subject: str
    notices: list[str]
    headline: Sentence
    byline: str  # its filter and its period, and whether the source code was checked
    waves: list[Phrase]  # they come next, as they explain a jump in the headline
    actions: list[ActionItem]
    other_actions: list[Phrase]  # the titles of those that there is no room to explain
    acted: Sentence
    sections: list[Section]
    links: list[Phrase]
    commands: dict[str, str]  # by what they print; they replace the links if there are none
    hint: str  # how to get results, if there are none
    is_quiet: bool

    @property
    def most_details(self) -> int:
        return len(self._details())

    def with_details(self, number: int) -> "Outline":
        """The outline with only that many explained actions and rows. Every count stays."""
        kept = Counter(self._details()[:number])
        explained = kept[None]
        return replace(
            self,
            actions=self.actions[:explained],
            other_actions=[item.title for item in self.actions[explained:]] + self.other_actions,
            sections=[
                replace(section, lines=section.lines[: kept[position]])
                for position, section in enumerate(self.sections)
            ],
        )

    def _details(self) -> list[int | None]:
        """None for each action, and its section's position for each row. The best come first."""
        details: list[int | None] = []
        actions = [None] * len(self.actions)
        for turn in range(max(_MOST_LINES, len(actions))):
            # Each turn explains three more actions, and gives each section one more row.
            details += actions[3 * turn : 3 * turn + 3]
            for position, section in enumerate(self.sections):
                if turn < min(len(section.lines), _MOST_LINES):
                    details.append(position)
        return details


def outline(
    digest: Digest, public_url: str | None, digest_id: int | None = None, *, whole: bool = False
) -> Outline:
    """Put a digest into words, which `with_details` then shortens.

    If `digest_id` is given, links lead to its stored rows. With `whole`, every row has a line.
    """
    changes_url = _changes_url(digest, public_url, digest_id)
    found = listings(plain(digest))
    waves = digest.waves if whole else digest.waves[:_MOST_WAVES]

    def section(listing: Listing) -> Section:
        if whole:
            return _section(listing, list(map(listing.line_of, listing.rows)), changes_url)
        return _without_repeats(listing, waves, digest.today, changes_url)

    of_jobs = [listing for listing in found if listing.is_of_jobs]
    sections = [section(listing) for listing in found if not listing.is_of_jobs]
    if digest.filters.kind is None and (digest.jobs.totals.end or of_jobs):
        movement = Phrase(f", {_movement(digest.jobs.totals)}")
        sections.append(Section([_job_total(digest, changes_url), movement], []))
    sections += map(section, of_jobs)

    return Outline(
        subject=_subject(digest, found),
        notices=digest.notices,
        headline=_headline(digest, changes_url),
        byline=_byline(digest),
        waves=[
            Phrase(one_line(wave.line), _page_url(digest, public_url, "rows", wave=wave.key))
            for wave in waves
        ],
        actions=[_action(todo, found, public_url) for todo in digest.today],
        other_actions=[],
        acted=own_changes(digest.acted),
        sections=sections,
        links=_links(digest, public_url, changes_url),
        commands={} if public_url or whole else _commands(digest),
        hint=wording.NO_RESULTS.replace("`", "") if digest.needs_results else "",
        is_quiet=digest.is_quiet,
    )


# The opening


def _subject(digest: Digest, found: list[Listing]) -> str:
    """The total and the main news, such as `nn: 40 tests disabled; 12 new, 9 re-enabled`."""
    total = "".join(phrase.text for phrase in _total(digest, changes_url=""))
    # The line of a wave of disables quotes its issues, and a subject is published.
    news = [wave.line for wave in digest.waves if wave.kind == "closed"][:1]
    for listing in found:
        if listing.name in _IN_A_SUBJECT:
            news.append(f"{len(listing.rows):,} {_IN_A_SUBJECT[listing.name]}")
    if not news:
        others = Counter[str]()
        for listing in found:
            noun = "new problem" if listing.name == "findings" else "other change"
            others["job change" if listing.is_of_jobs else noun] += len(listing.rows)
        news = [plural(count, noun) for noun, count in others.items()]

    summary = ", ".join(news[:_MOST_IN_A_SUBJECT])
    if digest.acted and not summary:
        summary = f"{plural(len(digest.acted), 'change')} by the tracker"
    if digest.trusted:
        return f"{digest.name}: {total}; {summary or 'no changes'}"
    return f"{digest.name}: DATA NOT CURRENT; {total}; {summary}".removesuffix("; ")


def _headline(digest: Digest, changes_url: str) -> Sentence:
    total = _total(digest, changes_url)
    if not digest.is_quiet:
        totals = digest.jobs.totals if digest.filters.kind is Kind.JOB else digest.not_running
        return [Phrase(f"{digest.name}: "), *total, Phrase(f", {_movement(totals)}")]
    if digest.trusted:
        opening = f"No changes from {_period(digest)}; "
    else:
        opening = f"What changed after {readable(digest.end)} is not known. At that time: "
    return [Phrase(opening), *total, Phrase(".")]


def _total(digest: Digest, changes_url: str) -> Sentence:
    """The words of `wording.total`, with each number linked to its rows."""
    if digest.filters.kind is Kind.JOB:
        return [_job_total(digest, changes_url)]

    def number(text: str, total: Total, count: int) -> Phrase:
        return Phrase(text, _section_url(changes_url, total) if count else "")

    by_issue, in_source = digest.totals.end, digest.in_source.end
    if not in_source:
        return [number(f"{plural(by_issue, 'test')} disabled", Total.BY_ISSUE, by_issue)]
    both = by_issue + in_source
    return [
        number(f"{plural(both, 'test')} not running", Total.NOT_RUNNING, both),
        Phrase(" ("),
        number(f"{by_issue:,} by issue", Total.BY_ISSUE, by_issue),
        Phrase(", "),
        number(f"{in_source:,} in source", Total.IN_SOURCE, in_source),
        Phrase(")"),
    ]


def _job_total(digest: Digest, changes_url: str) -> Phrase:
    count = digest.jobs.totals.end
    url = _section_url(changes_url, Total.JOBS) if count else ""
    return Phrase(f"{plural(count, 'job')} disabled or unstable", url)


def _movement(totals: Totals) -> str:
    if totals.end > totals.start:
        return f"up {totals.end - totals.start:,} from {totals.start:,}"
    if totals.end < totals.start:
        return f"down {totals.start - totals.end:,} from {totals.start:,}"
    return "as before"


def _byline(digest: Digest) -> str:
    covered = one_line(wording.covered_by(replace(digest.filters, repos=tuple(digest.repos))))
    byline = f"{covered}." if digest.is_quiet else f"{covered}, from {_period(digest)}."
    return byline if digest.source_read else f"{byline} {SOURCE_NOTICE}"


def _period(digest: Digest) -> str:
    start = readable(digest.start).removesuffix(" UTC")
    return f"{start} to {readable(digest.end)}"


def _action(todo: Todo, found: list[Listing], public_url: str | None) -> ActionItem:
    url = f"{public_url}/{todo.page}" if public_url else web_link(todo.url)
    # The test that the reason is about has no line below, so the reason takes over its link.
    examples = (row for listing in found for row in listing.rows if _is_example(row, [todo]))
    example = next(examples, None)
    example_url = web_link(lines.url_of(example)) if example else ""
    return ActionItem(
        title=Phrase(todo.title, url),
        reason=Phrase(todo.reason, "" if example_url == url else example_url),
        owner=one_line(wording.first_of(todo.owners)),
        command=one_line(todo.command),
    )


def _is_example(row: Row, todos: list[Todo]) -> bool:
    return not isinstance(row, Finding) and any(todo.is_example(row.name) for todo in todos)


# What changed


def own_changes(acted: list[TakenAction]) -> Sentence:
    """What the tracker did, such as `2 opened (#1, #2), 64 closed`. Empty if it did nothing."""
    sentence: Sentence = []
    for operation, verb in _DONE.items():
        taken = [each for each in acted if each.action is operation]
        if not taken:
            continue
        opening = ", " if sentence else "The tracker's own changes to issues: "
        sentence.append(Phrase(f"{opening}{len(taken):,} {verb}"))
        issues = {web_link(each.url): each.issue for each in taken}
        if len(issues) <= _MOST_ISSUES:
            for position, (url, number) in enumerate(issues.items()):
                sentence += [Phrase(", " if position else " ("), Phrase(f"#{number}", url)]
            sentence.append(Phrase(")"))
    return [*sentence, Phrase(".")] if sentence else []


def _without_repeats(
    listing: Listing, waves: list[DigestWave], todos: list[Todo], changes_url: str
) -> Section:
    """A row has no line if a wave's line or one of today's actions already stands for it."""
    alone = [row for row in listing.rows if not _is_in_a_wave(row, waves)]
    shown = [row for row in alone if not _is_example(row, todos)]
    if findings := [row for row in shown if isinstance(row, Finding)]:
        own_lines = lines.of_findings(findings)
    else:
        own_lines = [listing.line_of(row) for row in shown[:_MOST_LINES]]
    section = _section(listing, own_lines, changes_url)
    return replace(
        section, in_waves=len(listing.rows) - len(alone), in_actions=len(alone) - len(shown)
    )


def _section(listing: Listing, own_lines: list[Line], changes_url: str) -> Section:
    count = len(listing.rows)
    heading = Phrase(f"{listing.title}: {count:,}", _section_url(changes_url, listing.name))
    return Section([heading], [_made_safe(line) for line in own_lines], count=count)


def _is_in_a_wave(row: Row, waves: list[DigestWave]) -> bool:
    return isinstance(row, Transition) and any(wave.has(row) for wave in waves)


def _made_safe(line: Line) -> Line:
    """Clean a line's untrusted text, so that it cannot break the markup of any format."""
    width = _FINDING_WIDTH if isinstance(line.rows[0], Finding) else _DETAIL_WIDTH
    return replace(
        line,
        text=one_line(line.text),
        detail=shorten(one_line(line.detail), width),
        url=web_link(line.url),
        evidence_url=web_link(line.evidence_url),
    )


# Links


def _links(digest: Digest, public_url: str | None, changes_url: str) -> list[Phrase]:
    if not public_url:
        return []
    links = [
        Phrase("Open the dashboard", _page_url(digest, public_url, "")),
        Phrase("All changes", changes_url),
        Phrase("Triage", _page_url(digest, public_url, "triage")),
    ]
    if len(digest.filters.owners) == 1:
        links.append(Phrase("Owner's view", _page_url(digest, public_url, "owner")))
    return links


def _commands(digest: Digest) -> dict[str, str]:
    def command(*arguments: str) -> str:
        return one_line(shlex.join(["flaky-tracker", *arguments, *digest.filters.flags()]))

    period = ["--from", iso(digest.start), "--to", iso(digest.end)]
    commands = {"Every action": command("triage", "--all")} if digest.today else {}
    return commands | {"Every row": command("digest", "preview", "--all", *period)}


def _section_url(changes_url: str, name: str) -> str:
    return f"{changes_url}&section={name}" if changes_url else ""


def _changes_url(digest: Digest, public_url: str | None, digest_id: int | None) -> str:
    """The URL of all the digest's rows: the stored rows, or else the rows of its date range."""
    if not public_url:
        return ""
    if digest_id is not None:
        return Filter().link(public_url, "changes", digest=str(digest_id))
    # The shared `from` and `to` hold only days, so `start` and `end` give the instants.
    period = {
        "from": f"{digest.start:%Y-%m-%d}",
        "to": f"{digest.end:%Y-%m-%d}",
        "start": iso(digest.start),
        "end": iso(digest.end),
    }
    return _page_url(digest, public_url, "changes", **period)


def _page_url(digest: Digest, public_url: str | None, page: str, **query: str) -> str:
    """The address of a dashboard page under the digest's filter."""
    if not public_url:
        return ""
    return digest.filters.link(public_url, page, **query)
