"""The Digests page: the schedule, the digests that were sent, and a preview."""

import json
from dataclasses import fields
from itertools import count
from zoneinfo import available_timezones

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import markup, navigation, sidebar, widgets
from tracker.dashboard.context import PageContext
from tracker.digest.channels import destinations
from tracker.digest.compose import Composer
from tracker.digest.render import Message, render, standalone
from tracker.filters import Filter
from tracker.presentation import wording
from tracker.reports.choices import unmatched
from tracker.reports.service.archive import (
    Schedule,
    archive,
    archived,
    delivery_states,
    undelivered,
)
from tracker.reports.service.health import notices
from tracker.settings import Settings
from tracker.subscription import Subscription
from tracker.times import WEEK, wall_clock

_MOST_DELIVERIES = 30
_NOT_IN_A_DIGEST = {"search", "status", "verdict", "triaged"}
_PICKER_KEY = "archive_picker"
_CHOICE_KEY = "archive_choice"  # set only by the viewer, and kept while the picker is hidden

# They are comments, because the tracker does not start while a channel lacks its variables.
_CHANNEL_LINES = [
    "# Uncomment a channel once its variables are set:",
    '# email = ["you@example.org"]',
    '# slack_webhook_env = "SLACK_WEBHOOK"',
]


def show(context: PageContext) -> None:
    markup.heading("Digests", "Regular summaries by email or chat. They are set in tracker.toml.")
    show_schedules(context)
    # One container for any number of warnings, so that the tabs keep their place below them.
    with st.container():
        _show_unmatched_names(context)
        show_undelivered(context)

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


def show_schedules(context: PageContext) -> None:
    """Show each subscription, and when its next digest is due."""
    markup.items(map(_schedule_item, context.schedules()))


def _schedule_item(schedule: Schedule) -> markup.Item:
    digest = schedule.subscription
    due = f"{digest.local(schedule.due_at):%a %Y-%m-%d %H:%M} {digest.timezone}"
    if schedule.is_missed:
        state = f"Missed. It was due {due}. Check that a worker is running."
    elif schedule.has_started:
        state = f"next on {due}"
    else:
        state = f"next on {due}, but no worker has started it yet"

    channels = ", ".join(dict(destinations(digest)))  # each once, however many destinations it has
    small_print = [
        wording.covered_by(digest.filters),
        f"every {digest.every}",
        f"sent to {channels}" if channels else "shown only on the dashboard",
    ]
    headline = Markup("<b>{}</b>: {}").format(digest.name, state)
    return markup.Item(headline, markup.joined(small_print))


def show_undelivered(context: PageContext) -> None:
    """Show why each undelivered digest has not arrived, and what happens next."""
    now = wall_clock()
    deliveries = undelivered(context.reader, now)
    if not deliveries:
        return
    markup.section(f"Digests not delivered: {len(deliveries):,}", "")
    markup.items(
        markup.Item(
            f"{row.name} of {row.made_at:%Y-%m-%d}, to {row.channel} {row.destination}",
            markup.with_code(f"{row.error} {row.next_step(now)}".strip()),
        )
        for row in widgets.one_page(deliveries, size=_MOST_DELIVERIES, key="undelivered")
    )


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
    every_row = navigation.address("changes", {"digest": [str(chosen_id)]})
    markup.show(markup.inner_link("See every row of this digest", every_row))
    st.iframe(standalone(digest.html, digest.chart))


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

    sidebar.say_ignored(context.filters, _NOT_IN_A_DIGEST, why="A subscription has no such filter.")
    _show_how_to_subscribe(context.site.settings, filters)

    # A digest repeats the notices, which can change while the data does not.
    key = ("digest preview", filters, tuple(notices(context.health)))
    message = context.reader.remember(key, lambda: _preview(context.under(filters)))
    st.iframe(standalone(message.html, message.chart))


def _preview(context: PageContext) -> Message:
    """The digest of the filter's period, or else of the last week."""
    settings = context.site.settings
    composer = Composer(context.reader, settings, context.filters, wall_clock())
    since = context.filters.since or composer.now - WEEK
    digest = composer.between("preview", since)
    return render(digest, settings.public_url)


def _show_how_to_subscribe(settings: Settings, filters: Filter) -> None:
    if unpolled := [repo for repo in filters.repos if repo not in settings.repos]:
        widgets.empty("A digest can cover only the repositories in the `repos` setting.")
        markup.show(markup.joined(["Not among them:", *unpolled], between=" "))
        return

    steps = [
        "For email, set the variables `TRACKER_SMTP_URL` and `TRACKER_SMTP_FROM`. "
        "For Slack, put the webhook's URL in a variable such as `SLACK_WEBHOOK`.",
        "Add the lines below at the end of `tracker.toml`, and restart.",
    ]
    if not settings.public_url:
        link_step = "For links to the dashboard, set `public_url` at the top of `tracker.toml`."
        steps.insert(1, link_step)
    st.markdown("\n".join(f"{number}. {step}" for number, step in enumerate(steps, start=1)))
    widgets.copyable(_subscription_toml(settings, filters))


def _subscription_toml(settings: Settings, filters: Filter) -> str:
    """The lines that add a weekly digest with this filter to tracker.toml."""
    lines = []
    if "digests" not in settings.model_fields_set:
        # The first [[digests]] table replaces the default, so the default has to be written out.
        for default in settings.digests:
            lines += ["[[digests]]  # the digest that you have now", f'name = "{default.name}"', ""]

    taken = {digest.name for digest in settings.digests}
    names = (f"my-digest-{number}" for number in count(1))
    timezone = st.context.timezone
    values: dict[str, object] = {
        "name": next(name for name in names if name not in taken),
        "day": "mon",
        "at": "09:00",
        "timezone": timezone if timezone in available_timezones() else "UTC",
    }
    for field in fields(filters):
        if field.name in Subscription.model_fields:
            values[field.name] = getattr(filters, field.name)

    lines.append("[[digests]]")
    for key, value in values.items():
        if value:
            # TOML writes strings, lists and booleans as JSON does.
            lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}")
    return "\n".join(lines + _CHANNEL_LINES)
