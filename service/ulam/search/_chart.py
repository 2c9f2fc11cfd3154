"""Line charts, side by side. A plotting library would add 80 MB to every install for this one."""

import gzip
import math
from collections.abc import Iterator, Sequence
from html import escape
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from ulam.search.arrays import Floats

WIDTH, HEIGHT, MARGIN, FONT = 600, 480, 56, 15  # of one chart, in pixels
COLOURS = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"  # Okabe and Ito's
INK, GRID = "#222222", "#e4e4e4"
_TEX_SIGNS = {ord(sign): rf"\texttt{{\char{ord(sign)}}}" for sign in "\\{}$&#^_~%"}


class Chart(NamedTuple):
    title: str
    lines: dict[str, Floats]  # each has a value for 0, 1, 2, ...
    goal: float | None = None  # a level to mark


class Stroke(NamedTuple):
    points: list[tuple[float, float]]
    colour: str
    width: int = 1


class Text(NamedTuple):
    x: float
    y: float
    words: str
    anchor: str = "middle"


def save(charts: Sequence[Chart], across: str, path: Path) -> None:
    """The suffix sets the format: SVG, SVGZ, PGF, bare RGBA pixels, or any that Pillow writes."""
    shapes = [shape for n, chart in enumerate(charts) for shape in _draw(chart, across, n * WIDTH)]
    for row, (name, colour) in enumerate(zip(charts[0].lines, cycle(COLOURS))):
        x, y = WIDTH - 3 * MARGIN, MARGIN + 20 * (row + 1)
        shapes += [Stroke([(x - 30, y), (x - 8, y)], colour, 2), Text(x, y, name, "start")]
    width = len(charts) * WIDTH
    match path.suffix.lower():
        case ".svg":
            path.write_bytes(_svg(shapes, width).encode())
        case ".svgz":
            path.write_bytes(gzip.compress(_svg(shapes, width).encode()))
        case ".pgf":
            path.write_bytes(_pgf(shapes).encode())
        case ".raw" | ".rgba":
            path.write_bytes(_picture(shapes, width).convert("RGBA").tobytes())
        case suffix:
            _picture(shapes, width).save(path, None if suffix else "PNG")


def _draw(chart: Chart, across: str, offset: int) -> Iterator[Stroke | Text]:
    left, right, floor = offset + MARGIN, offset + WIDTH - MARGIN / 2, HEIGHT - MARGIN
    last = max([1, *(len(values) - 1 for values in chart.lines.values())])
    highest = max([chart.goal or 0, *(values.max() for values in chart.lines.values())]) or 1
    rise, run = _round_step(highest), math.ceil(_round_step(last))
    levels = [rise * n for n in range(math.ceil(highest / rise) + 1)]

    def at(x: float, y: float) -> tuple[float, float]:
        return left + (right - left) * x / last, floor - (floor - MARGIN) * y / levels[-1]

    yield Text(left, MARGIN / 2, chart.title, "start")
    yield Text((left + right) / 2, floor + 38, across)
    for level in levels:
        yield Stroke([at(0, level), at(last, level)], GRID if level else INK)
        yield Text(left - 8, at(0, level)[1], f"{level:g}", "end")
    for x in range(0, last + 1, run):
        yield Text(at(x, 0)[0], floor + 16, f"{x:,}")
    if chart.goal is not None:
        yield Stroke([at(0, chart.goal), at(last, chart.goal)], "#888888")
    for values, colour in zip(chart.lines.values(), cycle(COLOURS)):
        yield Stroke([at(x, y) for x, y in enumerate(values.tolist())], colour, 2)


def _round_step(span: float) -> float:
    """1, 2 or 5 times a power of ten, of which at most six cover the span."""
    unit = 10.0 ** math.floor(math.log10(span / 6))
    return next(unit * times for times in (1, 2, 5, 10) if 6 * unit * times >= span)


def _svg(shapes: list[Stroke | Text], width: int) -> str:
    tags = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {HEIGHT}" '
        f'font-family="sans-serif" font-size="{FONT}" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for shape in shapes:
        if isinstance(shape, Stroke):
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
            pen = f'fill="none" stroke="{shape.colour}" stroke-width="{shape.width}"'
            tags.append(f'<polyline points="{points}" {pen}/>')
        else:
            place = f'x="{shape.x:.1f}" y="{shape.y:.1f}" dy=".35em" text-anchor="{shape.anchor}"'
            tags.append(f"<text {place}>{escape(shape.words)}</text>")
    return "\n".join([*tags, "</svg>\n"])


def _pgf(shapes: list[Stroke | Text]) -> str:
    """For LaTeX, at its own font size."""

    def at(x: float, y: float) -> str:
        return rf"{{\pgfpoint{{{0.6 * x:.1f}bp}}{{{0.6 * (HEIGHT - y):.1f}bp}}}}"

    lines = [r"\begin{pgfpicture}"]
    for shape in shapes:
        if isinstance(shape, Stroke):
            lines += [
                rf"\definecolor{{pen}}{{HTML}}{{{shape.colour[1:].upper()}}}\pgfsetstrokecolor{{pen}}",
                rf"\pgfsetlinewidth{{{0.6 * shape.width}bp}}\pgfpathmoveto{at(*shape.points[0])}",
                *(rf"\pgfpathlineto{at(*point)}" for point in shape.points[1:]),
                r"\pgfusepath{stroke}",
            ]
        else:
            anchor = {"start": "left,", "middle": "", "end": "right,"}[shape.anchor]
            words = shape.words.translate(_TEX_SIGNS)
            lines.append(rf"\pgftext[{anchor}at={at(shape.x, shape.y)}]{{{words}}}")
    return "\n".join([*lines, "\\end{pgfpicture}\n"])


def _picture(shapes: list[Stroke | Text], width: int) -> Image.Image:
    zoom = 4  # and then halved, since Pillow does not smooth lines
    image = Image.new("RGB", (zoom * width, zoom * HEIGHT), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(zoom * FONT)
    for shape in shapes:
        if isinstance(shape, Stroke):
            points = [(zoom * x, zoom * y) for x, y in shape.points]
            pen.line(points, shape.colour, zoom * shape.width, joint="curve")
        else:
            anchor = {"start": "lm", "middle": "mm", "end": "rm"}[shape.anchor]
            pen.text((zoom * shape.x, zoom * shape.y), shape.words, INK, font, anchor)
    return image.reduce(2)
