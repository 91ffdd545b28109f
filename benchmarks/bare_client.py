"""The floor of a backfill: the tracker's queries, sent and decoded, and nothing else."""

import os
from typing import Any

import httpx

from tracker.sources.github import queries

_TRACKED_PREFIXES = ("DISABLED", "UNSTABLE")
_BATCH_SIZE = 50  # the same as the tracker's


def backfill(client: httpx.Client) -> None:
    """Scan every issue's title, and then fetch the tracked ones."""
    ids = _tracked_ids(client)
    for start in range(0, len(ids), _BATCH_SIZE):
        _ask(client, queries.ISSUES, ids=ids[start : start + _BATCH_SIZE])


def _tracked_ids(client: httpx.Client) -> list[str]:
    ids = []
    cursor = None
    while True:
        page = _ask(client, queries.SCAN, after=cursor)["repository"]["issues"]
        for issue in page["nodes"]:
            if issue["title"].startswith(_TRACKED_PREFIXES):
                ids.append(issue["id"])
        if not page["pageInfo"]["hasNextPage"]:
            return ids
        cursor = page["pageInfo"]["endCursor"]


def _ask(client: httpx.Client, query: str, **variables: Any) -> Any:
    request = {"query": query, "variables": {"owner": "pytorch", "name": "pytorch", **variables}}
    return client.post("/graphql", json=request).json()["data"]


def main() -> None:
    headers = {"Authorization": f"Bearer {os.environ['GITHUB_TOKEN']}"}
    with httpx.Client(base_url=os.environ["GITHUB_API_URL"], headers=headers, timeout=60) as client:
        backfill(client)


if __name__ == "__main__":
    main()
