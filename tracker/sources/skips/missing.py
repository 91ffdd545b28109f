"""Looks for the tests of open issues in the files that those issues give."""

from collections.abc import Callable, Collection, Iterable, Mapping

from tracker.conventions import Convention
from tracker.conventions.identity import TestIdentity
from tracker.records import MissingTest
from tracker.sources.skips.outline import candidates_if_missing
from tracker.sources.skips.python import UnreadableError, parse_python


def find_missing(
    tests_by_file: Mapping[str, list[TestIdentity]],
    paths: Mapping[str, str],
    read: Callable[[str], bytes],
    convention: Convention,
) -> list[MissingTest]:
    """The tests that are surely gone. `paths` is what `locate` gave for their files."""
    missing = []
    for file, path in paths.items():
        tests = tests_by_file[file]
        try:
            tree = parse_python(read(path)).tree
            verdicts = {test: candidates_if_missing(tree, test, convention) for test in tests}
        except (UnreadableError, RecursionError):
            continue
        for test, candidates in verdicts.items():
            if candidates is not None:
                missing.append(
                    MissingTest(key=test.key, file=file, path=path, candidates=candidates)
                )
    return missing


def locate(files: Iterable[str], paths: Collection[str]) -> dict[str, str]:
    """The path of each file that is surely one of these.

    Issues give a file from the root, from `test/`, or from some other folder of tests.
    """
    located = {}
    for file in files:
        tail = file.replace("\\", "/")
        candidates = [path for path in (tail, f"test/{tail}") if path in paths]
        if not candidates:
            candidates = [path for path in paths if path.endswith(f"/{tail}")]
        if len(candidates) == 1:
            located[file] = candidates[0]
    return located
