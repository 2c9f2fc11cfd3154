"""What an item can show besides a text and an image."""

from typing import Any, Self

from pydantic import Field

from ulam.schemas.base import Reply


class Message(Reply):
    role: str = Field(examples=["user"])
    content: str = Field(examples=["Where is my order?"])


class Content(Reply):
    messages: list[Message] = []
    """A conversation."""
    fields: dict[str, str] = {}
    """Named texts, such as two replies to compare."""
    choices: dict[str, str] = {}
    """The item's own options, by class."""
    audio: str | None = None
    """A URL or a data URI."""
    images: list[str] = Field([], exclude_if=lambda images: not images)
    """More pictures, after the item's `image`. Left out where there are none."""

    @classmethod
    def from_stored(cls, stored: str | None) -> Self:
        return cls.model_validate_json(stored or "{}")

    @property
    def has_words(self) -> bool:
        return bool(self.messages or self.fields or self.choices)

    def as_columns(self) -> dict[str, Any]:
        """What it has, under the headers of a pool's table."""
        columns = {
            "messages": [vars(message) for message in self.messages],
            **{f"field:{name}": text for name, text in self.fields.items()},
            "choices": self.choices,
            "audio": self.audio,
            "images": self.images,
        }
        return {header: value for header, value in columns.items() if value}

    def option_text(self, name: str) -> str:
        """A class with its option, such as "A. Paris"."""
        option = self.choices.get(name, name)
        return name if option == name else f"{name}. {option}"

    def opening(self, own_text: str | None) -> str:
        """The item's own text, less what only repeats the rest, as in a Label Studio export."""
        if not own_text or any(message.content == own_text for message in self.messages):
            return ""
        return own_text.removesuffix(self._words()).removesuffix("\n\n")

    def as_text(self, own_text: str | None) -> str | None:
        """All that there is to read, in the order that the labelling page has it."""
        if not self.has_words:
            return own_text
        return "\n\n".join(filter(None, (self.opening(own_text), self._words())))

    def _words(self) -> str:
        parts = (
            *(f"{message.role}: {message.content}" for message in self.messages),
            *(f"{name}: {text}" for name, text in self.fields.items()),
            "\n".join(map(self.option_text, self.choices)),
        )
        return "\n\n".join(filter(None, parts))


def readable(own_text: str | None, stored: str | None) -> str | None:
    """An item's text as a reader sees it, which is what a model learns from."""
    return Content.from_stored(stored).as_text(own_text) if stored else own_text
