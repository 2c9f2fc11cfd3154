import io
import json
import os
import secrets
from types import SimpleNamespace

import polars as pl
import pytest

from tests.client.pools import reviews
from ulam.cli import main


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run `ulam` in this process, in an empty folder, and check its exit code."""
    for name in [name for name in os.environ if name.startswith("ULAM_")]:
        if name != "ULAM_TESTS_MAY_SKIP":
            monkeypatch.delenv(name)
    monkeypatch.setenv("ULAM_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert exit.value.code == code, out + err
        if "--json" in arguments and not code:
            return json.loads(out.splitlines()[-1])
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def cli(run, server, monkeypatch):
    """The same, on the machine where a server runs."""
    monkeypatch.setenv("ULAM_DATA_DIR", str(server.data_dir))
    return run


@pytest.fixture
def pool(tmp_path):
    path = tmp_path / f"reviews-{secrets.token_hex(4)}.csv"
    pl.DataFrame(reviews()).write_csv(path)
    return path


@pytest.fixture
def job(cli, pool):
    """The name of a job that is searching."""
    cli(
        "create",
        pool,
        "--seed",
        0,
        "--confidence",
        0.999,
        "--train-after",
        20,
        "--text-features",
        "tfidf",
    )
    return pool.stem
