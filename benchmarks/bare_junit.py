"""The floor of `import-results`: a streaming parse that keeps nothing.

`python -m benchmarks.bare_junit defusedxml|stdlib FILE...`
"""

import sys
from collections.abc import Callable, Iterator
from xml.etree import ElementTree

import defusedxml.ElementTree

_PARSERS: dict[str, Callable[[str], Iterator[tuple[str, ElementTree.Element]]]] = {
    "defusedxml": defusedxml.ElementTree.iterparse,
    "stdlib": ElementTree.iterparse,
}


def main(parser: str, paths: list[str]) -> None:
    for path in paths:
        for _, element in _PARSERS[parser](path):
            element.clear()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
