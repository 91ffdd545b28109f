"""Reading JUnit files, folders and zips."""

import codecs
import tracemalloc
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.fakes.junit import attempts, suite, zipped
from tests.support import CASES
from tracker.sources.junit import files, reader
from tracker.sources.junit.files import BrokenReportError, read_path
from tracker.sources.junit.names import identity_of_case

ONE_PASS = suite(attempts("test_a", passed=1))
OUTCOMES = {
    "P": "",
    "F": "<failure/>",
    "X": '<skipped type="pytest.xfail"/>',
    "T": '<error message="failed on teardown with &quot;OSError&quot;"/>',
}


def read(content, name="report.xml"):
    path = Path(name)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_path(path))


def totals(report):
    tally = report.tally
    return tally.all_passed, tally.all_failed, tally.skipped + tally.all_expected_failures


def by_test(report):
    passed, failed = report.tally.passed, report.tally.failed
    return {
        identity_of_case(*group, name): (passed[group][name], failed[group][name])
        for group in {*passed, *failed}
        for name in {*passed[group], *failed[group]}
    }


def by_name(report):
    return {test.full_name: counts for test, counts in by_test(report).items()}


@pytest.mark.parametrize(
    ("name", "expected", "test", "its_counts"),
    [
        ("torch-rerun.xml", (95, 55, 100), "test_sometimes", (45, 5)),
        ("pytest-rerunfailures.xml", (4, 2, 1), "test_retry", (1, 2)),
        ("pytest-repeat.xml", (6, 2, 2), "test_param[a-1]", (2, 0)),
        ("pytest-flakefinder.xml", (6, 2, 2), "test_lid[0]", (1, 0)),
    ],
)
def test_reports_of_real_plugins(name, expected, test, its_counts):
    (report,) = read_path(CASES / "junit" / name)

    assert totals(report) == expected
    assert by_name(report)[test] == its_counts


def test_tests_that_pytorch_skips_are_skips():
    (report,) = read_path(CASES / "junit/torch-normal.xml")

    assert totals(report) == (1, 0, 4)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("><error/>", (0, 1, 0)),
        ("><failure/><error/>", (0, 1, 0)),  # and in its teardown
        ("><flakyFailure/><flakyError/>", (1, 2, 0)),
        ("><failure/><rerunFailure/><rerunError/>", (0, 3, 0)),
        ("><rerun/>", (1, 1, 0)),
        (' status="notrun">', (0, 0, 1)),
        ("><system-out>failure</system-out>", (1, 0, 0)),
    ],
)
def test_each_runners_way_to_write_an_outcome(case, expected):
    (report,) = read(f'<testsuite><testcase name="a"{case}</testcase></testsuite>')

    assert totals(report) == expected


@pytest.mark.parametrize(
    ("skipped", "expected_failures"),
    [
        ('type="pytest.xfail" message="wobbles"', 1),
        ('type="XFAIL" message="expected failure: wobbles"', 1),
        ('type="pytest.xfail" message="[NOTRUN] crashes"', 0),
        ('type="pytest.skip" message="xfail"', 0),
    ],
)
def test_an_expected_failure_is_not_a_skip(skipped, expected_failures):
    (report,) = read(suite(f'<testcase name="a"><skipped {skipped}/></testcase>'))

    assert report.tally.all_expected_failures == expected_failures
    assert (report.tally.all_failed, report.tally.skipped) == (0, 1 - expected_failures)


@pytest.mark.parametrize("layout", ["one suite", "many suites", "pytest-repeat, backwards"])
@pytest.mark.parametrize("outcomes", ["PFF", "PXX", "PPF", "FPF", "XPF", "PPP", "FFF"])
def test_a_failing_test_whose_first_attempt_passed_is_noted(outcomes, layout):
    cases = []
    for step, outcome in enumerate(outcomes, start=1):
        name = f"a[{step}-3]" if layout.startswith("pytest-repeat") else "a"
        case = f'<testcase name="{name}">{OUTCOMES[outcome]}</testcase>'
        cases.append(f"<testsuite>{case}</testsuite>" if layout == "many suites" else case)
    if layout.endswith("backwards"):
        cases.reverse()

    (report,) = read(f"<testsuite>{''.join(cases)}</testsuite>")

    expected = ["a"] if outcomes in ("PFF", "PXX", "PPF") else []
    assert [name for _, name in report.tally.passed_first] == expected


