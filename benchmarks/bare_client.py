"""The floor of a backfill: the tracker's queries, sent and decoded, and nothing else."""

import os
from typing import Any

import httpx

from tracker.sources.github import queries

client = httpx.Client(headers={"Authorization": f"Bearer {os.environ['GITHUB_TOKEN']}"}, timeout=60)


def ask(query: str, **variables: Any) -> Any:
    request = {"query": query, "variables": {"owner": "pytorch", "name": "pytorch", **variables}}
    return client.post(f"{os.environ['GITHUB_API_URL']}/graphql", json=request).json()["data"]


def backfill() -> None:
    ids, page = [], {"hasNextPage": True, "endCursor": None}
    while page["hasNextPage"]:
        found = ask(queries.SCAN, after=page["endCursor"])["repository"]["issues"]
        ids += [x["id"] for x in found["nodes"] if x["title"].startswith(("DISABLED", "UNSTABLE"))]
        page = found["pageInfo"]
    for start in range(0, len(ids), 50):
        ask(queries.ISSUES, ids=ids[start : start + 50])


if __name__ == "__main__":
    backfill()
