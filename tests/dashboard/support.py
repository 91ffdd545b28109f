"""What the tests of several pages share."""

from tests.browser import settle


def visit(page, url):
    page.goto(url)
    settle(page)


def sort_by(page, title):
    """Sort the Tests table. `choose` ends with Escape, which would clear this box."""
    page.locator(".st-key-order-tests input").click()
    page.get_by_role("option", name=title, exact=True).click()
