"""An item in the terminal. Markdown stays as it was typed, which it is made to be read as."""

from typing import TYPE_CHECKING

from ulam.cli.terminal import cell, console, inert, say

if TYPE_CHECKING:
    from rich.console import RenderableType

    from ulam.schemas.queries import Output, Question, ShownItem

KEYS = "1234567890"
WIDTH = 100
NARROWEST_FIELD = 40


def keys_for(classes: list[str]) -> dict[str, str]:
    """Key 1 answering "0" would be a trap, so a class that is a digit is its own key."""
    free = (key for key in KEYS if key not in classes)
    keys = {name if name in set(KEYS) else next(free, ""): name for name in classes}
    return {key: name for key, name in keys.items() if key}


def say_query(query: "Question", keys: dict[str, str] | None) -> None:
    """The item, and the class that each key gives, unless a form is to follow."""
    from rich.console import Group

    item = query.item
    parts = _parts(item)
    parts += _in_pairs([*map(_output, [query.output] if query.output else query.outputs or ())])
    say()
    console().print(_box(item.id, Group(*parts)), width=WIDTH)
    if keys is None:
        return
    if not item.offered:
        say("   ".join(f"{key} {cell(name)}" for key, name in keys.items()), "bold")
        return
    key_of = {name: key for key, name in keys.items()}
    for name in item.offered:
        say(f"{key_of.get(name, '/')}  {item.option_text(name)}", "bold")


def _output(output: "Output") -> "RenderableType":
    from rich.console import Group

    context = [_box("It rests on", _text(output.context))] if output.context else []
    return _box(output.title, Group(_text(output.text), *context), "bold")


def _parts(item: "ShownItem") -> list["RenderableType"]:
    own = item.opening(item.text)
    parts = [_text(own)] if own else []
    images = (("An image", image) for image in (item.image, *item.images))
    for kind, address in (*images, ("Audio", item.audio)):
        if address:
            embedded = address.startswith("data:")
            parts.append(_text(f"({kind}: open your link in a browser.)" if embedded else address))
    parts += [_box(message.role, _text(message.content)) for message in item.messages]
    parts += _in_pairs([_box(name, _text(text)) for name, text in item.fields.items()])
    if not item.offered:
        parts += [_text(item.option_text(name)) for name in item.choices]
    return parts + [_text(f"{name}: {value}") for name, value in item.metadata.items()]


def _in_pairs(boxes: list["RenderableType"]) -> list["RenderableType"]:
    """Side by side where two fit. An odd one out is the first, such as a prompt."""
    from rich.table import Table

    if len(boxes) < 2 or console().width < 2 * NARROWEST_FIELD:
        return boxes
    alone, grid = len(boxes) % 2, Table.grid(expand=True)
    grid.add_column(ratio=1)
    grid.add_column(ratio=1)
    for pair in zip(boxes[alone::2], boxes[alone + 1 :: 2], strict=True):
        grid.add_row(*pair)
    return [*boxes[:alone], grid]


def _text(text: str) -> "RenderableType":
    from rich.text import Text

    return Text(inert(text), overflow="fold")


def _box(title: str, body: "RenderableType", border: str = "dim") -> "RenderableType":
    from rich.panel import Panel
    from rich.text import Text

    return Panel(body, title=Text(cell(title)), title_align="left", border_style=border)
