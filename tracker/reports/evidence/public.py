"""Removes possible secrets from errors and test names, for the site and for text to paste.

A secret cannot be recognised by how it looks. So the parts that may contain one are left out
entirely: a failure's message, and parameters that contain a URL.
"""

import re
from dataclasses import replace

from tracker.conventions.identity import TestIdentity

NO_TYPE = "(message not shown)"

# Runners put any text before the colon, so only a word that is named like an exception counts.
# The module is dropped, because a dotted name could also be a host or a token.
_EXCEPTION_TYPE = re.compile(
    r"""
    (?:\w+[.$])*
    (?P<type>
        (?:[A-Z][A-Za-z]{0,39})?
        (?:Error|Exception|Failure|Failed|Warning|Timeout|Expired|Unsupported|Exit|Interrupt)
    )
    (?::|$)
    """,
    re.VERBOSE | re.ASCII,
)
_URL = re.compile(
    r"""
      :\\*/\\*/                  # as written, or escaped as in JSON
    | %3A%2F%2F                  # percent-encoded
    | (?<!:):[^\s:@]{1,200}@\w   # user:password@host, with no scheme
    | (?<![\w/])//\w             # //host, but not a division
    | \?[\w.-]{1,200}=           # the query of a relative URL
    """,
    re.VERBOSE | re.IGNORECASE,
)
_OPENING_BRACKET = re.compile(r"[\[(]")


def public_error(error: str, *, publish_errors: bool) -> str:
    """The exception's type, or the whole error if the repository publishes its errors."""
    if publish_errors:
        return error
    if error.startswith("assert "):  # pytest leaves out the type of a plain assertion
        return "AssertionError"
    match = _EXCEPTION_TYPE.match(error)
    return match["type"] if match else NO_TYPE


def holds_url(text: str) -> bool:
    return _URL.search(text) is not None


def public_test(test: TestIdentity) -> TestIdentity:
    """The test, without its parameters if they contain a URL."""
    return replace(test, parameters="") if holds_url(test.parameters) else test


def public_name(name: str) -> str:
    """A name or an issue's title, cut before the parameters or the word that contain a URL.

    Call it before shortening a name: a URL that has been cut can no longer be found.
    """
    url = _URL.search(name)
    if url is None:
        return name
    before = name[: url.start()]
    if bracket := _OPENING_BRACKET.search(before):
        start = before[: bracket.start()]
    else:
        start, _, _ = before.rpartition(" ")
    return start.rstrip() or "(name not shown)"
