"""Which issues are broken?"""

import streamlit as st

from tracker.dashboard import markup
from tracker.dashboard.context import PageContext
from tracker.parsing import parse
from tracker.parsing.effect import effects
from tracker.reports.findings.audit import CODES, Finding, count_by_code

_PER_PAGE = 10


def show(context: PageContext) -> None:
    with st.expander("Check a title and body before filing", icon=":material/spellcheck:"):
        _checker(context)
    markup.section("Findings", "Open issues that need a person, the most pressing kind first.")
    findings = context.findings()
    if not findings:
        st.success("No open issue that matches the filters needs a person.")
        return
    counts = count_by_code(findings)
    code = _choose_kind(counts)
    _list([finding for finding in findings if finding.code == code], code)


def _choose_kind(counts: dict[str, int]) -> str:
    """Not a bound widget, which would put the label, count and all, in the URL."""
    asked = st.query_params.get("finding", "")
    code = asked if asked in counts else next(iter(counts))
    with st.container(horizontal=True, gap="xsmall"):
        for kind, count in counts.items():
            st.button(
                f"{CODES[kind]} **{count:,}**",
                key=f"finding {kind}",
                type="primary" if kind == code else "secondary",
                on_click=st.query_params.update,
                kwargs={"finding": kind},
            )
    return code


def _list(findings: list[Finding], code: str) -> None:
    pages = [findings[i : i + _PER_PAGE] for i in range(0, len(findings), _PER_PAGE)]
    page = st.pagination(len(pages), key=f"page {code} {len(pages)}") if pages[1:] else 1
    for finding in pages[page - 1]:
        with st.container(gap="xxsmall"):
            title = markup.link(f"#{finding.issue}", finding.url) + f" {finding.title}"
            markup.items([(title, finding.message)])
            st.code(finding.fix, language=None, wrap_lines=True)


@st.fragment
def _checker(context: PageContext) -> None:
    rules = {repo.name: repo.rules for repo in context.reader.repos(context.where)}
    with st.form("checker", border=False):
        repo = st.selectbox("Under the rules of", list(rules)) if len(rules) > 1 else min(rules)
        title = st.text_input("Title", placeholder="DISABLED test_name (__main__.TestSuite)")
        body = st.text_area("Body", placeholder="Platforms: rocm", max_chars=65_536)
        st.form_submit_button("Check")
    if not title:
        return
    parsed = parse(title.strip(), body, rules[repo])
    st.text("\n".join(effects(parsed)))
    for problem in parsed.problems[:_PER_PAGE]:
        markup.items([(CODES[problem.code], problem.message)])
        st.code(problem.fix, language=None, wrap_lines=True)
    if parsed.targets and not parsed.problems:
        st.success("No problem found.")
