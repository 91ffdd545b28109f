"""What the tests of several pages share."""

from tests.browser import settle


def visit(page, url):
    page.goto(url)
    settle(page)
