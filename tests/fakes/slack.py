"""A Slack webhook on loopback that enforces Slack's limits."""

import json
from collections import deque

from tests.fakes.server import Handler, Loopback

SECRET = "T000/B000/s3cr3tpath"


class FakeSlack(Loopback):
    def __init__(self):
        super().__init__(_Handler)
        self.messages = []
        self.script = deque()  # the replies to the next posts
        self.on_post = lambda: None  # runs while the sender waits for the answer

    @property
    def webhook(self):
        return f"{self.url}/services/{SECRET}"


def breaks_a_limit(message):
    blocks = message.get("blocks", [])
    longest = {"header": 150, "section": 3000}
    return (
        not message.get("text")
        or len(blocks) > 50
        or len(json.dumps(message)) > 10_000
        or any(not 0 < len(block["text"]["text"]) <= longest[block["type"]] for block in blocks)
    )


class _Handler(Handler):
    def do_POST(self):
        message = json.loads(self.read_body())
        self.server.on_post()
        if self.server.script:
            self.reply(*self.server.script.popleft())
        elif self.path.split("/")[1] == "apprise":
            self.server.messages.append(message)
            self.reply(200, b"ok", {})
        elif not self.path.endswith(SECRET):
            self.reply(404, b"no_service", {})
        elif breaks_a_limit(message):
            self.reply(400, b"invalid_blocks", {})
        else:
            self.server.messages.append(message)
            self.reply(200, b"ok", {})
