"""What every request and reply has in common."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints
from pydantic_core import PydanticCustomError

# PostgreSQL cannot store NUL in text, so no database is given any.
WITHOUT_NUL = r"^[^\x00]*$"
MAX_NAME_LENGTH = 200

Name = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH, pattern=WITHOUT_NUL
    ),
]


def on_one_line(name: str) -> str:
    """A line break would let a name pass for another row of a table, or another line of a log."""
    if len(name.splitlines()) > 1:
        raise PydanticCustomError("line_break", "a name cannot hold a line break")
    return name


# For a name that is being given. One that is already stored is read as it is.
NewName = Annotated[Name, AfterValidator(on_one_line)]


class Request(BaseModel):
    """Refuses unknown fields, so that a misspelt setting is never silently ignored."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )


class Reply(BaseModel):
    """Ignores unknown fields, so that an old client can read a newer server."""

    model_config = ConfigDict(
        extra="ignore",
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )


class Problem(Reply):
    """An error, as RFC 9457 has it."""

    type: str = "about:blank"
    """Always `about:blank`: the status alone says what kind of problem it is."""
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["'maybe' is not one of this job's classes: neg, pos."])
    """The cause, and the place."""
