"""The files under deploy/, each checked by its own tool. None of this needs a container engine."""

import json
import os
import re
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from tests.support import find_program
from tests.support.proxy import Proxy
from ulam.settings import Settings

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
SECRETS = ["POSTGRES_PASSWORD", "REDIS_PASSWORD", "ULAM_ADMIN_TOKEN", "GRAFANA_PASSWORD"]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT, **options)


def compose_config(env_file, secrets):
    is_plugin = shutil.which("docker") and run("docker", "compose", "version").returncode == 0
    program = ["docker", "compose"] if is_plugin else [find_program("docker-compose")]
    files = ["-f", "docker-compose.yml", "-f", "deploy/monitoring/compose.yml"]
    env = {name: os.environ.get(name, "") for name in ["PATH", "HOME"]}
    env_file.write_text("".join(f"{name}=0123abcd\n" for name in secrets))
    return run(*program, "--env-file", env_file, *files, "config", env=env)


def test_compose_accepts_the_files_and_ulam_their_settings(tmp_path, monkeypatch):
    result = compose_config(tmp_path / "env", SECRETS)
    assert result.returncode == 0, result.stderr
    services = yaml.safe_load(result.stdout)["services"]
    assert all("healthcheck" in service for service in services.values())
    assert {name for name in services if "ports" in services[name]} == {
        "proxy",
        "prometheus",
        "grafana",
    }
    for name, value in services["api"]["environment"].items():
        assert name.removeprefix("ULAM_").lower() in Settings.model_fields
        monkeypatch.setenv(name, value)
    assert Settings().database == "postgresql://ulam:0123abcd@postgres/ulam"


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(tmp_path, missing):
    result = compose_config(tmp_path / "env", set(SECRETS) - {missing})
    assert result.returncode != 0
    assert "put it in .env" in result.stderr


def test_every_file_that_is_mounted_or_copied_exists():
    compose = (ROOT / "docker-compose.yml").read_text()
    compose += (DEPLOY / "monitoring" / "compose.yml").read_text()
    mounted = re.findall(r"\./(deploy/[^:]+):", compose)
    lines = re.findall(r"^COPY (?!--from)(.+) \S+$", (DEPLOY / "Dockerfile").read_text(), re.M)
    copied = " ".join(lines).split()
    let_through = re.findall(r"^!(.+)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.M)
    assert mounted and sorted(copied) == sorted(let_through)
    assert [path for path in mounted + copied if not (ROOT / path).exists()] == []


def test_the_manifests_fit_the_kubernetes_schemas():
    folder = DEPLOY / "kubernetes"
    listed = yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    assert {path.name for path in folder.iterdir()} == {*listed, "kustomization.yaml"}
    for name in listed:
        for resource in yaml.safe_load_all((folder / name).read_text()):
            kubernetes_validate.validate(resource, "1.33", strict=True)


def test_nginx_accepts_its_configuration(server):
    with closing(Proxy([server])) as proxy:
        result = run(*proxy.command(), "-t")
    assert result.returncode == 0, result.stderr


def test_promtool_accepts_the_configuration_and_alerts():
    result = run(find_program("promtool"), "check", "config", "deploy/monitoring/prometheus.yml")
    assert result.returncode == 0, result.stdout + result.stderr


def test_promtool_accepts_the_dashboards_queries(tmp_path):
    panels = json.loads((DEPLOY / "monitoring" / "dashboard.json").read_text())["panels"]
    rules = [
        {"record": f"panel_{panel['id']}", "expr": re.sub(r"\$__\w+", "5m", target["expr"])}
        for panel in panels
        for target in panel["targets"]
    ]
    file = tmp_path / "rules.yml"
    file.write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    result = run(find_program("promtool"), "check", "rules", file)
    assert result.returncode == 0, result.stdout + result.stderr
