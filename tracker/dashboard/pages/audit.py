"""Which issues are broken?"""

import streamlit as st

from tracker.dashboard import markup, widgets
from tracker.dashboard.context import PageContext
from tracker.parsing import parse
from tracker.parsing.effect import effects
from tracker.reports.findings.audit import CODES, Finding, count_by_code

_FINDINGS_PER_PAGE = 10
_MOST_PROBLEMS = 10
_LONGEST_BODY = 65_536  # GitHub's own limit


def show(context: PageContext) -> None:
    with st.expander("Check a title and body before filing", icon=":material/spellcheck:"):
        _show_checker(context)

    markup.section("Findings", "Open issues that need a person, the most pressing kind first.")
    findings = context.findings()
    if not findings:
        st.success("No open issue that matches the filters needs a person.")
        return
    code = widgets.choose_list("finding", labels=CODES, counts=count_by_code(findings))
    _show_findings([finding for finding in findings if finding.code == code], code)


def _show_findings(findings: list[Finding], code: str) -> None:
    """Show one page of the findings of one kind, each with its fix."""
    for finding in widgets.one_page(findings, size=_FINDINGS_PER_PAGE, key=code):
        headline = markup.issue_link(finding.issue, finding.url, finding.title)
        with st.container(gap="xxsmall"):
            _show_fault(headline, message=finding.message, fix=finding.fix)


def _show_fault(headline: str, *, message: str, fix: str) -> None:
    markup.items([markup.Item(headline, small_print=message)])
    widgets.copyable(fix)


@st.fragment
def _show_checker(context: PageContext) -> None:
    """A form that says what CI would make of an issue."""
    rules_by_repo = {repo.name: repo.rules for repo in context.reader.repos(context.where)}
    repo_names = list(rules_by_repo)

    with st.form("checker", border=False):
        repo_name = repo_names[0]
        if len(repo_names) > 1:
            repo_name = st.selectbox("Under the rules of", repo_names)
        title = st.text_input("Title", placeholder="DISABLED test_name (__main__.TestSuite)")
        body = st.text_area("Body", placeholder="Platforms: rocm", max_chars=_LONGEST_BODY)
        st.form_submit_button("Check")
    if not title:
        return

    parsed = parse(title.strip(), body, rules_by_repo[repo_name])
    st.text("\n".join(effects(parsed)))
    for problem in parsed.problems[:_MOST_PROBLEMS]:
        _show_fault(CODES[problem.code], message=problem.message, fix=problem.fix)
    if parsed.targets and not parsed.problems:
        st.success("No problem found.")
