"""A pytest plugin that quarantines the tests in flaky-tracker's `quarantine.json`.

Its options are its whole interface. The modules are private.
"""

import pytest

from pytest_flaky_tracker import _options


def pytest_addoption(parser: pytest.Parser) -> None:
    _options.add_to(parser)


def pytest_configure(config: pytest.Config) -> None:
    options = _options.read(config)
    if options is None:
        return
    # Imported here, so that a session with no list does not load the other modules.
    from pytest_flaky_tracker._start import start

    start(config, options)
