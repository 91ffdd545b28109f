"""The Audit page: the problems in open issues, each with its fix."""

import streamlit as st

from tracker.dashboard import markup, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import page_address
from tracker.parsing import Problem, parse
from tracker.parsing.model import effects
from tracker.presentation import wording
from tracker.reports.findings.audit import CODES, Finding, count_by_code, disabling_nothing
from tracker.text import plural, printable

_FINDINGS_PER_PAGE = 10
_MOST_PROBLEMS = 10
_LONGEST_BODY = 65_536  # GitHub's own limit
_NO_EFFECT = "disables_nothing"  # a list beside those of the codes
_LABELS = {**CODES, _NO_EFFECT: "Issues that disable nothing"}


def show(context: PageContext) -> None:
    findings = context.findings()
    issues = {(finding.repo, finding.issue) for finding in findings}
    count = f"{plural(len(findings), 'problem')} in {plural(len(issues), 'open issue')}"
    markup.heading(
        count if findings else "No problems found",
        f"{wording.as_of(context.now)}. The audit checks each issue that disables a test or a job.",
    )
    with st.expander("Check a title and body before filing", icon=":material/spellcheck:"):
        _show_checker(context)

    no_effect = disabling_nothing(findings)
    _count_no_effect(context, len(no_effect))
    if not findings:
        return

    counts = count_by_code(findings)
    if no_effect:
        counts[_NO_EFFECT] = len(no_effect)
    code = widgets.choose_list("finding", labels=_LABELS, counts=counts)
    chosen = no_effect if code == _NO_EFFECT else [each for each in findings if each.code == code]
    for finding in widgets.one_page(chosen, size=_FINDINGS_PER_PAGE, key=code):
        with st.container(gap="xxsmall"):
            show_finding(context, finding)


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


def show_finding(context: PageContext, finding: Finding) -> None:
    issue = markup.issue_link(finding.issue, finding.url, finding.title)
    headline = markup.joined([issue, context.repo_label(finding.repo), ", ".join(finding.owners)])
    _show_problem(headline, finding)


def _show_problem(headline: str, problem: Finding | Problem) -> None:
    """Only a corrected title or line has a Copy button. Any other fix is advice."""
    if problem.can_paste:
        markup.entry(headline, [problem.message], last_line="Fix: replace it with this text.")
        widgets.copyable(problem.fix)
    else:
        markup.entry(headline, [problem.message], last_line=wording.how_to_fix(problem.fix))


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
        _show_problem(CODES[problem.code], problem)
    if parsed.targets and not parsed.problems:
        st.success("No problem found.")
