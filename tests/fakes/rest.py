"""The fake GitHub's REST side."""

import re
from datetime import datetime
from urllib.parse import urlencode

from tracker.times import iso


def answer(github, path, query):
    if path == "/search/issues":
        matches = github.search(query["q"])
        page = int(query["page"])
        if page > 10:
            return 422, {"message": "Only the first 1000 search results are available"}, {}
        items = [as_json(github, issue) for issue in matches[100 * (page - 1) : 100 * page]]
        return 200, {"total_count": len(matches), "incomplete_results": False, "items": items}, {}
    if "/actions/" in path:
        return github.actions.answer(github.link_root + path, query)
    match = re.fullmatch(r"/repos/([^/]+/[^/]+)(/issues)?(?:/(\d+))?(/timeline)?", path)
    if not match or not github.has(match[1]):
        return 404, {"message": "Not Found"}, {}
    name = match[1]
    home = github.home(name)
    current = github.renamed.get(home, home)
    if current != name:
        moved = f"{github.url}{path.replace(name, current)}?{urlencode(query)}"
        return 301, {"message": "Moved Permanently"}, {"Location": moved}
    if match[4]:
        return _timeline(github, github.issues.get(f"{home}!{match[3]}"))
    if match[3]:
        return _one(github, github.issues.get(f"{home}!{match[3]}"))
    if match[2]:
        return _list(github, name, path, query)
    fields = {"full_name": current, "default_branch": github.actions.default_branch}
    return 200, fields | github.repository_fields, {}


def _one(github, issue):
    if issue is None or issue.number in github.hidden_from_rest:
        return 404, {"message": "Not Found"}, {}
    if github.state(issue).gone == "deleted":
        return 410, {"message": "This issue was deleted"}, {}
    return 200, as_json(github, issue), {}


def _timeline(github, issue):
    reply = _one(github, issue)
    if reply[0] != 200:
        return reply
    events = []
    for kind, at, details in issue.life:
        if at <= github.now - github.lag:
            event = {"event": "commented" if kind == "comment" else kind, "created_at": iso(at)}
            event["user"] = {"login": details.get("actor")}
            event["author_association"] = details.get("association", "NONE")
            events.append(event | {"body": details.get("body")})
    return 200, events, {}


def _list(github, name, path, query):
    assert query["state"] == "all"
    since = datetime.fromisoformat(query.get("since", "1970-01-01T00:00:00Z"))
    listed = github.listing(name, since, pulls=True)
    listed = [issue for issue in listed if issue.number not in github.hidden_from_rest]
    if query["sort"] == "created":
        listed.sort(key=lambda issue: -issue.number)
    start = int(query.get("after", 0))
    link = f'<{github.link_root}{path}?{urlencode(query | {"after": start + 100})}>; rel="next"'
    headers = {"Link": link} if start + 100 < len(listed) else {}
    return 200, [as_json(github, issue) for issue in listed[start : start + 100]], headers


def as_json(github, issue):
    state = github.state(issue)
    home = "else/where" if state.gone else github.renamed.get(issue.repo, issue.repo)
    return {
        "id": 900_000 + issue.number,
        "node_id": issue.id,
        "number": issue.number,
        "html_url": issue.url,
        "repository_url": f"https://api.github.com/repos/{home}",
        "title": state.title,
        "body": state.body or None,
        "state": "closed" if state.closed else "open",
        "state_reason": state.reason,
        "locked": issue.is_locked,
        "comments": sum(item["__typename"] == "IssueComment" for item in state.timeline),
        "created_at": iso(issue.at),
        "updated_at": iso(state.updated),
        "closed_at": state.closed and iso(state.closed),
        "user": issue.author and {"login": issue.author},
        "author_association": issue.association,
        "labels": [{"name": name} for name in state.labels],
        "assignees": [{"login": name} for name in issue.assignees],
    } | ({"pull_request": {"url": issue.url}} if issue.is_pull else {})
