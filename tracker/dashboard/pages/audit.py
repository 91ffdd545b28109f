"""The Audit page: open issues that need a person."""

import streamlit as st

from tracker.dashboard import markup, sidebar, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import page_address
from tracker.parsing import parse
from tracker.parsing.model import effects
from tracker.reports.findings.audit import CODES, Finding, count_by_code, disabling_nothing
from tracker.text import plural, printable
from tracker.times import readable

_FINDINGS_PER_PAGE = 10
_MOST_PROBLEMS = 10
_LONGEST_BODY = 65_536  # GitHub's own limit
_NO_EFFECT = "disables_nothing"  # a list beside those of the codes
_LABELS = {**CODES, _NO_EFFECT: "Issues that disable nothing"}


def show(context: PageContext) -> None:
    with st.expander("Check a title and body before filing", icon=":material/spellcheck:"):
        _show_checker(context)

    widgets.warn_if_past(context, "audit", "findings")
    sidebar.say_ignored(context.filters, ["from"], why="An open issue counts however old it is.")
    findings = context.findings()
    issues = {(finding.repo, finding.issue) for finding in findings}
    markup.section(
        "Findings",
        f"{plural(len(findings), 'finding')} on {plural(len(issues), 'open issue')}, "
        f"as of {readable(context.now)}. The most pressing kind is first.",
    )
    no_effect = disabling_nothing(findings)
    _count_no_effect(context, len(no_effect))
    if not findings:
        st.success("No open issue that matches the filters needs a person.")
        return

    counts = count_by_code(findings)
    if no_effect:
        counts[_NO_EFFECT] = len(no_effect)
    code = widgets.choose_list("finding", labels=_LABELS, counts=counts)
    if code == _NO_EFFECT:
        _show_findings(no_effect, code)
    else:
        _show_findings([finding for finding in findings if finding.code == code], code)


def _count_no_effect(context: PageContext, matching: int) -> None:
    """Count the issues that disable nothing. They name no test, so a filter can miss them."""
    whole_repo = context.under(context.filters.unfiltered)
    in_all = len(disabling_nothing(whole_repo.findings()))
    if not in_all:
        return
    address = page_address("audit", whole_repo.filters, {"finding": _NO_EFFECT})
    verb = "disables" if in_all == 1 else "disable"
    line = markup.inner_link(f"{plural(in_all, 'open issue')} {verb} nothing", address) + "."
    if matching < in_all:
        line += (
            f" The filters keep {matching:,}. An issue that names no test or job can match "
            "only by its title and labels."
        )
    markup.show(line)


def _show_findings(findings: list[Finding], code: str) -> None:
    """Show one page of the findings of one kind, each with its fix."""
    for finding in widgets.one_page(findings, size=_FINDINGS_PER_PAGE, key=code):
        headline = markup.issue_link(finding.issue, finding.url, finding.title)
        with st.container(gap="xxsmall"):
            _show_problem(headline, message=finding.message, fix=finding.fix)


def _show_problem(headline: str, *, message: str, fix: str) -> None:
    markup.items([markup.Item(headline, small_print=message)])
    if fix:  # where there is no exact fix, the message gives advice
        widgets.copyable(fix)


@st.fragment
def _show_checker(context: PageContext) -> None:
    """A form that says what CI would make of an issue."""
    rules_by_repo = {repo.name: repo.rules for repo in context.reader.repos(context.filters)}
    repo_names = list(rules_by_repo)

    with st.form("checker", border=False):
        repo_name = repo_names[0]
        if len(repo_names) > 1:
            repo_name = st.selectbox("Under the rules of", repo_names)
        title = st.text_input("Title", placeholder="DISABLED test_name (__main__.TestSuite)")
        body = st.text_area("Body", placeholder="Platforms: rocm", max_chars=_LONGEST_BODY)
        was_submitted = st.form_submit_button("Check")
    if not title.strip():
        if was_submitted or body:
            st.warning("Give a title too. It decides whether CI reads the body at all.")
        return

    parsed = parse(title.strip(), body, rules_by_repo[repo_name])
    st.text(printable("\n".join(effects(parsed))))
    for problem in parsed.problems[:_MOST_PROBLEMS]:
        _show_problem(CODES[problem.code], message=problem.message, fix=problem.fix)
    if parsed.targets and not parsed.problems:
        st.success("No problem found.")
