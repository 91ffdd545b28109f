"""A wave is one line wherever it would flood a list or a total, and has a page of its own."""

import pytest

from tests.dashboard.support import shared_dashboard
from tests.fakes.issues import day
from tests.reports.worlds import add_skips

DISABLES = "24 tests disabled in TestW over 23 minutes on 12 March 2026"
CLOSES = "22 tests closed within one minute on 7 June 2026"


def add_issues(github):
    """Of 24 tests, 22 are closed together, and two of those are disabled again."""
    for index in range(24):
        platform, owner = ("mac", "module: nn") if index < 20 else ("rocm", "module: fx")
        issue = github.disable(
            f"test_{index:02}",
            platform,
            "TestW",
            number=index + 1,
            at=day(10, minutes=index),
            labels=[owner],
        )
        if index < 22:
            issue.close(day(97), actor="sample-dev" if index else "other-dev")
        if index in (3, 4):
            issue.reopen(day(98))
    github.disable("test_alone", number=30, at=day(96))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    def fill(tracker, github):
        add_issues(github)
        tracker.sync(day(100))
        add_skips(tracker, [(1, [day(96)], False)])

    with shared_dashboard(tmp_path_factory.mktemp("waves"), fill) as dashboard:
        yield dashboard


def test_the_page_of_a_mass_close_says_who_what_and_what_came_of_it(site):
    view = site.open("changes").follow(CLOSES)

    assert view.heading == CLOSES
    assert dict(view.parts(".ft > table")[0].rows) == {
        "Closed by": "sample-dev (21), other-dev (1)",
        "Reasons": "manual (22)",
        "Platforms": "mac (20), rocm (2)",
        "Owners": "module: nn (20), module: fx (2)",
        "Ages": "Half had been disabled for 86 days or more, and the oldest for 87 days",
        "Outcome": "re-enabled (21), skipped in source (1)",
        "Moved into source": "1",
        "Disabled again": "2 of the 21 that were re-enabled",
        "Disabled in a wave": f"22 of them: {DISABLES}",
    }
    assert site.open(view.part("tr", "Disabled again").link("2")).names == ["test_03", "test_04"]
    for link in view.links('.ft > table a[href^="rows"]'):
        assert len(site.open(link.address).names) == int(link.text.split()[0]), link


def test_a_wave_of_disables_leads_to_the_wave_that_closed_it(site):
    view = site.open().follow(DISABLES)
    assert "22 closed, and 2 still disabled" in view.text
    assert view.follow(CLOSES).heading == CLOSES
    assert "Nothing in this wave matches" in view.choose("platform", "xpu").text


def test_changes_has_one_line_for_a_wave_and_every_row_in_its_csv(site):
    view = site.open("changes")
    assert view.part(".waves").text == f"22 of the 25 changes came in 1 wave:{CLOSES}"
    assert view.names == ["test_03", "test_04", "test_alone"]
    assert len(view.download().rows) == 25

    assert "20 of the 21 differences" in view.click("Net difference").part(".waves").text
    assert view.names == ["test_alone"]

    too_few_to_flood = site.open("changes?owner=fx")
    assert too_few_to_flood.parts(".waves") == []
    assert too_few_to_flood.names == ["test_20", "test_21"]


def test_the_totals_name_the_waves_that_they_include(site):
    overview = site.open()
    assert [part.texts("a") for part in overview.parts(".waves")] == [[CLOSES], [CLOSES]]
    assert not overview.parts(".ft li", "test_05")
    assert "21 of the 21 re-enables came in 1 wave" in site.open("reenables").text


def test_reenables_counts_every_wave_and_names_the_largest(cli, github, dashboard):
    for wave in range(4):
        for index in range(20 + wave):
            issue = github.disable(f"test_{wave}_{index}", number=100 * wave + index + 1, at=day(1))
            issue.close(day(10 + wave))
    cli("sync")

    waves = dashboard.open("reenables").part(".waves")

    assert waves.text.startswith("86 of the 86 re-enables came in 4 waves. The largest:")
    assert [line.split()[0] for line in waves.texts("a")] == ["23", "22", "21"]


def test_an_owner_is_judged_from_the_day_after_a_mass_close(site):
    view = site.open("owner?owner=nn")
    assert "Worse: 2 tests not running on 2026-06-08, and 4 now, including 1 skipped" in view.text
    assert view.texts(".waves a") == [CLOSES.replace("22", "20") + ", in a wave of 22"]


def test_the_commands_have_one_line_for_a_wave(cli, github):
    add_issues(github)
    cli("sync")

    table = cli("compare", "2026-06-03").out
    assert table.startswith(f"20 rows from one wave: {CLOSES}\n")
    assert table.count("test_") == 1
    assert len(cli("compare", "2026-06-03", "--format", "json").json) == 21

    assert f"22 of those re-enables came from 1 wave:\n{'':<16}{CLOSES}\n" in cli("stats").out
    assert f"{DISABLES}; 22 closed in the wave of 2026-06-07 09:00" in cli("waves").out
    closes = cli("waves", "--owner", "nn", "--format", "json").json[0]
    assert (closes["label"], closes["count"]) == ("20 of 22 tests closed in TestW", 20)
