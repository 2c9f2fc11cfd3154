"""The how-to's program runs as printed, against a stand-in for an LLM."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from tests.service.drivers import Driver, table

PAGE = Path(__file__).parents[2] / "docs" / "how-to" / "let-an-llm-annotate.md"
REPLIES = {"warm": "Pos.", "cold": " neg\n", "odd": "It is not pos"}


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        task, item = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        assert self.path == "/v1/chat/completions"
        assert task["content"].endswith("neg, pos")
        self.send_response(200)
        self.end_headers()
        reply = {"choices": [{"message": {"content": REPLIES[item["content"]]}}]}
        self.wfile.write(json.dumps(reply).encode())


def test_the_program_answers_as_a_machine(server, monkeypatch):
    rows = [(text, text, "pos", "neg") for text in REPLIES]
    job = Driver.create(server, table(["id", "text", "pred:a", "pred:b"], rows))
    with HTTPServer(("127.0.0.1", 0), StandIn) as llm:
        threading.Thread(target=llm.serve_forever, daemon=True).start()
        for name, value in {
            "ULAM_URL": server.url,
            "ULAM_TOKEN": server.admin_token,
            "JOB": job.id,
            "LLM_URL": f"http://127.0.0.1:{llm.server_port}/v1",
            "LLM_KEY": "none",
            "LLM_MODEL": "stand-in",
            "no_proxy": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, value)
        exec(re.search(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1], {})
        llm.shutdown()
    given = {(row["item"], row["label"], row["machine"]) for row in job.lines("answers")}
    assert given == {("warm", "pos", True), ("cold", "neg", True)}
