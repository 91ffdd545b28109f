"""Computes a digest's facts from the timeline and from what earlier digests reported."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from datetime import datetime

from tracker.digest.candidates import candidate_news, last_flakes
from tracker.digest.end_state import end_states
from tracker.digest.facts import ChangeSummary, Counted, CountedRow, Digest, DigestWave, Totals
from tracker.digest.ledger import RULES_VERSION, Ledger, Scope, finding_key
from tracker.digest.verdicts import carried_over, verdict_news
from tracker.filters import Filter
from tracker.history.state import WITH_VERDICT, Change, Status
from tracker.history.timeline import platform_changes
from tracker.parsing import Kind
from tracker.reports.evidence.acted import taken_actions
from tracker.reports.evidence.candidates import candidates
from tracker.reports.evidence.results import has_results, verdicts_by_id
from tracker.reports.findings.audit import Finding, Limits, audit
from tracker.reports.query import Query, What, select
from tracker.reports.reader import Reader
from tracker.reports.rows import (
    Standing,
    TargetRow,
    Transition,
    standings,
    target_rows,
    transitions,
)
from tracker.reports.service.health import SOURCE_NOTICE, health, notices
from tracker.reports.today import today
from tracker.reports.trend import daily_counts
from tracker.reports.waves import find_wave, find_waves
from tracker.settings import Settings
from tracker.times import WEEK

_CHARTED_PERIOD = 13 * WEEK
_OLDEST_SHOWN = 5
_REPORTED_LATE = "reported late"


@dataclass(frozen=True, slots=True, kw_only=True)
class _CurrentState:
    """The filter's tests, jobs and findings at one instant. Tests and jobs are oldest first."""

    at: datetime
    everything: list[Standing]  # the three lists below, and the unstable tests
    disabled_tests: list[Standing]
    skipped_tests: list[Standing]
    jobs: list[Standing]
    findings: list[Finding]

    def to_ledger(self, scope: Scope) -> Ledger:
        return Ledger(
            scope=scope.to_text(),
            horizon=self.at,
            cutoff=self.at,
            off={history.id: state.platforms for history, state in self.disabled_tests + self.jobs},
            jobs={history.id for history, _ in self.jobs},
            skipped={history.id for history, _ in self.skipped_tests},
            findings={finding_key(finding) for finding in self.findings},
            rules_version=RULES_VERSION,
        )


