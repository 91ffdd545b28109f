"""The fake GitHub's GraphQL side."""

from datetime import datetime
from functools import cache, partial
from pathlib import Path

from graphql import GraphQLError, build_schema, execute_sync, parse, validate

from tests.fakes.issues import actor
from tracker.times import iso

SCHEMA = build_schema(Path(__file__).with_name("schema.graphql").read_text())


_ITEM_TYPES = {
    "ClosedEvent": "CLOSED_EVENT",
    "ReopenedEvent": "REOPENED_EVENT",
    "RenamedTitleEvent": "RENAMED_TITLE_EVENT",
    "IssueComment": "ISSUE_COMMENT",
}


def failure(error_type, message):
    """An error to put in the place of a field. A bare GraphQLError's message is its type too."""
    return GraphQLError(message, extensions={"type": error_type})


@cache
def _document(query):
    document = parse(query)
    assert not validate(SCHEMA, document)
    return document


def answer(github, request):
    root = {
        "viewer": {"login": github.login},
        "repository": lambda _, owner, name: _repository(github, f"{owner}/{name}"),
        "node": lambda _, **args: _node(github, args["id"]),
        "nodes": lambda _, ids: _nodes(github, ids),
        "search": lambda _, query, first, after=None, **__: _search(github, query, first, after),
    }
    document = _document(request["query"])
    reply = execute_sync(SCHEMA, document, root, variable_values=request["variables"]).formatted
    for error in reply.get("errors", ()):
        error["type"] = error.pop("extensions", {}).get("type", error["message"])
    more_errors = github.add_errors(request)
    if more_errors:
        reply["errors"] = reply.get("errors", []) + more_errors
    return reply


def _page(items, first, after, shape=lambda position, item: item):
    start = int(after or 0)
    end = min(start + first, len(items))
    return {
        "totalCount": len(items),
        "pageInfo": {
            "hasNextPage": end < len(items),
            "endCursor": str(end) if end > start else None,
        },
        "nodes": [shape(position, items[position]) for position in range(start, end)],
    }


def _paged(github, connection, items):
    def resolve(_, first, after=None):
        return _page(items, first, after, partial(github.spoil_entry, connection))

    return resolve


def _timeline(github, items):
    def resolve(_, first, after=None, **args):
        # An entry is spoilt by its place in the whole timeline, whichever types are asked for.
        wanted = []
        for position, item in enumerate(github.spoil_timeline(items)):
            if _ITEM_TYPES[item["__typename"]] in args["itemTypes"]:
                wanted.append(github.spoil_entry("timelineItems", position, item))
        return _page(wanted, first, after)

    return resolve


def _listing(github, connection, issues, first, after):
    def shape(position, issue):
        return github.spoil_entry(connection, position, _issue(github, issue))

    return _page(issues, first, after, shape)


def _search(github, query, first, after):
    if "search" in github.forbidden:
        return failure("FORBIDDEN", github.forbidden["search"])
    return _listing(github, "search", github.search(query)[:1000], first, after)


def _repository(github, name):
    if not github.has(name):
        return GraphQLError("NOT_FOUND")
    if "repository" in github.forbidden:
        return failure("FORBIDDEN", github.forbidden["repository"])

    def issues(_, first, after=None, **args):
        since = args.get("filterBy", {}).get("since")
        listed = github.listing(name, since and datetime.fromisoformat(since))
        return _listing(github, "changes" if since else "scan", listed, first, after)

    home = github.home(name)
    return {"id": home, "nameWithOwner": github.renamed.get(home, home), "issues": issues}


def _nodes(github, ids):
    served = ids[: github.most_nodes]
    refused = [GraphQLError("RESOURCE_LIMITS_EXCEEDED")] * (len(ids) - len(served))
    return [_node(github, node_id) for node_id in served] + refused


def _node(github, node_id):
    issue = github.issues.get(node_id)
    if issue is None or not github.has(issue.repo) or github.state(issue).gone == "deleted":
        return GraphQLError("NOT_FOUND")
    if issue.number in github.forbidden:
        return failure("FORBIDDEN", github.forbidden[issue.number])
    return None if issue.number in github.always_null else _issue(github, issue)


def _issue(github, issue):
    state = github.state(issue)
    edits = [{"editedAt": iso(at), "diff": body} for at, body in reversed(state.bodies)]
    edits = github.spoil_edits(edits) if len(edits) > 1 else []
    return {
        "__typename": "Issue",
        "id": issue.id,
        "number": issue.number,
        "url": issue.url,
        "title": state.title,
        "body": state.body,
        "state": "CLOSED" if state.closed else "OPEN",
        "stateReason": state.reason and state.reason.upper(),
        "createdAt": iso(issue.at),
        "updatedAt": iso(state.updated),
        "closedAt": state.closed and iso(state.closed),
        "author": actor(issue.author),
        "authorAssociation": issue.association,
        "repository": {"id": "else/where" if state.gone else issue.repo},
        "labels": _paged(github, "labels", [{"name": name} for name in state.labels]),
        "assignees": _paged(github, "assignees", [{"login": name} for name in issue.assignees]),
        "userContentEdits": _paged(github, "userContentEdits", edits),
        "timelineItems": _timeline(github, state.timeline),
    }
