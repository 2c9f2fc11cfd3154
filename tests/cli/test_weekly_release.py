"""The how-to's CI recipe, run as it is written for four weeks, with a simulated expert."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import ulam
from tests.cli.test_decisions import recipe
from tests.service.claims import pool_of, votes_of
from tests.service.drivers import parity

WEEK = 500
# Each week's candidate, its share of mistakes that week, and the exit code that it deserves.
WEEKS = [("v2", 0.2, 0), ("v3", 0.35, 1), ("v4", 0.08, 0), ("v5", 0.25, 1)]


@pytest.mark.slow
def test_the_recipe_ships_the_better_candidates_and_stops_the_worse(cli, server):
    Path("pool.csv").write_text(pool_of(votes_of(WEEK, v1=0.35), week=[0] * WEEK))
    client, baseline = ulam.Client(server.url, server.admin_token), ("v1", 0.35)
    job = client.create_job("pool.csv", on_converged="stop")
    expert = job.labeller(job.invite("expert", expert=True).token)
    settings = {"ULAM_URL": server.url, "ULAM_TOKEN": server.admin_token, "JOB": job.id}
    settings["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    for week, (candidate, error, deserved) in enumerate(WEEKS, 1):
        old, new = votes_of(WEEK, week, old=baseline[1], new=error).values()
        Path("items.csv").write_text(pool_of({baseline[0]: old}, week * WEEK, week=[week] * WEEK))
        Path("candidate.csv").write_text(pool_of({candidate: new}, week * WEEK))
        settings |= {"WEEK": str(week), "BASELINE": baseline[0], "CANDIDATE": candidate}
        step = ["sh", "-c", recipe("sh")]
        assert subprocess.run(step, env=os.environ | settings).returncode == 3
        assert 0 < expert.run(lambda item: parity(item.id)) < 200
        assert subprocess.run(step, env=os.environ | settings).returncode == deserved
        baseline = baseline if deserved else (candidate, error)
    assert job.info().retired == ["v1", "v3", "v2", "v5"]
    client.close()
