"""A private Redis that keeps nothing on disk, so that a restart wipes it."""

import redis

from tests.support.processes import Process, find_program, free_port

_PASSWORD = "redis-password-for-tests"


class Redis(Process):
    def __init__(self):
        self._program = find_program("redis-server")
        super().__init__()
        self.port = free_port()
        self.url = f"redis://:{_PASSWORD}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def command(self):
        address = ["--bind", "127.0.0.1", "--port", self.port]
        return [self._program, *address, "--save", "", "--requirepass", _PASSWORD]

    def is_ready(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False

    def close(self):
        self.client.close()
        super().close()
