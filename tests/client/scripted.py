"""A loopback server that misbehaves to order."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

HANG_UP = None


def reply(status=200, body=None, **headers):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return status, content, {"Content-Length": len(content)} | named


def problem(status, detail="Not now.", **headers):
    return reply(status, {"title": "Problem", "status": status, "detail": detail}, **headers)


@contextmanager
def scripted(*replies):
    """Gives these replies in order, and the last for ever. `.seen` lists the requests."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            seen.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            planned = replies[min(len(seen), len(replies)) - 1]
            if planned is not HANG_UP:
                status, content, headers = planned
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", seen=seen)
        finally:
            server.shutdown()
