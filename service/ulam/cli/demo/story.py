"""What the demo does, in order."""

import io
import math
import os
import statistics
import sys
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass

import numpy as np

from ulam.cli.demo.annotators import ERROR_RATES, SimulatedAnnotators, random_runs
from ulam.cli.demo.digits import CLASSES, make_digits
from ulam.cli.demo.server import DemoServer
from ulam.cli.results import live_view
from ulam.cli.terminal import chance, hint, percent, progress, say, say_json, say_table
from ulam.cli.verdict import verdict_of
from ulam.client import Client
from ulam.client.job import RemoteJob
from ulam.schemas.reports import Convergence
from ulam.verify import check

CONFIDENCE = 0.95
# Several candidates are within a point of the best, so the usual tolerance would be too easy.
TOLERANCE = 0.002
BUDGET = 600
RANDOM_RUNS = 5
# Slow enough to follow on the dashboard.
SECONDS_AN_ANSWER, SECONDS_AN_AUDITS_ANSWER = 0.2, 0.05
PIPED_LINE_EVERY = 20


@dataclass
class Result:
    winner: str
    converged: bool
    verdict: str
    caveat: str | None
    certified: bool
    """Whether its certificate was fetched, and passed the check of `ulam verify`."""
    true_rank: int
    hypotheses: int
    winner_accuracy: float
    best_accuracy: float
    answers: int
    """In all, with the audit's."""
    estimate_answers: int | None
    """Until the search was first sure. This is what `random_answers` compares with."""
    random_answers: int | None
    """The median run's. None if it labelled the whole pool and was still unsure."""
    items: int
    model_method: str
    model_answers: int | None
    model_accuracy: float
    held_out_items: int


