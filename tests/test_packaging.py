"""Installed outside the checkout, Ulam still migrates and serves."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import Server

ROOT = Path(__file__).parents[1]


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    for name in ("service", "migrations"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    run("git", *identity, "commit", "--no-gpg-sign", "--message", "Copy", cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_migrates_and_serves(source, tmp_path):
    if source is git_url and not shutil.which("git"):
        pytest.skip("git is not installed")
    site = tmp_path / "site"
    pip = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation")
    run(*pip, "--target", site, source(tmp_path / "source"))
    assert (site / "ulam/migrations/env.py").exists()
    with Server(env={"PYTHONPATH": str(site), "PYTHONVERBOSE": "1"}) as server:
        assert f"{site}/ulam/store/migrate.py" in server.log
        assert server.admin.post("/v1/jobs", json={}).status_code == 201
        assert "<html" in server.anonymous.get("/label/any").text
