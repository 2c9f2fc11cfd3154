"""`ulam simulate`: plan a budget on a pool whose true labels are known."""

import math
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

import typer

from ulam.cli.options import ReadingOptions, comma_list
from ulam.cli.session import AsJson
from ulam.cli.terminal import chance, hint, percent, progress, say, say_json, say_table, warn
from ulam.errors import Invalid
from ulam.schemas.choices import Strategy, Target
from ulam.wording import counted

if TYPE_CHECKING:
    from ulam.notebook.rating_simulation import KnownRatings
    from ulam.notebook.simulation import Curves

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def simulate(
    reading: ReadingOptions,
    pool: Annotated[
        Path,
        typer.Argument(
            metavar="POOL",
            exists=True,
            dir_okay=False,
            help="A table of predictions and true labels, or an .npz of `predictions` and `truth`.",
        ),
    ],
    truth: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Where the true labels are.", show_default="gold"),
    ] = None,
    task: Annotated[
        Literal["classify", "rate", "prefer"], typer.Option(help="As in a job.")
    ] = "classify",
    scale: Annotated[str, typer.Option(metavar="A,B", help="That of the true ratings.")] = "1,5",
    classes: Annotated[
        str | None, typer.Option(metavar="A,B", help="From the table if absent.")
    ] = None,
    strategy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"Only this, of {', '.join(get_args(Strategy))}. Repeatable."
        ),
    ] = None,
    answers: Annotated[int, typer.Option(min=1, max=100_000, help="Answers in a run.")] = 200,
    runs: Annotated[int, typer.Option(min=1, max=1000, help="Runs of each strategy.")] = 10,
    error: Annotated[float, typer.Option(help="How often the simulated annotator errs.")] = 0.1,
    target: Annotated[Target, typer.Option(help="As in a job.")] = "best",
    confidence: Annotated[float, typer.Option(help="As in a job.")] = 0.95,
    tolerance: Annotated[float | None, typer.Option(help="As in a job.")] = None,
    reask: Annotated[bool, typer.Option("--reask", help="As in a job.")] = False,
    seed: int = 0,
    plot: Annotated[
        Path | None,
        typer.Option(
            "--plot", "-o", dir_okay=False, help="Draw a PNG, SVG or PDF. Needs the extra `plot`."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Plan a budget on a table that has true labels.

    Reports each strategy's regret and confidence against answers. It needs no server. Regret is the
    best hypothesis's accuracy minus the leader's, in points.

    For rate and prefer it replays true ratings: a table's columns judge:gold:NAME, or those of the
    judge that --truth names, or an .npz of `ratings`. --error is then the noise that each simulated
    rater adds, as a share of the scale, and a point is a hundredth of the scale or of a win rate.
    """
    if plot:
        _check_plot(plot)

    from ulam.kinds import kind_of
    from ulam.notebook import rating_simulation, simulation

    kind, is_npz = kind_of(task), pool.suffix.lower() == ".npz"
    run: Callable[..., dict[str, Curves]]
    if kind.averages:
        if strategy or classes or reask or target != kind.target:
            raise Invalid("--strategy, --classes, --reask and --target are for classes.")
        known = (
            _ratings_npz(pool, scale) if is_npz else _ratings(pool, reading, truth or "gold", scale)
        )
        run, rounds = partial(rating_simulation.simulate, known, task), runs
    else:
        if truth is not None:
            reading = replace(reading, columns=[*(reading.columns or []), f"gold={truth}"])
        arrays = _read_npz(pool) if is_npz else _read(pool, reading, classes)
        strategies = list(dict.fromkeys(strategy or get_args(Strategy)))
        run = partial(
            simulation.simulate, *arrays, strategies=strategies, target=target, reask=reask
        )
        rounds = len(strategies) * runs
    try:
        with progress("Simulating", rounds) as bar:
            curves = run(
                error=error,
                answers=answers,
                runs=runs,
                tolerance=kind.tolerance if tolerance is None else tolerance,
                confidence=confidence,
                seed=seed,
                on_run=lambda: bar.advance(bar.task_ids[0]),
            )
    except ValueError as fault:
        raise Invalid(f"Cannot simulate: {fault}.") from None
    if plot:
        from ulam.cli.plot import draw

        draw(curves, confidence).savefig(plot)
    if as_json:
        say_json({name: _plain(one) for name, one in curves.items()})
    else:
        who = f"a simulated annotator who errs {percent(error)}"
        if kind.averages:
            who = f"simulated raters who add noise of {percent(error)} of the scale"
        say(f"{counted(runs, 'run')} each, with {who}:\n")
        _say_summary(curves, answers)
        if plot:
            hint(f"\nSaved the plot as {plot}")


def _check_plot(path: Path) -> None:
    """Refuse now, since the simulation may take minutes."""
    if path.suffix.lower() not in PLOT_SUFFIXES or not path.parent.is_dir():
        wanted = f"a file in a folder that exists, ending in one of {', '.join(PLOT_SUFFIXES)}"
        raise typer.BadParameter(f"Name {wanted}.", param_hint="--plot")
    if find_spec("matplotlib") is None:
        advice = "It needs matplotlib. In a checkout of Ulam, run: pip install '.[plot]'"
        raise typer.BadParameter(advice, param_hint="--plot")


def _read(path: Path, reading: ReadingOptions, classes: str | None) -> tuple[Any, Any, int]:
    pool = reading.read_here(path, comma_list(classes) if classes else None)
    known = pool.gold >= 0
    if not known.any():
        raise Invalid("The table has no true labels. Put them in `gold`, or name it with --truth.")
    warn(pool.warnings)
    if not known.all():
        warn([f"Left out {counted(int((~known).sum()), 'item')} with no true label."])
    return pool.predictions[known], pool.gold[known], len(pool.classes)


@contextmanager
def _arrays(path: Path, wanted: str) -> Iterator[Any]:
    import zipfile
    import zlib

    import numpy as np

    try:
        with np.load(path, allow_pickle=False) as arrays:
            yield arrays
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise Invalid(f"{path} should hold {wanted}.") from None


def _read_npz(path: Path) -> tuple[Any, Any, int]:
    wanted = "two arrays of class numbers: `predictions` (items × hypotheses) and `truth`"
    with _arrays(path, wanted) as arrays:
        predictions, truth = arrays["predictions"], arrays["truth"]
        return predictions, truth, max(int(predictions.max()), int(truth.max()), 1) + 1


def _ratings(path: Path, reading: ReadingOptions, truth: str, scale: str) -> "KnownRatings":
    from ulam.notebook.rating_simulation import KnownRatings

    pool = reading.read_here(path, free_text=True)
    if truth not in pool.judges:
        raise Invalid(
            f"The table has no true ratings in columns judge:{truth}:NAME. Name a judge with "
            f"--truth. The table has {', '.join(pool.judges) or 'none'}."
        )
    warn(pool.warnings)
    others = {name: scores for name, scores in pool.judges.items() if name != truth}
    return KnownRatings(pool.judges[truth].astype(float), _ends(scale), pool.predictions, others)


def _ratings_npz(path: Path, scale: str) -> "KnownRatings":
    from ulam.notebook.rating_simulation import KnownRatings

    with _arrays(path, "`ratings` (items × hypotheses, or items × hypotheses × raters)") as arrays:
        ends = arrays["scale"].tolist() if "scale" in arrays else _ends(scale)
        return KnownRatings(arrays["ratings"], ends, arrays.get("outputs"), arrays.get("judges"))


def _ends(scale: str) -> list[float]:
    try:
        return [float(end) for end in comma_list(scale)]
    except ValueError:
        raise typer.BadParameter("Expected two numbers, as in 1,5.", param_hint="--scale") from None


def _plain(curves: "Curves") -> dict[str, Any]:
    return {
        "regret": (100 * curves.regret.mean(axis=0)).tolist(),
        "confidence": curves.confidence.mean(axis=0).tolist(),
        "converged_at": curves.converged_at,
        "wrong_claims": curves.wrong_claims,
    }


def _say_summary(curves: dict[str, "Curves"], answers: int) -> None:
    marks = sorted({max(1, answers // 4), max(1, answers // 2), answers})
    rows = []
    for name, one in curves.items():
        needed = [math.inf if claim is None else claim for claim in one.converged_at]
        median, claims = statistics.median_high(needed), sum(map(math.isfinite, needed))
        rows.append(
            [
                name,
                *(f"{100 * one.regret[:, mark].mean():.2f}" for mark in marks),
                chance(one.confidence[:, -1].mean()),
                f"{claims} of {len(needed)}",
                one.wrong_claims,
                median if math.isfinite(median) else f"over {answers}",
            ]
        )
    regrets = [f">Regret at {marks[0]}", *(f">{mark}" for mark in marks[1:])]
    say_table(["Strategy", *regrets, ">Sure", ">Converged", ">Wrongly", ">Median answers"], rows)
