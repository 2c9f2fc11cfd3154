"""nginx with deploy/nginx.conf, in front of servers on loopback."""

from pathlib import Path

import httpx

from tests.support.processes import Process, find_program, free_port

_SITE = Path(__file__).parents[2] / "deploy" / "nginx.conf"
_SPOOLS = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]


class Proxy(Process):
    def __init__(self, servers):
        self.program = find_program("nginx", also=["/usr/sbin"])
        super().__init__()
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        # A fixed group stands in for the name that Docker resolves to the replicas.
        site = _SITE.read_text().replace("api:8000", "replicas")
        site = site.replace("listen 8080", f"listen 127.0.0.1:{port}")
        site = "\n".join(line for line in site.splitlines() if "resolver" not in line)
        replicas = "".join(f"server 127.0.0.1:{s.port} max_fails=0;" for s in servers)
        spools = "".join(f"{name}_temp_path {name};" for name in _SPOOLS)
        (self.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {}\n"
            f"http {{ {spools} upstream replicas {{ {replicas} }}\n{site}\n}}"
        )

    def command(self):
        return [self.program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def is_ready(self):
        try:
            httpx.get(f"{self.url}/healthz", trust_env=False, verify=False)
        except httpx.TransportError:
            return False
        return True