def with_properties(**values):
    lines = "".join(f'<property name="{name}" value="{value}"/>' for name, value in values.items())
    (report,) = read(f"<testsuite><properties>{lines}</properties></testsuite>")
    return report


def test_a_report_says_where_it_ran():
    full = with_properties(
        commit="abc", job="a&#10;b", run="7", mode="repeats", pull_request="true"
    )
    bare = with_properties(mode="suite", pull_request="false")

    assert (full.commit, full.job, full.run) == ("abc", "a b", "7")
    assert (full.is_repeats, full.is_pull_request) == (True, True)
    assert (bare.commit, bare.job, bare.run) == ("", "", "")
    assert (bare.is_repeats, bare.is_pull_request) == (False, False)
    assert len(with_properties(job="j" * 5000).job.encode()) == reader.LONGEST_PROPERTY


@pytest.mark.parametrize(
    ("root", "name", "hosts", "variants"),
    [
        ("", "a.spec.ts", ["chromium", "Mobile Safari"], ["chromium", "Mobile Safari"]),
        ('id="" name=""', "a.spec.ts", ["phone", "desk", "phone"], ["phone", "desk"]),
        ('id="" name=""', "a.spec.ts", ["webkit"], ["webkit"]),
        ('id="" name=""', "a.spec.ts", [""], [""]),
        ('name="vitest tests"', "a.test.ts", ["runner-1", "runner-2"], [""]),
        ('id=""', "pytest", ["chromium", "runner-2"], [""]),
    ],
)
def test_each_browser_of_playwright_has_its_own_report(root, name, hosts, variants):
    case = f'<testcase classname="{name}" name="loads"/>'
    suites = [f'<testsuite name="{name}" hostname="{host}">{case}</testsuite>' for host in hosts]

    reports = read(f"<testsuites {root}>{''.join(suites)}</testsuites>")

    assert [report.variant for report in reports] == variants
    assert len({report.digest for report in reports}) == len(variants)
    assert sum(report.tally.all_passed for report in reports) == len(hosts)


def test_retries_that_end_in_a_failure_all_failed():
    cases = attempts("test_a", passed=2) + attempts("test_a", failed=1)
    (report,) = read(f'<testsuite name="pytest" tests="1">{cases}</testsuite>')

    assert totals(report) == (0, 3, 0)


@pytest.mark.parametrize(
    ("runner", "declared", "outcomes", "expected"),
    [
        ("example.org/well", 1, "FP", (1, 1)),
        ("example.org/well", 1, "PP", (2, 0)),
        ("example.org/well", 1, "PF", (1, 1)),
        ("pytest", 1, "FP", (1, 1)),
        ("pytest", 1, "PP", (1, 1)),
        ("pytest", 2, "PP", (2, 0)),
        ("pytest", 3, "PPT", (0, 3)),  # as pytest-rerunfailures writes a teardown that always fails
        ("pytest", 2, "PPT", (0, 3)),
        ("pytest", 3, "PTP", (2, 1)),
        ("pytest", 3, "PPF", (2, 1)),
        ("pytest", 50, "P" * 49 + "T", (49, 1)),
    ],
)
def test_only_pytest_hides_retries_among_its_passes(runner, declared, outcomes, expected):
    cases = "".join(f'<testcase name="a">{OUTCOMES[outcome]}</testcase>' for outcome in outcomes)
    (report,) = read(f'<testsuite name="{runner}" tests="{declared}">{cases}</testsuite>')

    assert by_name(report) == {"a": expected}


