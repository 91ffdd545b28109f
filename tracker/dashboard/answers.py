"""CI's answer for a test or a job, as sentences on a page."""

from markupsafe import Markup

from tracker.dashboard import markup
from tracker.dashboard.context import PageContext
from tracker.history.state import Status
from tracker.presentation.answers import Sentence, Statement, statements
from tracker.presentation.colours import colour
from tracker.reports.lookup import SkipStatus, answer_search
from tracker.text import one_line

_MOST_STATEMENTS = 5


def show_for_search(context: PageContext) -> None:
    """Say whether CI skips what the search names. Mere words get no answer."""
    if context.filters.search:
        show(context, context.cached(answer_search, context.filters))


def show(context: PageContext, statuses: list[SkipStatus]) -> None:
    """A paragraph for each test or job, those that are off first."""
    told = statements(statuses)
    if not told:
        return
    has_several_repos = len(context.health) > 1
    paragraphs = Markup()
    for statement in told[:_MOST_STATEMENTS]:
        paragraphs += _paragraph(statement, with_repo=has_several_repos)
    if len(told) > _MOST_STATEMENTS:
        more = f"And {len(told) - _MOST_STATEMENTS:,} more. Add a suite to ask about one."
        paragraphs += Markup("<small>{}</small>").format(more)
    markup.show(paragraphs)


def _paragraph(statement: Statement, *, with_repo: bool) -> Markup:
    subject = f"{statement.subject} in {statement.repo}" if with_repo else statement.subject
    edge = colour(Status.DISABLED if statement.is_off else Status.REENABLED)
    text = markup.joined(map(_with_links, statement.sentences), between=". ")
    return Markup('<p class="answer" style="border-color:{}"><b>{}</b>: {}.</p>').format(
        edge, one_line(subject), text
    )


def _with_links(sentence: Sentence) -> Markup:
    links = map(markup.issue_link, sentence.issues, sentence.urls)
    return markup.joined([sentence.words, markup.joined(links, between=", ")], between=" ")
