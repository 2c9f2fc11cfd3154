"""Ratings and votes on the command line."""

import polars as pl
import pytest

from tests.client.test_ratings import replies


@pytest.fixture
def table(tmp_path):
    pl.DataFrame(replies()).write_csv(path := tmp_path / "replies.csv")
    return path


@pytest.mark.slow
def test_criteria_are_rated_by_key_and_reported(cli, table):
    words = ("--criteria", "helpful,safe", "--rubric", '{"1": "Useless", "safe": "No harm"}')
    job = cli("create", table, "--task", "rate", *words, "--json")["id"]
    shown = cli("label", job, typed="2\nu\n4\n5\n3.5\n1\nq\n").out
    assert "1 Useless" in shown and "safe: No harm" in shown and "You gave 2 answers" in shown
    assert (
        "helpful 3.5, safe 1" in (own := cli("my-answers", job).out) and "helpful 4, safe 5" in own
    )
    assert "from 1 to 5" in cli("label", job, typed="9\n", code=6).err
    status = " ".join(cli("status", job).out.split())
    assert "mean rating" in status and "A certificate should take about" in status
    assert "safe" in cli("criteria", job).out and "llm" in cli("judges", job).out
    assert len(cli("ranking", job, "--criterion", "safe", "--json")) == 3
    gate = cli("gate", job, "warm", "--baseline", "curt", "--criterion", "safe", code=3).out
    assert "0.2 rating points behind curt in safe" in " ".join(gate.split())
    assert "helpful, safe" in cli("ranking", job, "--criterion", "kind", code=6).err


def test_two_outputs_are_compared_by_key_and_set_head_to_head(cli, table):
    job = cli("create", table, "--task", "prefer", "--json")["id"]
    shown = cli("label", job, typed="1\n2\n3\nq\n").out
    assert all(part in shown for part in ("First output", "Second output", "3 tie", "It rests on"))
    assert "of 2 votes that were not ties" in cli("head-to-head", job).out


@pytest.mark.parametrize("task", ["rate", "prefer"])
def test_simulate_replays_a_judges_scores_as_true_ratings(run, table, task):
    options = "--task", task, "--answers", 60, "--runs", 2
    [curves] = run("simulate", table, *options, "--truth", "llm", "--json").values()
    assert curves["regret"][-1] == 0 and all(curves["converged_at"]) and not curves["wrong_claims"]
    assert "judge:gold:NAME" in run("simulate", table, *options, code=6).err
