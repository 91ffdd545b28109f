"""What was sent, and what would I get?"""

import json
from dataclasses import replace

import streamlit as st

from tracker.dashboard import markup, widgets
from tracker.dashboard.context import PageContext
from tracker.digest.channels import destinations
from tracker.digest.compose import Composer
from tracker.digest.render import Message, render, standalone
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.service.archive import archive, archived, delivery_states, troubled
from tracker.reports.service.health import Notice, notices
from tracker.settings import Settings
from tracker.times import WEEK, wall_clock

_DELIVERIES_SHOWN = 30


def show(context: PageContext) -> None:
    _schedule(context)
    views = {"Archive": _archive, "Deliveries": _deliveries, "Preview and subscribe": _preview}
    tabs = st.tabs(list(views), key="view", on_change="rerun", bind="query-params")
    for tab, view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                view(context)


def _schedule(context: PageContext) -> None:
    markup.section("Subscriptions", "They are set in tracker.toml.")
    rows = [
        [
            digest.name,
            f"every {digest.every}",
            f"{digest.local(digest.next_slot(wall_clock())):%a %Y-%m-%d %H:%M} {digest.timezone}",
            ", ".join([*digest.repos, *digest.platforms, *digest.suites, *digest.owners])
            or "everything",
            ", ".join(dict(destinations(digest))) or "this page only",
        ]
        for digest in context.site.settings.digests
    ]
    markup.table(["Name", "When", "Next", "About", "Channels"], rows)
    if failing := troubled(delivery_states(context.reader)):
        st.error("The last digest has not reached these destinations.", icon=":material/error:")
        markup.table([], ([row.name, row.destination, row.state, row.error] for row in failing))


def _archive(context: PageContext) -> None:
    made = {
        entry.id: f"{entry.made_at:%Y-%m-%d} · {entry.subject}" for entry in archive(context.reader)
    }
    if not made:
        widgets.empty("No digest has been made yet. The first comes at the next time above.")
        return
    digest = archived(
        context.reader, st.selectbox("Digest", list(made), format_func=made.__getitem__)
    )
    st.iframe(standalone(digest.html, digest.chart), height=760)


def _deliveries(context: PageContext) -> None:
    rows = [
        [
            row.made_at,
            row.name,
            row.channel,
            row.destination,
            row.state,
            row.attempts,
            row.due_at,
            row.error,
        ]
        for row in delivery_states(context.reader, _DELIVERIES_SHOWN)
    ]
    if rows:
        markup.table(
            ["Made (UTC)", "Digest", "Channel", "To", "State", "Tries", "Next try", "Error"], rows
        )
    else:
        widgets.empty("Nothing has been sent to a channel yet.")


def _preview(context: PageContext) -> None:
    where = context.where
    st.caption("To get this digest, add these lines to `tracker.toml` and restart.")
    st.code(_subscription(where), language="toml")
    if where.labels or where.search or where.statuses or where.triaged is not None:
        st.caption(
            "A digest cannot filter by search, label, status or triage, so those are left out."
        )
    where = replace(where, labels=(), search="", statuses=(), triaged=None)
    message = context.cached(_message, where, context.site.settings, notices(context.health))
    st.iframe(standalone(message.html, message.chart), height=760)


def _message(reader: Reader, where: Filter, settings: Settings, _notices: list[Notice]) -> Message:
    """The notices are an argument so that the cache tells a stale digest from a fresh one."""
    composer = Composer(reader, settings, where, wall_clock())
    return render(
        composer.between("preview", where.since or composer.now - WEEK), settings.public_url
    )


def _subscription(where: Filter) -> str:
    values = {
        "name": "my-digest",
        "every": "week",
        "day": "mon",
        "at": "09:00",
        "timezone": st.context.timezone or "UTC",
        "repos": where.repos,
        "platforms": where.platforms,
        "named_only": where.named_only,
        "suites": where.suites,
        "owners": where.owners,
        "email": ["you@example.org"],
    }
    lines = (f"{key} = {json.dumps(x, ensure_ascii=False)}" for key, x in values.items() if x)
    return "\n".join(["[[digests]]", *lines])
