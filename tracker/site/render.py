"""Renders the site's templates, with a strict Content-Security-Policy."""

import base64
import hashlib
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from tracker.history.verdicts import Verdict
from tracker.presentation import colours, wording
from tracker.reports.evidence.public import public_error, public_name
from tracker.site.digests import MOST_DIGESTS
from tracker.site.listing import keys_of_failing
from tracker.text import plural, printable, spaced, web_link
from tracker.times import iso, readable

_templates = Environment(
    loader=PackageLoader("tracker.site"),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    iso=iso,
    number="{:,}".format,
    plural=plural,
    public=public_name,
    public_error=public_error,
    readable=readable,
    spaced=spaced,
    web=web_link,
)
_templates.globals.update(
    colours=colours,
    most_digests=MOST_DIGESTS,
    verdicts=Verdict,
    wording=wording,
    keys_of_failing=keys_of_failing,
)


def render(template: str, **values: Any) -> str:
    """A whole page, with its style and script inside it."""
    style = _asset("style.css")
    script = _asset("script.js")
    # The policy allows only this style and this script, even if some escaping were missed.
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    page = _templates.get_template(template)
    html = page.render(style=style, script=script, policy=Markup(policy), **values)
    return printable(html) + "\n"


@cache
def _asset(name: str) -> Markup:
    return Markup(_templates.get_template(name).render())


def _hash(source: str) -> str:
    digest = hashlib.sha256(source.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