class Story:
    def __init__(self, server: DemoServer, seed: int, *, stay: bool, as_json: bool) -> None:
        self.server, self.seed, self.stay, self.as_json = server, seed, stay, as_json
        self.narrate: Callable[[str], None] = hint if as_json else say
        self.estimate_answers: int | None = None
        with progress("Fitting classifiers and starting a server"):
            self.digits = make_digits(seed)
            self.annotators = SimulatedAnnotators(self.digits, seed)
            self.client = Client(*server.address())

    def tell(self) -> None:
        job = self._create("Digits, with simulated annotators", certify=True)
        rates = ", ".join(percent(rate) for rate in ERROR_RATES.values())
        self.narrate(
            f"Which of {len(self.digits.names)} classifiers is best on {len(self.digits.truth):,} "
            f"unlabelled digits?\nThree simulated annotators answer over HTTP, wrongly {rates} "
            "of the time.\n"
        )
        if self.stay:
            self.narrate(f"Dashboard: {job.link()}\n")
            _open_in_browser(job.link())
        result = self._measure(job, self._label(job))
        links = self._visitor_links() if self.stay else {}
        if self.as_json:
            say_json(asdict(result) | links | ({"dashboard": job.link()} if self.stay else {}))
        else:
            _say_result(result)
        if self.stay:
            self._host(job, links)

    def _create(self, name: str, *, certify: bool) -> RemoteJob:
        return self.client.create_job(
            self.digits.table(),
            name=name,
            instructions="Which digit is this? Press its key.",
            classes=CLASSES,
            confidence=CONFIDENCE,
            tolerance=TOLERANCE,
            certify=certify,
            budget=BUDGET,
            seed=self.seed,
        )

    def _label(self, job: RemoteJob) -> Convergence:
        with live_view() as show:
            for answers, _ in enumerate(self._answers(job), 1):
                now = job.convergence()
                if self.estimate_answers is None and now.confidence >= CONFIDENCE:
                    self.estimate_answers = now.answers
                if not self.as_json and (sys.stdout.isatty() or answers % PIPED_LINE_EVERY == 0):
                    show(now)
                if self.stay and now.state == "searching":
                    time.sleep(SECONDS_AN_AUDITS_ANSWER if now.certificate else SECONDS_AN_ANSWER)
        return job.convergence()

    def _answers(self, job: RemoteJob) -> Iterator[None]:
        """The annotators take turns, so that one seed always gives the same search."""
        working = {name: job.labeller(job.invite(name).token) for name in ERROR_RATES}
        while working:
            for name, labeller in list(working.items()):
                turn = labeller.ask()
                if turn.status == "done":
                    del working[name]
                elif turn.status == "query":
                    item = int(turn.query.item.id)
                    label = self.annotators.label(name, item)
                    labeller.answer(turn.query.id, label, self.annotators.note(name, item))
                    yield

    def _measure(self, job: RemoteJob, end: Convergence) -> Result:
        digits = self.digits
        with progress("Trying random labelling, and training", RANDOM_RUNS + 1) as bar:
            runs = random_runs(digits, self.annotators, CONFIDENCE, TOLERANCE, RANDOM_RUNS)
            needed = statistics.median(bar.track(runs, RANDOM_RUNS + 1, task_id=bar.task_ids[0]))
            model = job.wait_for_model() if end.labels_suffice else job.train().wait()
        predicted = np.array([int(one["label"]) for one in model.predict(digits.held_out_pixels)])
        winner = str((end.converged or end).leader)
        accuracy, info = digits.accuracies[digits.names.index(winner)], model.info()
        verdict = verdict_of(end)
        return Result(
            winner=winner,
            converged=end.converged is not None,
            verdict=verdict.text,
            caveat=verdict.caveat,
            certified=verdict.kind == "certified" and _verified_winner(job) == winner,
            true_rank=1 + int((digits.accuracies > accuracy).sum()),
            hypotheses=len(digits.names),
            winner_accuracy=float(accuracy),
            best_accuracy=float(digits.accuracies.max()),
            answers=(end.converged or end).answers,
            estimate_answers=self.estimate_answers,
            random_answers=None if math.isinf(needed) else int(needed),
            items=len(digits.truth),
            model_method=info.method,
            model_answers=info.answers,
            model_accuracy=float((predicted == digits.held_out_truth).mean()),
            held_out_items=len(predicted),
        )

    def _visitor_links(self) -> dict[str, str]:
        job = self._create("Digits, labelled by you", certify=False)
        return {"your_labelling_page": job.invite("you").link, "your_dashboard": job.link()}

    def _host(self, job: RemoteJob, links: dict[str, str]) -> None:
        self.narrate(f"\nThe dashboard of this job:\n  {job.link()}")
        self.narrate(f"Now label some digits yourself:\n  {links['your_labelling_page']}")
        self.narrate(f"and watch your answers count:\n  {links['your_dashboard']}")
        self.narrate("\nThe server runs until you press Ctrl-C. Nothing is kept.")
        with suppress(KeyboardInterrupt):
            self.server.wait()


def _verified_winner(job: RemoteJob) -> str:
    job.download_certificate(file := io.BytesIO())
    return str(check(file.getvalue())["leader"])


def _say_result(result: Result) -> None:
    sure = f"to be {chance(CONFIDENCE)} sure"
    random = result.random_answers or f"more than {result.items:,}"
    lines = {
        "Verdict": result.verdict,
        "Its limits": result.caveat,
        "True rank": f"{result.true_rank} of {result.hypotheses}, by true labels that the job "
        f"never saw ({percent(result.winner_accuracy, 1)} right; the best has "
        f"{percent(result.best_accuracy, 1)})",
        "The estimate": f"{result.estimate_answers or f'more than {result.answers}'} answers "
        f"{sure}, where random labelling takes {random} (median of {RANDOM_RUNS} runs)",
        "The certificate": f"{result.answers} answers in all, of {result.items:,} digits. "
        + ("The file passed `ulam verify`'s check" if result.certified else "They did not suffice"),
        "Trained model": f"{percent(result.model_accuracy, 1)} accurate on {result.held_out_items} "
        f"held-out digits ({result.model_method.upper()}, {result.model_answers} answers)",
    }
    say()
    say_table([], lines.items())


def _open_in_browser(link: str) -> None:
    # With no display, Python would start a text browser on top of the demo.
    if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}:
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
