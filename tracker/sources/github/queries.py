"""The GraphQL queries."""

_PAGE = "pageInfo { hasNextPage endCursor }"
_STUBS = _PAGE + " nodes { ... on Issue { id number title updatedAt } }"
_ACTOR = "{ __typename login }"

# An issue's connections: their extra arguments and the fields of their nodes.
CONNECTIONS = {
    "labels": ("first: 100", "name"),
    "assignees": ("first: 20", "login"),
    "userContentEdits": ("first: 30", "editedAt diff"),
    "timelineItems": (
        "first: 100, itemTypes: [CLOSED_EVENT, REOPENED_EVENT, RENAMED_TITLE_EVENT, ISSUE_COMMENT]",
        """
        __typename
        ... on ClosedEvent {
          createdAt stateReason actor ACTOR
          closer { ... on Commit { url messageHeadline } ... on PullRequest { url title } }
        }
        ... on ReopenedEvent { createdAt actor ACTOR }
        ... on RenamedTitleEvent { createdAt previousTitle currentTitle }
        ... on IssueComment { createdAt url body author ACTOR }
        """.replace("ACTOR", _ACTOR),
    ),
}


def _connection(name: str, after: str = "") -> str:
    arguments, fields = CONNECTIONS[name]
    return f"{name}({arguments}{after}) {{ {_PAGE} nodes {{ {fields} }} }}"


REPOSITORY = """
query Repository($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { nameWithOwner }
}"""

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
ISSUES = f"""
query Issues($owner: String!, $name: String!, $ids: [ID!]!) {{
  repository(owner: $owner, name: $name) {{ id }}
  nodes(ids: $ids) {{
    ... on Issue {{
      id number url title body createdAt updatedAt closedAt state stateReason
      author {_ACTOR}
      repository {{ id }}
      {" ".join(map(_connection, CONNECTIONS))}
    }}
  }}
}}"""

MORE = {
    name: f"""
    query More($id: ID!, $after: String!) {{
      node(id: $id) {{ ... on Issue {{ {_connection(name, ", after: $after")} }} }}
    }}"""
    for name in CONNECTIONS
}
