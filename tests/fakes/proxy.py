"""An HTTP proxy on loopback that wants a login, and tunnels to loopback only."""

import base64
import select
import socket

from tests.fakes.server import Handler, Loopback

PROXY_PASSWORD = "pr0xy-s3cret"
_LOGIN = base64.b64encode(f"bot:{PROXY_PASSWORD}".encode()).decode()


class Proxy(Loopback):
    def __init__(self):
        super().__init__(_Handler)
        self.address = f"http://bot:{PROXY_PASSWORD}@127.0.0.1:{self.server_port}"
        self.tunnels = []  # the host and port of each
        self.refusal = None  # a status to answer every tunnel with


class _Handler(Handler):
    def do_CONNECT(self):
        host, _, port = self.path.rpartition(":")
        if self.headers.get("Proxy-Authorization") != f"Basic {_LOGIN}":
            self.refuse(407)
        elif self.server.refusal or host != "127.0.0.1":
            self.refuse(self.server.refusal or 403)
        else:
            self.tunnel(int(port))

    def do_GET(self):
        self.read_body()
        self.refuse(407)

    do_POST = do_GET

    def refuse(self, status):
        self.send_response(status, f"Not with {PROXY_PASSWORD}")  # as a careless proxy might
        self.send_header("Proxy-Authenticate", 'Basic realm="proxy"')
        self.send_header("Content-Length", "0")
        self.end_headers()

    def tunnel(self, port):
        self.server.tunnels.append(self.path)
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", port)) as upstream:
            self.send_response(200)
            self.end_headers()
            other_end = {self.connection: upstream, upstream: self.connection}
            while True:
                readable, _, _ = select.select(other_end, [], [])
                for end in readable:
                    data = end.recv(65536)
                    if not data:
                        return
                    other_end[end].sendall(data)
