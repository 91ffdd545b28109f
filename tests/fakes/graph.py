"""The fake GitHub's GraphQL side."""

from datetime import datetime
from functools import cache
from pathlib import Path

from graphql import GraphQLError, build_schema, execute_sync, parse, validate

from tests.fakes.issues import actor
from tracker.times import iso

SCHEMA = build_schema(Path(__file__).with_name("schema.graphql").read_text())


@cache
def _document(query):
    document = parse(query)
    assert not validate(SCHEMA, document)
    return document


def answer(github, request):
    root = {
        "repository": lambda _, owner, name: _repository(github, f"{owner}/{name}"),
        "node": lambda _, **args: _node(github, args["id"]),
        "nodes": lambda _, ids: _nodes(github, ids),
        "search": lambda _, query, first, after=None, **__: _page(
            github.search(query)[:1000], first, after, lambda issue: _issue(github, issue)
        ),
    }
    document = _document(request["query"])
    reply = execute_sync(SCHEMA, document, root, variable_values=request["variables"]).formatted
    for error in reply.get("errors", ()):
        error["type"] = error["message"]
    return reply


def _page(items, first, after, shape=lambda item: item):
    start = int(after or 0)
    end = min(start + first, len(items))
    return {
        "totalCount": len(items),
        "pageInfo": {
            "hasNextPage": end < len(items),
            "endCursor": str(end) if end > start else None,
        },
        "nodes": [shape(item) for item in items[start:end]],
    }


def _paged(items):
    return lambda _, first, after=None, **__: _page(items, first, after)


def _repository(github, name):
    if not github.has(name):
        return GraphQLError("NOT_FOUND")

    def issues(_, first, after=None, **args):
        since = args.get("filterBy", {}).get("since")
        listed = github.listing(name, since and datetime.fromisoformat(since))
        return _page(listed, first, after, lambda issue: _issue(github, issue))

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
    return None if issue.number in github.always_null else _issue(github, issue)


def _issue(github, issue):
    state = github.state(issue)
    edits = [{"editedAt": iso(at), "diff": body} for at, body in reversed(state.bodies)]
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
        "repository": {"id": "else/where" if state.gone else issue.repo},
        "labels": _paged([{"name": name} for name in state.labels]),
        "assignees": _paged([{"login": name} for name in issue.assignees]),
        "userContentEdits": _paged(edits if len(edits) > 1 else []),
        "timelineItems": _paged(github.spoil_timeline(state.timeline)),
    }
