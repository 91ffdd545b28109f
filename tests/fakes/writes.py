"""The fake GitHub's routes that write to issues."""

import re
from datetime import timedelta

from tests.fakes.rest import as_json


def answer(github, method, path, sent):
    """Each write moves the clock on by a second, so that no two share an instant."""
    if not github.may_write:
        needed = {"X-Accepted-GitHub-Permissions": "issues=write"}
        return 403, {"message": "Resource not accessible by integration"}, needed
    repo, number, comments = re.fullmatch(
        r"/repos/(.+)/issues(?:/(\d+)(/comments)?)?", path
    ).groups()
    assert method == ("PATCH" if number and not comments else "POST")
    repo = github.home(repo)
    github.now += timedelta(seconds=1)
    now, login = github.now, github.login
    association = "NONE" if login.endswith("[bot]") else "MEMBER"

    if number is None:
        details = {"author": login, "association": association, "labels": ()}
        issue = github.add(sent["title"], sent["body"], repo=repo, at=now, **details)
        return 201, as_json(github, issue), {}

    issue = github.issues[f"{repo}!{number}"]
    gone = github.state(issue).gone
    if gone == "transferred":
        return 301, {}, {"Location": f"{github.url}/repos/else/where/issues/{number}"}
    if gone:
        return 410, {"message": "This issue was deleted"}, {}
    if comments:
        if issue.is_locked:
            return 403, {"message": "Unable to create comment because issue is locked."}, {}
        issue.comment(now, sent["body"], actor=login, association=association)
        return 201, {"id": len(issue.life)}, {}

    if "body" in sent:
        issue.edit(now, sent["body"])
    if sent.get("state") == "closed":
        issue.close(now, actor=login, reason=sent["state_reason"])
    if sent.get("state") == "open":
        issue.then("reopened", now, actor=login)
    return 200, as_json(github, issue), {}
