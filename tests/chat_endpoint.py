"""A scripted chat completions endpoint on a loopback port, in OpenAI's streaming format."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Whole(NamedTuple):
    """A response that is not a stream."""

    status: int
    body: str
    headers: tuple = (("Content-Type", "application/json"),)


def chunk(finish_reason=None, **delta):
    choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
    body = {
        "id": "chatcmpl-1",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": "m",
        "choices": [choice],
    }
    return f"data: {json.dumps(body)}\n\n"


DONE = "data: [DONE]\n\n"


def in_fragments(text, size=7):
    return [text[start : start + size] for start in range(0, len(text), size)]


def says(text):
    words = (chunk(content=fragment) for fragment in in_fragments(text))
    return [": keep-alive\n\n", chunk(role="assistant", content=""), *words, chunk("stop"), DONE]


def calls(*wanted):
    """Each call is a name and its arguments, as an object or as the model's own text."""
    stream = [chunk(role="assistant", content=None)]
    for index, (name, arguments) in enumerate(wanted):
        opening = {"index": index, "id": f"call_{index}", "type": "function"}
        stream.append(chunk(tool_calls=[opening | {"function": {"name": name, "arguments": ""}}]))
        for fragment in in_fragments(arguments if isinstance(arguments, str) else json.dumps(arguments)):
            stream.append(chunk(tool_calls=[{"index": index, "function": {"arguments": fragment}}]))
    return [*stream, chunk("tool_calls"), DONE]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body | {"path": self.path, "key": self.headers["Authorization"]})
        response = self.server.responses.pop(0)
        if isinstance(response, Whole):
            status, parts, headers = response.status, [response.body], response.headers
        else:
            status, parts, headers = 200, response, [("Content-Type", "text/event-stream")]
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        with suppress(ConnectionError):
            for part in parts:
                if callable(part):
                    part(self.connection)
                else:
                    self.wfile.write(part.encode())

    def log_message(self, *arguments):
        pass


class ChatEndpoint(ThreadingHTTPServer):
    def script(self, *responses):
        """One response for each request to come. A function in a stream is called with the socket."""
        self.responses, self.requests = list(responses), []

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}/v1"


@contextmanager
def chat_endpoint():
    with ChatEndpoint(("127.0.0.1", 0), _Handler) as server:
        server.script()
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
