"""The GraphQL queries."""

from dataclasses import dataclass

_PAGE = "pageInfo { hasNextPage endCursor }"
_STUBS = _PAGE + " nodes { ... on Issue { id number title updatedAt } }"
_ACTOR = "{ __typename login }"
_TIMELINE_TYPES = "[CLOSED_EVENT, REOPENED_EVENT, RENAMED_TITLE_EVENT, ISSUE_COMMENT]"
_TIMELINE_FIELDS = f"""
  __typename
  ... on ClosedEvent {{
    createdAt stateReason actor {_ACTOR}
    closer {{ ... on Commit {{ url messageHeadline }} ... on PullRequest {{ url title }} }}
  }}
  ... on ReopenedEvent {{ createdAt actor {_ACTOR} }}
  ... on RenamedTitleEvent {{ createdAt previousTitle currentTitle }}
  ... on IssueComment {{ createdAt url body author {_ACTOR} authorAssociation }}
"""


@dataclass(frozen=True, slots=True)
class ConnectionQuery:
    """One of an issue's lists, which GitHub serves in pages."""

    arguments: str
    fields: str  # to request for each entry


CONNECTIONS = {
    "labels": ConnectionQuery(arguments="first: 100", fields="name"),
    "assignees": ConnectionQuery(arguments="first: 20", fields="login"),
    "userContentEdits": ConnectionQuery(arguments="first: 30", fields="editedAt diff"),
    "timelineItems": ConnectionQuery(
        arguments=f"first: 100, itemTypes: {_TIMELINE_TYPES}", fields=_TIMELINE_FIELDS
    ),
}


def _one_page(name: str, more_arguments: str = "") -> str:
    """The part of a query that asks for a page of a connection."""
    connection = CONNECTIONS[name]
    arguments = connection.arguments + more_arguments
    return f"{name}({arguments}) {{ {_PAGE} nodes {{ {connection.fields} }} }}"


_FIRST_PAGES = " ".join(_one_page(name) for name in CONNECTIONS)

REPOSITORY = """
query Repository($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { nameWithOwner }
}"""

VIEWER = "query Viewer { viewer { login } }"

SEARCH = f"""
query Search($text: String!, $after: String) {{
  search(query: $text, type: ISSUE, first: 100, after: $after) {{ {_STUBS} }}
}}"""

SCAN = f"""
query Scan($owner: String!, $name: String!, $after: String) {{
  repository(owner: $owner, name: $name) {{
    issues(first: 100, after: $after, orderBy: {{field: CREATED_AT, direction: ASC}}) {{
      totalCount {_STUBS}
    }}
  }}
}}"""

# Newest first: an issue that changes while we page can then only be seen twice or next time.
CHANGES = f"""
query Changes($owner: String!, $name: String!, $after: String, $since: DateTime!) {{
  repository(owner: $owner, name: $name) {{
    issues(
      first: 100, after: $after, filterBy: {{since: $since}},
      orderBy: {{field: UPDATED_AT, direction: DESC}}
    ) {{ {_STUBS} }}
  }}
}}"""

# The repository is asked for too: a token that has lost access sees every issue as not found.
# $again is for issues that came with null entries: it shows whether the first rename is null.
ISSUES = f"""
query Issues($owner: String!, $name: String!, $ids: [ID!]!, $again: Boolean!) {{
  repository(owner: $owner, name: $name) {{ id }}
  nodes(ids: $ids) {{
    ... on Issue {{
      id number url title body createdAt updatedAt closedAt state stateReason
      author {_ACTOR} authorAssociation
      repository {{ id }}
      {_FIRST_PAGES}
      firstRename: timelineItems(first: 1, itemTypes: [RENAMED_TITLE_EVENT]) @include(if: $again) {{
        nodes {{ __typename }}
      }}
    }}
  }}
}}"""

# For each connection, the query for a further page of it.
MORE = {
    name: f"""
    query More($id: ID!, $after: String) {{
      node(id: $id) {{ ... on Issue {{ {_one_page(name, ", after: $after")} }} }}
    }}"""
    for name in CONNECTIONS
}