@pytest.mark.parametrize(
    ("runner", "name", "expected"),
    [
        ("pytest", "test_a@cellar", "test_a"),
        ("pytest", "test_a[me@home]@cellar@2", "test_a[me@home]"),
        ("pytest", "test_a[me@home]", "test_a[me@home]"),
        ("a.spec.ts", "logs in @smoke", "logs in @smoke"),
        ("example.org/well", "TestMail/me@home", "TestMail/me@home"),
    ],
)
def test_the_group_of_xdist_is_not_part_of_a_name(runner, name, expected):
    (report,) = read(f'<testsuite name="{runner}"><testcase name="{name}"/></testsuite>')

    assert list(by_name(report)) == [expected]


@pytest.mark.parametrize(
    "template",
    [
        '<testsuite name="src/{}.test.js"><testcase classname="" name="a"/></testsuite>',
        '<testsuite name="{}.test.js"><testcase classname="it is" name="it is"/></testsuite>',
        '<testsuite name="{}.test.js"><testcase classname="testKit" name="a::b"/></testsuite>',
        '<testsuite name="Tree" file="{}.js"><testcase classname="a" name="Tree a"/></testsuite>',
        '<testsuite name="{}"><testsuite name="b"><testcase classname="test" name="a"/>'
        "</testsuite></testsuite>",
        '<testsuite><testcase classname="{}.spec.ts" name="a"/></testsuite>',
        '<testsuite><testcase classname="farm.{}.SortTest" name="a()"/></testsuite>',
        '<testsuite><testcase classname="Farm::Tree" file="{}_spec.rb" name="a"/></testsuite>',
    ],
)
def test_namesakes_in_two_places_are_two_tests(template):
    (report,) = read(f"<testsuites>{template.format('pear')}{template.format('plum')}</testsuites>")

    assert len(by_test(report)) == 2


@pytest.mark.parametrize(
    "placeholder",
    ["1970-01-01T00:00:00", "1969-12-31T19:00:00", "0001-01-01T00:00:00", "9999-12-31T23:59:59"],
)
def test_a_placeholder_time_is_ignored(placeholder):
    undated = f'<testsuite timestamp="{placeholder}"/>'
    (alone,) = read(undated)
    (both,) = read(f'<testsuites>{undated}<testsuite timestamp="2026-12-28T08:00"/></testsuites>')

    assert alone.at is None
    assert both.at == datetime(2026, 12, 28, 8, tzinfo=UTC)


@pytest.mark.parametrize("chunk", [2, 7, 2**20])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("escape", ["\x1b", "&#27;", "&#x1B;"])
def test_control_characters_do_not_spoil_a_report(monkeypatch, escape, encoding, chunk):
    monkeypatch.setattr(reader, "_CHUNK", chunk)
    content = f"""<?xml version="1.0" encoding="{encoding.removesuffix("-be")}"?><testsuite>
        <testcase name="é"><failure>wanted {escape}[1;32mgreen{escape}[0m &amp; red</failure>
        <system-out>\x00\uffff&#0;&#55357;<![CDATA[\x08{escape}]]></system-out></testcase>
        <testcase name="a\x01"/><testcase name="a&#2;"/></testsuite>"""

    (report,) = read(content.encode(encoding))

    assert by_name(report) == {"é": (0, 1), "a␁": (1, 0), "a␂": (1, 0)}
    assert list(report.tally.errors.values()) == ["wanted green & red"]


def test_a_parameter_that_only_looks_like_a_repeat_is_kept():
    (report,) = read(suite(attempts("test_a[1-2]", passed=1), attempts("test_a[3-4]", passed=1)))

    assert set(by_name(report)) == {"test_a[1-2]", "test_a[3-4]"}


def test_nested_suites_count_each_case_once():
    inner = f'<testsuite tests="1">{attempts("test_a", passed=1)}</testsuite>'
    (report,) = read(f'<testsuite tests="2">{inner}{inner}</testsuite>')

    assert totals(report) == (2, 0, 0)


