"""Every way of installing the tracker gets versions that it works with."""

import re
import tomllib
from importlib.metadata import version

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.support import ROOT

CONSTRAINTS = "deploy/constraints.txt"


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def allowed_versions(name):
    requirements = map(
        Requirement, tomllib.loads(read("pyproject.toml"))["project"]["dependencies"]
    )
    return next(one.specifier for one in requirements if one.name == name)


def locked_versions():
    """The names and versions of all that the tracker and its extras need, according to uv.lock."""
    packages = tomllib.loads(read("uv.lock"))["package"]
    needed = set()

    def add(name, extras):
        for package in packages:
            if package["name"] == name:
                needed.add((name, package["version"]))
                dependencies = list(package.get("dependencies", []))
                for extra in extras:
                    dependencies += package["optional-dependencies"][extra]
                for dependency in dependencies:
                    add(dependency["name"], dependency.get("extra", []))

    add("flaky-tracker", ["postgres", "apprise"])
    return {(name, number) for name, number in needed if name != "flaky-tracker"}


@pytest.mark.parametrize("release", ["1.0.dev3", "1.0"])
def test_httpx_1_is_refused(release):
    assert not allowed_versions("httpx").contains(release, prereleases=True)


def test_streamlit_is_held_to_the_minor_version_that_the_tests_run_with():
    tested = Version(version("streamlit"))
    allowed = allowed_versions("streamlit")

    assert allowed.contains(tested)
    assert not allowed.contains(f"{tested.major}.{tested.minor + 1}.0rc1", prereleases=True)
    assert not allowed.contains(f"{tested.major}.{tested.minor - 1}.9")


def test_the_constraints_are_the_locked_versions():
    pinned = set(re.findall(r"^([\w-]+)==(\S+)", read(CONSTRAINTS), re.MULTILINE))

    assert pinned == locked_versions(), f"Run the command at the top of {CONSTRAINTS}."


def test_every_recipe_installs_with_the_constraints():
    recipes = ["action.yml", "deploy/Dockerfile", "deploy/flaky-tracker.service"]
    recipes += ROOT.glob("docs/*.md")
    commands = re.findall(r"pip install [^`\n]*", "\n".join(map(read, recipes)))

    assert commands
    assert [command for command in commands if f"-c {CONSTRAINTS}" not in command] == []
