"""The web server and proxy that the `uri` and `get_url` cases talk to."""

from __future__ import annotations

import gzip
import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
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


class Server(ThreadingHTTPServer):
    def handle_error(self, request: Any, client_address: Any) -> None:
        """Several cases hang up on purpose."""


def start(port: int, context: ssl.SSLContext | None = None) -> None:
    server = Server(("127.0.0.1", port), Handler)
    if context:
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def start_all(folder: Path) -> None:
    """HTTP on 8080. HTTPS as `own` on 8443, as `known` on 8444, and on 8445 only for a client that is `own`.

    Each name's certificate and key are in `folder`. The system comes to trust `known`.
    """
    folder.mkdir()
    script = """
        for name in own known; do
          openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$name \\
            -addext subjectAltName=DNS:localhost -keyout $name.key -out $name.crt
        done
        cat known.crt >> /etc/ssl/certs/ca-certificates.crt
        cp known.crt /etc/ssl/certs/$(openssl x509 -hash -noout -in known.crt).0
    """
    subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, check=True)
    start(8080)
    for port, name in ((8443, "own"), (8444, "known"), (8445, "known")):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / f"{name}.crt", folder / f"{name}.key")
        if port == 8445:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(folder / "own.crt")
        start(port, context)
