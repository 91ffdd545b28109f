"""Test names: the one form that CI accepts, and the many that people write."""

import re

from tracker.parsing.model import Test

LONGEST = 600  # far above GitHub's 256 for a title, and it bounds what the patterns can cost

_CI_NAME = r"test_[\w.-]+"
_CI_FORM = re.compile(rf"\s*(?a:({_CI_NAME}))\s+\((?a:([\w.-]+))\)\s*")
_BRACKETED = re.compile(r"(\s*)\(\s*([\w<>-]+(?:\s?\.\s*[\w<>-]+)*)\s*(?:\)|$)")
_DOTTED = re.compile(r"(?:([\w.]+)\.)?([A-Z]\w*)\.(\w\S*)")
_TEST_NAME = re.compile(r"test[_A-Z0-9]")
_TEST_WORD = re.compile(r"__main__|Test|(?<![A-Za-z])test")


def ci_form(text: str) -> tuple[str, str] | None:
    """The name and the full suite, if CI accepts the text as a test."""
    match = _CI_FORM.fullmatch(text)
    return (match[1], match[2]) if match else None


def read_test(text: str) -> Test | None:
    """The test that the author meant. It is effective if CI would skip it."""
    text = text.strip()
    if len(text) > LONGEST:
        return None
    if accepted := ci_form(text):
        return _in_suite(*accepted, effective=True)
    return _with_brackets(text) or _node_id(text) or _dotted(text) or _bare(text)


def ci_spelling(test: Test) -> str | None:
    """The test as CI needs it written, if its name allows that."""
    module = test.module if re.fullmatch(r"[\w.-]+", test.module, re.ASCII) else "__main__"
    text = f"{test.name} ({module}.{test.suite})"
    return text if test.suite and ci_form(text) else None


def has_ci_name(test: Test) -> bool:
    return bool(re.fullmatch(_CI_NAME, test.name, re.ASCII))


def _in_suite(name: str, path: str, *, effective: bool = False) -> Test:
    if path.endswith(f".{name}") and path.count(".") > 1:
        # Python 3.11 prints `test_x (module.Suite.test_x)`, and CI takes test_x for the suite.
        path, effective = path.removesuffix(f".{name}"), False
    module, _, suite = path.rpartition(".")
    name = name if effective else name.removeprefix(f"{suite}.")
    return Test(name, suite, module, effective=effective)


def _with_brackets(text: str) -> Test | None:
    candidates = [m for m in _BRACKETED.finditer(text) if m[1] or _TEST_WORD.search(m[2])]
    if not candidates:
        return None
    match = max(candidates, key=lambda m: ("__main__" in m[2], bool(_TEST_WORD.search(m[2]))))
    name, path = text[: match.start()], "".join(match[2].split())
    if " / " in name and "__main__" not in path:
        return None
    if inner := _node_id(name):
        return inner
    one_word = len(name.split()) == 1
    if _TEST_NAME.match(name) or (one_word and ("Test" in name or _TEST_WORD.search(path))):
        return _in_suite(name, path)
    return None


def _node_id(text: str) -> Test | None:
    """A pytest node id or a Rust path."""
    head, bracket, parameters = text.partition("[")
    *path, name = head.split("::")
    if not path or not name or len(head.split()) != 1:
        return None
    file = path.pop(0) if path[0].endswith(".py") else ""
    if not file and not _TEST_WORD.search(head):
        return None
    suite = "".join(path[-1:]) if file else "::".join(path)
    return Test(name + bracket + parameters, suite, file=file, effective=False)


def _dotted(text: str) -> Test | None:
    match = _DOTTED.fullmatch(text)
    if match and _TEST_WORD.search(text):
        return Test(match[3], match[2], match[1] or "", effective=False)
    return None


def _bare(text: str) -> Test | None:
    if not _TEST_NAME.match(text) or " / " in text:
        return None
    match = re.match(r"[^\s\[]+(?:\[.*\])?", text)
    return Test(match[0] if match else text, "", effective=False)
