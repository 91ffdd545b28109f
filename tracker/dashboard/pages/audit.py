"""Which issues are broken?"""

import math

import streamlit as st

from tracker.dashboard import markup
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
    code = _choose_code(count_by_code(findings))
    _show_findings([finding for finding in findings if finding.code == code], code)


def _choose_code(counts: dict[str, int]) -> str:
    """Offer a button for each kind of finding, and return the chosen one, or else the first."""
    # A widget that is bound to the URL would put its label there, count and all.
    chosen = st.query_params.get("finding", "")
    if chosen not in counts:
        chosen = next(iter(counts))

    with st.container(horizontal=True, gap="xsmall"):
        for code, count in counts.items():
            st.button(
                f"{CODES[code]} **{count:,}**",
                key=f"finding {code}",
                type="primary" if code == chosen else "secondary",
                on_click=st.query_params.update,
                kwargs={"finding": code},
            )
    return chosen


def _show_findings(findings: list[Finding], code: str) -> None:
    """Show one page of the findings of one kind, each with its fix."""
    page_count = math.ceil(len(findings) / _FINDINGS_PER_PAGE)
    page = 1
    if page_count > 1:
        # Another kind or count makes another key, which starts again at the first page.
        page = st.pagination(page_count, key=f"page {code} {page_count}")

    first = (page - 1) * _FINDINGS_PER_PAGE
    for finding in findings[first : first + _FINDINGS_PER_PAGE]:
        headline = markup.issue_link(finding.issue, finding.url, finding.title)
        with st.container(gap="xxsmall"):
            _show_fault(headline, message=finding.message, fix=finding.fix)


def _show_fault(headline: str, *, message: str, fix: str) -> None:
    markup.items([markup.Item(headline, small_print=message)])
    st.code(fix, language=None, wrap_lines=True)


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
