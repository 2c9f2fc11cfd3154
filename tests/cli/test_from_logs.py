"""The tutorial's commands run as printed."""

import io
import re
import shlex
from pathlib import Path

import pytest

from tests.files import logs
from ulam.cli import label

PAGE = Path(__file__).parents[2] / "docs" / "tutorial" / "from-logs.md"


def log(model, wrong_every):
    moods = ["sleepy" if n % wrong_every == 0 else logs.TRUTH[n % 4] for n in range(40)]
    outputs = [f"{model} thinks.\nAnswer: {mood}" for mood in moods]
    samples = logs.harness_generative(outputs, [f"Review {n}" for n in range(40)])
    return {f"{model}/samples_moods_{logs.TIME}.jsonl": samples}


@pytest.mark.slow
def test_a_folder_of_logs_leads_to_a_certified_winner(cli, tmp_path, capsys, monkeypatch):
    logs.write(tmp_path / "logs", log("large", 20) | log("small", 2) | log("medium", 3))
    logs.write(tmp_path / "newer", log("newest", 40))

    def simulated_annotator():
        screen = capsys.readouterr().out
        assert not re.search("large|small|medium", screen)
        target, output = re.search(r"target: (\w+).*Output to judge\W+(\w+)", screen, re.S).groups()
        return "2" if output == target else "1"

    monkeypatch.setattr(label, "_read_key", simulated_annotator)
    printed = {}
    for block in re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.S):
        for line in io.StringIO(block):
            _, command, *arguments = shlex.split(line)
            if command == "create" and "--dry-run" not in arguments:
                arguments += ["--name", tmp_path.name]  # the server has other tests' jobs too
            named = [tmp_path.name if word == "logs" else word for word in arguments]
            printed[command] = cli(command, *named).out
    assert "distinct outputs to grade" in printed["create"]
    assert "large is certified" in printed["status"]
    assert "Certified: 'large'" in printed["verify"]
    assert ",sleepy" in (tmp_path / "verdicts.csv").read_text()
    assert "4 hypotheses" in printed["add"]
