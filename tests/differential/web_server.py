"""The web server and proxy that the `uri` and `get_url` cases talk to."""

from __future__ import annotations

import gzip
import json
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl

Response = tuple[int, list[tuple[str, str]], bytes]


class Handler(BaseHTTPRequestHandler):
    """Answers by path. `/with` sends the headers in its query; any unknown path echoes the request as JSON."""

    def response(self) -> Response:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        path, _, query = self.path.partition("?")
        headers = parse_qsl(query)
        if path.startswith("/status/"):
            return int(path[-3:]), headers, b"status"
        if path == "/private" and "Authorization" not in self.headers:
            return 401, [("WWW-Authenticate", 'Basic realm="r"')], b""
        echo = json.dumps([self.command, self.path, dict(self.headers), sent], sort_keys=True).encode()
        fixed: dict[str, Response] = {
            "/file.txt": (304 if "If-Modified-Since" in self.headers else 200, [], b"payload\n"),
            "/moved": (302, [("Location", "/file.txt")], b""),
            "/loop": (302, [("Location", "loop")], b""),
            "/missing": (404, [], b"gone"),
            "/with": (200, headers, b'"caf\xe9"'),
            "/packed": (200, [("Content-Encoding", "gzip")], gzip.compress(b"plain", mtime=0)),
        }
        return fixed.get(path, (200, [("Content-Type", "application/json")], echo))

    def answer(self) -> None:
        status, headers, body = self.response()
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", str(len(body)))]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD" and status != 304:
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, format: str, *args: Any) -> None:
        pass
