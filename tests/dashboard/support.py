"""What the tests of several pages share."""

from tests.browser import settle


def visit(page, url):
    page.goto(url)
    settle(page)


def sort_by(page, title):
    page.get_by_role("button", name="Sort by").click()
    page.get_by_role("menuitem", name=title, exact=True).click()
