import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.asked.append(self.path)
        page = site.pages.get(self.path, site.otherwise)
        with suppress(OSError):
            page = page(self) if callable(page) else page
            if isinstance(page, int):
                self.reply(page)
            elif page is not None:
                body = page if isinstance(page, bytes) else page.encode()
                kind = "text/plain" if self.path.endswith((".txt", ".md")) else "text/html"
                validators = {"ETag": f'"{hash(body)}"'} if site.validates else {}
                if self.headers["If-None-Match"] == validators.get("ETag", ""):
                    self.reply(304)
                else:
                    site.sent.append(self.path)
                    self.reply(200, {"Content-Type": kind} | validators, body)

    def reply(self, status, headers=(), body=b""):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site():
    """A server on loopback. Each of its `pages` is a body, a status, or a function of the request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(64)
        server.pages, server.otherwise, server.validates = {}, 404, True
        server.asked, server.sent = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
