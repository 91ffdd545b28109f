"""The Digests page: the schedule, the digests that were sent, and a preview."""

import json

import streamlit as st

from tracker.dashboard import markup, sidebar, widgets
from tracker.dashboard.context import PageContext
from tracker.digest.channels import destinations
from tracker.digest.compose import Composer
from tracker.digest.render import Message, render, standalone
from tracker.filters import Filter
from tracker.reports.choices import unmatched
from tracker.reports.service.archive import archive, archived, delivery_states, troubled
from tracker.reports.service.health import notices
from tracker.subscription import Subscription
from tracker.times import WEEK, wall_clock

_MOST_DELIVERIES = 30
_DIGEST_PIXELS = 760
_NOT_IN_A_DIGEST = {"search", "everywhere", "label", "status", "verdict", "triaged"}
_PICKER_KEY = "archive_picker"
_CHOICE_KEY = "archive_choice"  # set only by the viewer, and kept while the picker is hidden


def show(context: PageContext) -> None:
    _show_subscriptions(context)
    # One container for any number of warnings, so that the tabs keep their place below them.
    with st.container():
        _show_unmatched_names(context)
        _show_failing_destinations(context)

    views = {
        "Archive": _show_archive,
        "Deliveries": _show_deliveries,
        "Preview and subscribe": _show_preview,
    }
    tabs = st.tabs(list(views), key="view", on_change="rerun", bind="query-params")
    for tab, show_view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                show_view(context)


def _show_subscriptions(context: PageContext) -> None:
    markup.section("Subscriptions", "They are set in tracker.toml.")
    rows = [_subscription_row(digest) for digest in context.site.settings.digests]
    markup.records(rows, header=["Name", "When", "Next", "About", "Channels"])


def _subscription_row(digest: Subscription) -> list[str]:
    next_time = digest.local(digest.next_slot(wall_clock()))
    subjects = [*digest.repos, *digest.platforms, *digest.suites, *digest.owners]
    subjects += [f"assignee {name}" for name in digest.assignees]
    channels = dict(destinations(digest))  # each once, however many destinations it has
    return [
        digest.name,
        f"every {digest.every}",
        f"{next_time:%a %Y-%m-%d %H:%M} {digest.timezone}",
        ", ".join(subjects) or "everything",
        ", ".join(channels) or "this page only",
    ]


def _show_unmatched_names(context: PageContext) -> None:
    settings = context.site.settings
    rows = []
    for digest in settings.digests:
        for warning in context.cached(unmatched, digest.filters, tuple(settings.repos)):
            rows.append([digest.name, warning])
    if rows:
        st.warning(
            "These subscriptions name something that matches nothing. Check `tracker.toml`.",
            icon=":material/warning:",
        )
        markup.table(rows)


def _show_failing_destinations(context: PageContext) -> None:
    failing = troubled(delivery_states(context.reader))
    if failing:
        st.error(
            "The last digest has not reached these destinations. "
            "Fix the cause, and run `flaky-tracker digest retry`.",
            icon=":material/error:",
        )
        markup.table([row.name, row.destination, row.state, row.error] for row in failing)


def _show_archive(context: PageContext) -> None:
    labels_by_id = {}
    for entry in archive(context.reader):
        # The picker tells its options apart by their labels, so each has its id.
        labels_by_id[entry.id] = f"{entry.made_at:%Y-%m-%d} · no. {entry.id} · {entry.subject}"
    if not labels_by_id:
        widgets.empty("No digest has been made yet. The first comes at the next time above.")
        return

    chosen_id = _pick_digest(labels_by_id)
    digest = archived(context.reader, chosen_id)
    st.iframe(standalone(digest.html, digest.chart), height=_DIGEST_PIXELS)


def _pick_digest(labels_by_id: dict[int, str]) -> int:
    """Draw the picker. It follows the newest digest until the viewer chooses one."""
    digest_ids = list(labels_by_id)
    choice = st.session_state.get(_CHOICE_KEY)
    st.session_state[_PICKER_KEY] = choice if choice in digest_ids else digest_ids[0]
    return st.selectbox(
        "Digest",
        digest_ids,
        format_func=lambda digest_id: labels_by_id[digest_id],
        key=_PICKER_KEY,
        on_change=_remember_choice,
    )


def _remember_choice() -> None:
    st.session_state[_CHOICE_KEY] = st.session_state[_PICKER_KEY]


def _show_deliveries(context: PageContext) -> None:
    deliveries = delivery_states(context.reader, _MOST_DELIVERIES)
    if not deliveries:
        widgets.empty("Nothing has been sent to a channel yet.")
        return

    header = ["Made (UTC)", "Digest", "Channel", "To", "State", "Tries", "Next try", "Error"]
    rows = []
    for delivery in deliveries:
        row = [
            delivery.made_at,
            delivery.name,
            delivery.channel,
            delivery.destination,
            delivery.state,
            delivery.attempts,
            delivery.due_at,
            delivery.error,
        ]
        rows.append(row)
    markup.records(rows, header=header)


def _show_preview(context: PageContext) -> None:
    """Show the digest that the viewer's filter would get, and how to subscribe to it."""
    parameters = context.filters.parameters()
    filters = Filter.read({key: parameters[key] for key in parameters.keys() - _NOT_IN_A_DIGEST})

    st.caption("To get this digest, add these lines to `tracker.toml` and restart.")
    widgets.copyable(_subscription_toml(filters))
    sidebar.say_ignored(context.filters, _NOT_IN_A_DIGEST, why="A subscription has no such filter.")

    # A digest repeats the notices, which can change while the data does not.
    key = ("digest preview", filters, tuple(notices(context.health)))
    message = context.reader.remember(key, lambda: _preview(context.under(filters)))
    st.iframe(standalone(message.html, message.chart), height=_DIGEST_PIXELS)


def _preview(context: PageContext) -> Message:
    """The digest of the filter's period, or else of the last week."""
    settings = context.site.settings
    composer = Composer(context.reader, settings, context.filters, wall_clock())
    since = context.filters.since or composer.now - WEEK
    digest = composer.between("preview", since)
    return render(digest, settings.public_url)


def _subscription_toml(filters: Filter) -> str:
    """The lines of tracker.toml for a weekly digest with this filter."""
    values = {
        "name": "my-digest",
        "every": "week",
        "day": "mon",
        "at": "09:00",
        "timezone": st.context.timezone or "UTC",
        "repos": filters.repos,
        "platforms": filters.platforms,
        "named_only": filters.named_only,
        "only": filters.only,
        "suites": filters.suites,
        "owners": filters.owners,
        "assignees": filters.assignees,
        "email": ["you@example.org"],
    }
    lines = ["[[digests]]"]
    for key, value in values.items():
        if value:
            # TOML writes strings, lists and booleans as JSON does.
            lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}")
    return "\n".join(lines)