class Composer:
    """Makes the digests of one filter. Each ends at `now`: the end of the filter or the data."""

    def __init__(
        self, reader: Reader, settings: Settings, filters: Filter, clock: datetime
    ) -> None:
        """`clock` is this machine's time. It is used only to tell whether the data is stale."""
        self._reader = reader
        self._limits = Limits.of(settings)
        self._filters = replace(filters, statuses=(), since=None)
        self._scope = Scope.of(reader, self._filters)
        self._notices = notices(health(reader, settings, clock), filters.repos)
        self.now = reader.now(filters)

    def ledger_at(self, at: datetime) -> Ledger:
        """A ledger that treats everything up to that instant as already reported."""
        filters = replace(self._filters, until=at, verdicts=())
        present = self._current_state(filters)
        ledger = present.to_ledger(self._scope)
        ledger.verdicts = verdict_news(self._reader, filters, present.everything, ledger).known
        ledger.candidates = last_flakes(candidates(self._reader, filters))
        return ledger

    def between(self, name: str, since: datetime) -> Digest:
        """A digest of the time after `since`, regardless of what other digests reported."""
        digest, _ledger = self.after(name, self.ledger_at(min(since, self.now)))
        return digest

    def after(self, name: str, last: Ledger) -> tuple[Digest, Ledger]:
        """A digest of everything that the ledger has not reported, and the next ledger."""
        scope = self._scope
        if last.scope != scope.to_text() or last.rules_version != RULES_VERSION:
            # The ledger's ids and findings may mean something else now, so rebuild it.
            rebuilt = self.ledger_at(min(last.cutoff, self.now))
            rebuilt.verdicts = carried_over(last, at_cutoff=rebuilt.verdicts)
            rebuilt.candidates |= last.candidates
            last = rebuilt
            if any(repo.scan_started_at for repo in self._reader.repos(self._filters)):
                # The scan may still find old issues that only the new rules match.
                scope = scope.provisional()

        present = self._current_state(self._filters)
        current = present.to_ledger(scope)
        # Not cut off at `now`: results may be newer than the last poll.
        verdicts = verdict_news(self._reader, self._filters, present.everything, last)
        current.verdicts = verdicts.known
        flaky = candidate_news(self._reader, self._filters, last)
        current.candidates = flaky.known

        happened = self._transitions(Query(self._filters, What.CHANGES, start=last.horizon))
        remembered = [each for each in happened if each.step or _is_about_stability(each)]
        unreported = last.unreported(remembered)
        news = [each for each in unreported if each.step]
        corrections, never_disabled = self._corrections(last, current, news)
        news += corrections

        summaries = {}
        for kind in (Kind.TEST, Kind.JOB):
            start, end = last.counted(kind) - never_disabled, current.counted(kind)
            summaries[kind] = _summarise(kind, Totals(len(start), len(end)), news)
        tests = summaries[Kind.TEST]
        in_source = Totals(self._skipped_at_cutoff(last), len(current.skipped))

        in_period = [each for each in happened if each.at > last.cutoff]
        added = [each for each in in_period if each.change is Change.SKIP_ADDED]
        known_skips = last.skipped | {each.target for each in added + tests.skipped_in_source}
        found = [each for each in present.skipped_tests if each[0].id not in known_skips]
        removed = self._skips_removed(in_period, gone=known_skips - current.skipped)
        oldest = present.disabled_tests[:_OLDEST_SHOWN]

        digest = Digest(
            name=name,
            repos=self._scope.repos,
            filter=self._filters.at(None).parameters(),
            start=last.cutoff,
            end=self.now,
            today=today(self._reader, self._filters),
            public_today=today(self._reader, self._filters, public=True),
            totals=tests.totals,
            not_running=tests.totals + in_source,
            in_source=in_source,
            source_read=self._reader.knows_skips(self._filters),
            new=tests.new,
            again=tests.again,
            reenabled=tests.reenabled,
            skipped_in_source=tests.skipped_in_source,
            jobs=summaries[Kind.JOB],
            platform_changes=self._platform_changes(last, current, news),
            stability_changes=[each for each in unreported if not each.step],
            skips_added=[replace(each, change=Change.SKIPPED_IN_SOURCE) for each in added],
            skips_found=self._rows(reversed(found)),
            skips_removed=[replace(each, change=Change.REENABLED) for each in removed],
            became_ready=verdicts.became_ready,
            began_failing=verdicts.began_failing,
            became_broken=verdicts.became_broken,
            candidates=flaky.new,
            relapses=flaky.relapses,
            has_results=has_results(self._reader, self._filters),
            findings=[each for each in present.findings if finding_key(each) not in last.findings],
            oldest=self._rows(each for each in oldest if each[1].since <= last.cutoff),
            acted=taken_actions(self._reader, replace(self._filters, since=last.cutoff)),
            waves=self._waves(last.cutoff),
            at_end={},
            counted=Counted(
                by_issue=_counted_rows(present.disabled_tests),
                in_source=_counted_rows(present.skipped_tests),
                jobs=_counted_rows(present.jobs),
            ),
            # A digest opens with its notices, and this one is not important enough for that.
            notices=[notice.text for notice in self._notices if SOURCE_NOTICE not in notice.text],
            trusted=all(notice.level == "info" for notice in self._notices),
            needs_results=not has_results(self._reader, self._filters.at(None)),
            filters=self._filters.at(None),
            trend=daily_counts(
                self._reader, replace(self._filters.tests, since=self.now - _CHARTED_PERIOD)
            ),
        )
        digest = replace(digest, at_end=end_states(digest, last, current))
        return digest, last.followed_by(current, remembered)

    def _current_state(self, filters: Filter) -> _CurrentState:
        everything = standings(self._reader, replace(filters, statuses=WITH_VERDICT))
        if wanted := self._filters.verdicts:
            # The verdict at the end chooses the same tests and jobs for the whole period.
            verdicts = verdicts_by_id(self._reader, self._filters)
            everything = [each for each in everything if verdicts.get(each[0].id) in wanted]
        everything.sort(key=_age_and_name)
        disabled, skipped, jobs = [], [], []
        for history, state in everything:
            if history.kind is Kind.JOB:
                jobs.append((history, state))
            elif state.status is Status.SKIPPED_IN_SOURCE:
                skipped.append((history, state))
            elif state.status is not Status.UNSTABLE:
                disabled.append((history, state))
        return _CurrentState(
            at=self._reader.now(filters),
            everything=everything,
            disabled_tests=disabled,
            skipped_tests=skipped,
            jobs=jobs,
            findings=audit(self._reader, filters, self._limits),
        )

    def _transitions(self, query: Query) -> list[Transition]:
        """Oldest first."""
        return sorted(transitions(self._reader, query), key=lambda transition: transition.at)

    def _past_of(self, targets: Iterable[int]) -> list[Transition]:
        """All transitions of these targets on the filter's platforms, ignoring its other fields."""
        ids = frozenset(targets)
        filters = self._filters
        on_platforms = replace(
            filters.unfiltered, platforms=filters.platforms, named_only=filters.named_only
        )
        past = self._transitions(Query(on_platforms, What.CHANGES, among=ids))
        # A fuller history can show that a test was only ever disabled on other platforms.
        elsewhere = ids - {each.target for each in past if each.step}
        return past + self._transitions(Query(filters.unfiltered, What.CHANGES, among=elsewhere))

    def _corrections(
        self, last: Ledger, current: Ledger, news: list[Transition]
    ) -> tuple[list[Transition], set[int]]:
        """The extra rows that make the totals add up, and the targets that no row can explain.

        They are needed when the past itself changes: a close is undone, an issue gets another
        owner, or a fuller history shows that a test was never disabled.
        """
        gaps = Counter(current.off.keys())
        gaps.subtract(last.off.keys())
        for transition in news:
            gaps[transition.target] -= transition.step
        unexplained = {target for target, gap in gaps.items() if gap}

        latest = {each.target: each for each in self._past_of(unexplained) if each.step}
        corrections = []
        for target in sorted(latest):
            corrections += [_correction(latest[target], gaps[target], last)] * abs(gaps[target])
        return corrections, unexplained - latest.keys()

    def _skips_removed(self, in_period: list[Transition], gone: set[int]) -> list[Transition]:
        """The removed skips. `gone` are the tests reported as skipped that no longer are."""
        removed = [each for each in in_period if _is_skip_removal(each)]
        # The commit that removed a skip can be older than the last digest.
        latest = {each.target: each for each in self._past_of(gone)}
        for transition in latest.values():
            if _is_skip_removal(transition) and transition not in removed:
                removed.append(replace(transition, note=_REPORTED_LATE))
        return sorted(removed, key=lambda transition: transition.at)

    def _skipped_at_cutoff(self, last: Ledger) -> int:
        """How many tests were skipped in source at the last cutoff, according to today's data.

        This way, an old skip that was only just found does not show as a rise.
        """
        skipped = select(self._reader, Query(self._filters, What.IN_SOURCE, end=last.cutoff))
        # A test whose close was found late is already counted as disabled by an issue.
        return len(set(skipped.targets.tolist()) - last.off.keys())

    def _platform_changes(
        self, last: Ledger, current: Ledger, news: list[Transition]
    ) -> list[Transition]:
        """The tests that stayed disabled throughout, but whose platforms changed."""
        stayed = last.counted(Kind.TEST) & current.counted(Kind.TEST)
        stayed -= {transition.target for transition in news}
        moved = {target for target in stayed if last.off[target] != current.off[target]}

        rows = []
        for target, latest in {each.target: each for each in self._past_of(moved)}.items():
            before, after = last.off[target], current.off[target]
            convention = self._reader.repo_named(latest.repo).convention
            # A test that both gained and lost platforms counts as widened.
            if changes := platform_changes(before, after, convention):
                row = replace(latest, change=changes[0], before=before, after=after)
                rows.append(replace(row, was=before, platforms=after))
        return sorted(rows, key=lambda transition: transition.at)

    def _waves(self, since: datetime) -> list[DigestWave]:
        """The waves that would flood the period, each in the words of its own page."""
        waves = []
        for kind in [self._filters.kind] if self._filters.kind else [Kind.TEST, Kind.JOB]:
            filters = replace(self._filters, kind=kind)
            parts = find_waves(self._reader, replace(filters, since=since))
            for part in sorted(parts, key=lambda part: -part.count):
                wave = find_wave(self._reader, filters, part.key) or part
                values = {field.name: getattr(wave, field.name) for field in fields(DigestWave)}
                waves.append(DigestWave(**values))
        return waves

    def _rows(self, chosen: Iterable[Standing]) -> list[TargetRow]:
        return target_rows(self._reader, self._filters.at(self.now), list(chosen))


