"""A lean HTTP client and a simulated annotator. They share the machine's cores with the server."""

import asyncio
import itertools
import json
import random
from contextlib import aclosing, closing
from dataclasses import dataclass

import httptools

PATIENCE = 120


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes

    def json(self):
        if not 200 <= self.status < 300:
            raise RuntimeError(f"HTTP {self.status}: {self.body[:300]}")
        return json.loads(self.body)


class Connection:
    """One request at a time to a port on loopback, kept alive where the server allows it."""

    def __init__(self, port, authorization=None):
        self._port = port
        self._common = {"Host": f"127.0.0.1:{port}", "Content-Type": "application/json"}
        if authorization:
            self._common["Authorization"] = authorization
        self._reader = self._writer = None

    async def request(self, method, path, body=None, headers=None):
        async with asyncio.timeout(PATIENCE):
            parser = await self._send(method, path, body, headers)
            while not self._complete:
                await self._receive(parser)
        if not self._keep_alive:
            self.close()
        return Reply(parser.get_status_code(), self._headers, bytes(self._body))

    async def events(self, path):
        """The data of each server-sent event."""
        parser = await self._send("GET", path, None, None)
        while not self._complete:
            await self._receive(parser)
            *lines, self._body = self._body.split(b"\n")
            for line in lines:
                if line.startswith(b"data:"):
                    yield json.loads(line[5:])
        raise ConnectionError(f"The stream ended, with status {parser.get_status_code()}.")

    def close(self):
        if self._writer:
            self._writer.close()
        self._reader = self._writer = None

    async def _send(self, method, path, body, headers):
        if self._reader is None or self._reader.at_eof():
            self.close()
            self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        content = b"" if body is None else json.dumps(body).encode()
        fields = self._common | {"Content-Length": len(content)} | (headers or {})
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        self._writer.write(f"{method} {path} HTTP/1.1\r\n{head}\r\n".encode() + content)
        self._headers, self._body, self._complete = {}, bytearray(), False
        self._parser = httptools.HttpResponseParser(self)
        return self._parser

    async def _receive(self, parser):
        if not (data := await self._reader.read(1 << 16)):
            raise ConnectionError("The server closed the connection mid-reply.")
        parser.feed_data(data)

    # httptools calls these three.
    def on_header(self, name, value):
        self._headers[name.decode().lower()] = value.decode()

    def on_body(self, data):
        self._body += data

    def on_message_complete(self):
        self._complete, self._keep_alive = True, self._parser.should_keep_alive()


async def annotate(connections, job, pool, seed):
    """Answer for ever, on the connections in turn. Yields each acknowledged query and label."""
    rng, turn = random.Random(seed), {"status": "wait", "retry_after": 0}
    for connection in itertools.cycle(connections):
        if turn["status"] == "done":
            raise RuntimeError(f"The job ended early: {turn['reason']}")
        if turn["status"] == "wait":
            await asyncio.sleep(turn["retry_after"])
            turn = (await connection.request("POST", f"/v1/jobs/{job}/queries")).json()
            continue
        query, label = turn["query"]["id"], pool.label(turn["query"]["item"]["id"], rng)
        reply = await connection.request("PUT", f"/v1/queries/{query}/answer", {"label": label})
        turn = reply.json()["next"]
        yield query, label


async def collect_answers(server, job, pool, tokens, count, on_answer=lambda: None):
    """Annotators answer with no pause until there are exactly `count` answers."""
    tickets = iter(range(count))

    async def work(seed, token):
        with closing(Connection(server.port, f"Bearer {token}")) as connection:
            async with aclosing(annotate([connection], job, pool, seed)) as answers:
                for _ in tickets:
                    await anext(answers)
                    on_answer()

    await asyncio.gather(*(work(seed, token) for seed, token in enumerate(tokens)))
