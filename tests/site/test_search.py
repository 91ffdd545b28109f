"""The site's search finds every row that could cover a pasted name."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import PHONE
from tests.conventions.test_against_plugin import ISSUES
from tests.fakes.github import REPO
from tests.fakes.issues import day
from tests.fakes.junit import attempts, saved
from tests.reports.test_pasted import LOG_LINES
from tests.site.test_page import ROWS, SITE

SEARCH = """(text) => {
  const box = document.querySelector("input");
  box.value = text;
  box.dispatchEvent(new Event("input"));
  const rows = document.querySelectorAll("tbody tr:not([hidden])");
  return Array.from(rows, (row) => [row.cells[4].textContent, row.cells[0].lastChild.textContent]);
}"""


@pytest.fixture
def search(tracker, cli, page, url):
    """Publishes the site. Its result maps the issues of each row found to the row's mark."""

    def publish(rules):
        Path("tracker.toml").write_text(f'[repo."{REPO}"]\nci_rules = "{rules}"')
        tracker.configure()
        tracker.sync()
        assert cli("publish", SITE).code == 0
        page.goto(url)
        return lambda text: dict(page.evaluate(SEARCH, text))

    return publish


def test_pytorchs_rules(search, github, cli):
    github.disable("test_mem_get_info", "rocm", suite="TestCuda")
    github.disable("test_conv", "linux", suite="TestNN")
    github.disable("test_rocm", "mac", suite="TestNN", labels=["module: rocm"])
    github.add("UNSTABLE pull / linux-rocm / test (default)")
    github.add("DISABLED trunk / win-oak / build")
    github.add("DISABLED nightly")
    github.add("DISABLED test_typo(__main__.TestNN)")
    found = search("pytorch")

    for text, expected in {
        "test/test_nn.py::TestNNCUDA::test_conv_cuda_float32": {"#2": ""},
        "test/test_nn.py::TestNN::test_convolution": {},
        "a.py::TestOther::test_conv": {"#2": "The same name, but in another class"},
        "TestNN.test_conv": {"#2": ""},
        "CI=1 python test/test_nn.py TestNN.test_conv": {"#2": ""},
        "pytest -k mem_get": {"#1": ""},
        "pull / linux-rocm / test (default, 1, 3, big)": {"#4": ""},
        "linux-rocm / test (default, 1, 3, big)": {"#4": ""},
        "pull / linux-rocm / test (slow, 1, 3, big)": {},
        "slow / linux-rocm / test (default)": {"#4": "The same name, but in another workflow"},
        "trunk / win-oak / test (default, 2, 2)": {"#5": ""},
        "nightly / docs / build": {"#6": ""},
        f"https://github.com/{REPO}/issues/2#issuecomment-1": {"#2": ""},
        "https://github.com/made-up/other/issues/2": {},
        f"{REPO}#2": {"#2": ""},
        "module: rocm": {"#3": ""},
    }.items():
        assert found(text) == expected, text
    for line in LOG_LINES:
        if "test_mem_get_info" in line:
            assert found(line)["#1"] == "", line
    for platform in ("rocm", "macos", "windows"):
        listed = cli("list", "--platform", platform, "--format", "json").json
        assert set(found(platform)) == {f"#{row['issues'][0]}" for row in listed}
    assert set(found("rocm")) == {"#1", "#2", "#4", "#7"}


def test_files_classes_and_parameters(search, github, page):
    for name in ("seed.py::test_sprouts", "bulb.py", "root.py::TestDeep", "leaf.py::test_a[wet]"):
        github.add(f"DISABLED tests/test_{name}")
    found = search("none")

    for text, expected in {
        "tests/test_seed.py::test_sprouts[1]": {"#1": ""},
        "tests/test_seed.py::test_sprouts_late": {},
        "tests/test_other.py::test_sprouts": {"#1": "The same name, but in another file"},
        r"FAILED tests\test_bulb.py::TestB::test_b - x": {"#2": ""},
        "FAIL: test_b (tests.test_bulb.TestB)": {"#2": ""},
        "___ TestDeep.test_b ___": {"#3": ""},
        "tests/test_leaf.py::test_a[dry]": {"#4": "The same name, but with other parameters"},
    }.items():
        assert found(text) == expected, text
    expect(page.get_by_role("status")).to_have_text("0 matches, and 1 with the same name")
    expect(page.get_by_text("This search can miss an issue")).to_be_visible()


@pytest.mark.slow
def test_a_flaky_test_with_no_issue_is_found_among_the_candidates(search, tracker, cli, page):
    Path("tracker.toml").write_text(f'[repo."{REPO}"]\nci_rules = "none"')
    tracker.configure()
    tracker.sync()
    cases = [attempts(name, 1, 1, classname="test_leaf") for name in ("test_a", "test_b")]
    cli("import-results", saved(*cases, at=day(99)))

    search("none")("FAILED test_leaf.py::test_b - x")

    expect(page.locator("main li:visible b")).to_have_text(["test_b"])


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["none", "pytorch"])
def test_it_finds_every_issue_that_the_table_says_covers_a_test(search, github, rules):
    own = [issue for issue in ISSUES if issue["rules"] == rules]
    numbers = [github.add(issue["title"], issue["body"]).number for issue in own]
    found = search(rules)

    for number, issue in zip(numbers, own, strict=True):
        for node_id in {node_id for node_id, _, is_off in issue["cases"] if is_off}:
            matches = [issues for issues, mark in found(node_id).items() if not mark]
            assert f"#{number}" in ", ".join(matches).split(", "), (issue["title"], node_id)


@pytest.mark.slow
def test_a_phone_shows_the_row_under_the_box_and_its_evidence_on_a_tap(
    tracker, github, cli, browser, url
):
    github.disable("test_a", "linux", at=day(99))
    tracker.sync()
    cli("import-results", saved(attempts("test_a", 3, 1), at=day(99, hours=1)), "--job", "linux")
    cli("publish", SITE)

    with browser.new_context(viewport=PHONE, has_touch=True) as context:
        page = context.new_page()
        page.goto(url)
        page.get_by_role("searchbox").fill("test_a")
        expect(page.locator(ROWS)).to_be_in_viewport(ratio=1)
        expect(page.locator(".evidence")).to_be_hidden()

        page.locator(ROWS).get_by_text("flaky", exact=True).tap()

        expect(page.get_by_text("Failed 1 of 4 times")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