def _is_skip_removal(transition: Transition) -> bool:
    return not transition.step and transition.change in (Change.REENABLED, Change.SKIP_REMOVED)


def _is_about_stability(transition: Transition) -> bool:
    return transition.change in (Change.UNSTABLE, Change.NO_LONGER_UNSTABLE, Change.DISABLED)


def _correction(latest: Transition, gap: int, last: Ledger) -> Transition:
    """The row that replaces a missing start (if `gap` is positive) or a missing end."""
    if gap < 0 and latest.step < 0:
        return replace(latest, note=_REPORTED_LATE)
    if gap < 0:
        return replace(latest, change=Change.LEFT_FILTER, step=-1)
    if last.reported_end_after(latest.target, latest.at):
        note = "reopened within the hour"
        return replace(latest, change=Change.AGAIN, step=1, reenabled_at=None, note=note)
    return replace(latest, change=Change.ENTERED_FILTER, step=1)


def _summarise(kind: Kind, totals: Totals, news: list[Transition]) -> ChangeSummary:
    """Sort the changes of tests, or of jobs, into the four lists that explain the totals."""
    summary = ChangeSummary(totals, new=[], again=[], reenabled=[], skipped_in_source=[])
    for row in news:
        if row.kind is not kind:
            continue
        match row.change:
            case Change.NEW:
                summary.new.append(row)
            case Change.AGAIN:
                summary.again.append(row)
            case Change.SKIPPED_IN_SOURCE:
                summary.skipped_in_source.append(row)
            case Change.ENTERED_FILTER:
                is_first = row.episode == 1
                change = Change.NEW if is_first else Change.AGAIN
                entered = replace(row, change=change, note="not in the last digest's count")
                (summary.new if is_first else summary.again).append(entered)
            case Change.LEFT_FILTER:
                note = "still disabled, but no longer matches this digest"
                left = replace(row, change=Change.REENABLED, outcome=None, note=note)
                summary.reenabled.append(left)
            case _:
                summary.reenabled.append(replace(row, change=Change.REENABLED))
    return summary


def _counted_rows(counted: list[Standing]) -> list[CountedRow]:
    rows = []
    for history, state in counted:
        issue = history.issues[state.issues[-1]]
        row = CountedRow(
            repo=history.repo,
            kind=history.kind,
            name=issue.name,
            suite=history.suite,
            platforms=state.platforms,
            status=state.status,
            since=state.since,
            issue=issue.number,
            url=issue.url,
        )
        rows.append(row)
    return rows


def _age_and_name(standing: Standing) -> tuple[object, ...]:
    history, state = standing
    name = history.issues[state.issues[-1]].name
    return state.since, name, history.repo, history.suite, history.identity.key