@pytest.mark.parametrize(
    ("classname", "file", "name", "expected"),
    [
        ("TestKiln", "test_kiln.py", "test_a", ("test_kiln.py", ("TestKiln",), "test_a")),
        ("tests.test_a.TestB.TestC", "", "t[1]", ("tests/test_a.py", ("TestB", "TestC"), "t")),
        ("tests.test_a", "", "test_b", ("tests/test_a.py", (), "test_b")),
        ("tests.checks", "tests\\checks.py", "test_b", ("tests/checks.py", (), "test_b")),
        ("org.example.KilnTest", "", "fires()", ("org.example", ("KilnTest",), "fires")),
        ("my ui.test_a.TestB", "my ui/test_a.py", "t", ("my ui/test_a.py", ("TestB",), "t")),
        ("farm.SortTest", "", "[1] small", ("farm", ("SortTest",), "[1] small")),
        ("cider.spec.ts", "", "loads", ("cider.spec.ts", (), "loads")),
        ("e2e\\cider.spec.ts", "", "pours()", ("e2e/cider.spec.ts", (), "pours()")),
        ("Jar reads [1]", "jar.js", "Jar reads [1]", ("jar.js", (), "Jar reads [1]")),
        ("example.org/barn", "", "TestA/b[0]", ("", ("example.org/barn",), "TestA/b[0]")),
        ("kiln::door", "", "tests::opens", ("kiln::door", ("tests",), "opens")),
        ("a kiln fires", "", "when hot", ("", ("a kiln fires",), "when hot")),
    ],
)
def test_each_runners_way_to_name_a_test(classname, file, name, expected):
    test = identity_of_case(classname, file, name)

    assert (test.file, test.classes, test.name) == expected


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + suite(attempts("test_é", passed=1)).encode(),
        suite(attempts("test_é", passed=1)).encode("utf-16"),
        b'<?xml version="1.0" encoding="cp1252"?>'
        + suite(attempts("test_é", passed=1)).encode("cp1252"),
    ],
    ids=["bom", "utf-16", "cp1252"],
)
def test_encodings(content):
    (report,) = read(content)

    assert by_name(report) == {"test_é": (1, 0)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (ONE_PASS[:-5], "cut short"),
        ("<coverage/>", "not JUnit"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>', "entities"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "file:b.txt">]><testsuite>&b;</testsuite>', "entities"),
        ("<testsuite>" * (reader.DEEPEST_NESTING + 1), "nested over 100"),
        ('<?xml version="1.0" encoding="nonsense"?><testsuite/>', "encoding"),
        (b"PK\x03\x04 and no more", "zip is damaged"),
    ],
    ids=range(8),
)
def test_a_broken_file_is_named_with_its_fault(content, cause):
    with pytest.raises(BrokenReportError, match=f"report.xml cannot be read: .*{cause}"):
        read(content)


def test_a_tag_cannot_fill_the_memory():
    with pytest.raises(BrokenReportError, match="a tag of over 16 MB"):
        read(f'<testsuite name="{"a" * (reader.LONGEST_TAG + 2**21)}"/>')


def test_a_zip_is_read_in_place_and_other_files_are_passed_over():
    members = {
        "../outside.xml": ONE_PASS,
        "inner.zip": zipped({"a/B.XML": ONE_PASS}),
        "coverage.xml": "<coverage/>",
        "log.txt": "text",
        "__MACOSX/._a.xml": b"\x00\x05",
    }
    Path("folder").mkdir()

    reports = read(zipped(members), "folder/reports.zip")

    assert [totals(report) for report in reports] == [(1, 0, 0), (1, 0, 0)]
    assert [path for path in Path().rglob("*") if path.is_file()] == [Path("folder/reports.zip")]


def test_a_broken_member_is_named():
    with pytest.raises(BrokenReportError, match=r"a\.zip/bad\.xml cannot be read"):
        read(zipped({"good.xml": ONE_PASS, "bad.xml": ONE_PASS[:-5]}), "a.zip")


