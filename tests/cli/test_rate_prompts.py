"""The tutorial's commands run as printed."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.files import logs
from ulam.cli import label

PAGE = Path(__file__).parents[2] / "docs" / "tutorial" / "rate-prompts.md"
OPENINGS = {"terse": ("No", 1), "plain": ("Perhaps", 2), "friendly": ("Gladly", 5)}


def results():
    runs = {
        ("my-model", name): [f"{word}, on {n}" for n in range(80)]
        for name, (word, _) in OPENINGS.items()
    }
    log = json.loads(logs.promptfoo(runs, [f"Question {n}" for n in range(80)]))
    for one in log["results"]["results"]:
        one["namedScores"] = {"tone": OPENINGS[one["prompt"]["label"]][1] + one["testIdx"] % 2}
        one["prompt"]["raw"] = one["testCase"]["vars"]["review"]
        one["response"]["metadata"] = {"context": [f"Page {one['testIdx']} of the manual"]}
    return json.dumps(log)


@pytest.mark.slow
def test_a_log_leads_to_a_certified_prompt(cli, tmp_path, capsys, monkeypatch):
    (tmp_path / "results.json").write_text(results())

    def simulated_rater():
        screen = capsys.readouterr().out
        assert not re.search("|".join(OPENINGS), screen)
        helpful = [stars for word, stars in OPENINGS.values() if f"{word}, on" in screen]
        assert not helpful or ("of the manual" in screen and "Solves it" in screen)
        return str(helpful[0]) if helpful else "5"

    monkeypatch.setattr(label, "_read_key", simulated_rater)
    printed = {}
    for line in "".join(re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.S)).splitlines():
        words = [tmp_path.name if word == "prompts" else word for word in shlex.split(line)]
        printed[words[1]] = " ".join(cli(*words[1:], code=3 * ("--collect" in words)).out.split())
    assert "A certificate should take about" in printed["create"]
    assert "(friendly) is certified" in printed["status"]
    assert "safe" in printed["criteria"] and "tone" in printed["judges"]
    assert "Certified: 'my-model (friendly)'" in printed["verify"]