def test_zips_may_be_nested_only_so_deep():
    content = zipped({"a.xml": ONE_PASS})
    for _ in range(files.DEEPEST_ZIP - 1):
        content = zipped({"a.zip": content})

    assert len(read(content)) == 1
    with pytest.raises(BrokenReportError, match="nested over 3 deep"):
        read(zipped({"a.zip": content}))


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MOST_MEMBERS", 3, "over 3 members"),
        ("LARGEST_UNPACKED", 3 * len(ONE_PASS), "unpacks to over"),
        ("LARGEST_INNER_ZIP", 10, "inside a zip"),
    ],
)
def test_the_limits_hold_for_a_zip_and_those_inside_it_together(monkeypatch, limit, value, cause):
    monkeypatch.setattr(files, limit, value)
    inner = zipped({"b.xml": ONE_PASS, "c.xml": ONE_PASS})

    with pytest.raises(BrokenReportError, match=cause):
        read(zipped({"a.xml": ONE_PASS, "inner.zip": inner}))


def test_a_method_that_cannot_be_bounded_is_refused():
    with pytest.raises(BrokenReportError, match="another method than deflate"):
        read(zipped({"a.xml": ONE_PASS}, zipfile.ZIP_BZIP2))


@pytest.mark.parametrize("empty", ["", "\n", "\ufeff", '<?xml version="1.0"?>\n'])
def test_an_empty_file_in_a_zip_or_a_folder_is_ignored(empty):
    members = {"a.xml": empty, "a.zip": "", "b.xml": ONE_PASS}
    Path("folder").mkdir()
    for name, content in members.items():
        Path("folder", name).write_text(content, encoding="utf-8")

    assert [totals(report) for report in read(zipped(members), "a.zip")] == [(1, 0, 0)]
    assert [totals(report) for report in read_path(Path("folder"))] == [(1, 0, 0)]


@pytest.fixture
def traced_memory():
    tracemalloc.start()
    yield tracemalloc.get_traced_memory
    tracemalloc.stop()


@pytest.mark.parametrize("attribute", ["name", "classname", "file"])
def test_huge_names_stay_distinct_and_are_not_held_in_memory(attribute, traced_memory):
    members = {
        f"{number}.xml": suite(f'<testcase {attribute}="{"a" * 2**20}{number}"/>')
        for number in range(5)
    }
    before, _ = traced_memory()

    reports = read(zipped(members), "a.zip")

    assert traced_memory()[0] - before < 2**20
    assert len({test for report in reports for test in by_test(report)}) == 5


def test_the_repeats_of_a_test_with_a_long_name_are_joined():
    start = f"test_a[{'x' * 5000}"
    repeats = [attempts(f"{start}-{step}-10]", passed=1) for step in range(1, 11)]
    (report,) = read(suite(*repeats, attempts(f"{start}]", failed=1)))

    assert list(by_name(report).values()) == [(10, 1)]


def test_the_reports_of_a_zip_share_a_limit_on_memory(monkeypatch):
    monkeypatch.setattr(reader, "MOST_MEMORY", 2**20)
    many = suite(*(attempts(f"test_{number:0900}", passed=1) for number in range(600)))
    repeated = suite(attempts(f"test_{0:0900}", passed=2000))

    assert len(read(zipped({"a.xml": many, "b.xml": repeated}))) == 2
    with pytest.raises(BrokenReportError, match="need over 1 MB of memory"):
        read(zipped({"a.xml": many, "b.xml": many}))


@pytest.mark.parametrize("tag", ["<{}/>", '<testcase {}=""/>'])
def test_the_names_of_tags_and_attributes_cannot_fill_the_memory(tag):
    with pytest.raises(BrokenReportError, match="too many or too long"):
        read(suite(tag.format("a" * 2**20)))


def test_adding_a_failing_suite_does_not_copy_the_failures_before_it(traced_memory):
    (earlier,) = read(suite(*(attempts(f"test_{number}", failed=1) for number in range(1000))))
    (later,) = read(suite(attempts("test_last", failed=1)))
    tracemalloc.reset_peak()
    before, _ = traced_memory()

    earlier.tally.absorb(later.tally)

    assert traced_memory()[1] - before < 5000  # bytes; a copy takes over 30,000
    assert len(earlier.tally.errors) == 1001
