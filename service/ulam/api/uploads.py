"""Multipart uploads. The form is read by hand, so that the token is checked before the file."""

import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

from fastapi import Depends, Request
from pydantic import Field, Json, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from ulam.api.problems import describe
from ulam.errors import Invalid
from ulam.files import Source
from ulam.schemas import base


class TableForm(base.Request):
    columns: Json[dict[str, Any]] | None = Field(
        None, examples=['{"id": "ticket", "text": "body", "hypotheses": ["gpt*"]}']
    )
    """Maps the file's own headers, as JSON."""
    encoding: str | None = Field(None, examples=["cp1250"])
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    unknown_labels: Literal["error", "abstain"] = "error"
    """What to make of a prediction that is none of the classes."""
    dry_run: bool = False
    """Say what would happen, and store nothing."""


class PreviewForm(TableForm):
    classes: Json[list[base.Name]] | None = Field(None, examples=['["neg", "pos"]'])
    """As JSON. Taken from the file when absent."""


Form = TypeVar("Form", bound=TableForm)


@dataclass(frozen=True)
class Upload(Generic[Form]):
    source: Source
    form: Form


def documented(form: type[base.Request]) -> dict[str, Any]:
    """The OpenAPI request body for a file with these fields beside it."""
    fields = {"file": {"type": "string", "format": "binary"}}
    for name, field in form.model_json_schema()["properties"].items():
        field.pop("default", None)
        given = field.pop("anyOf", [{}])[0]  # a form has no null: the field is left out instead
        fields[name] = field | {key: given[key] for key in ("type", "enum") if key in given}
    schema = {"type": "object", "required": ["file"], "properties": fields}
    body = {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    return {"requestBody": body}


@asynccontextmanager
async def _received(request: Request) -> AsyncIterator[tuple[Path, str, dict[str, Any]]]:
    """The file on disk, its name, and the other fields, from the form or the query string."""
    async with request.form(max_files=5, max_fields=20) as form:
        fields: dict[str, Any] = {**request.query_params, **form}
        file = fields.pop("file", None)
        if not isinstance(file, UploadFile):
            raise Invalid("Send the file as multipart/form-data, in a part named `file`.")
        for name, value in fields.items():
            if isinstance(value, UploadFile):  # as some clients send JSON
                fields[name] = await value.read(1 << 20)
        with tempfile.TemporaryDirectory(prefix="ulam-") as folder:
            path = Path(folder, "upload")
            with path.open("wb") as copy:
                await run_in_threadpool(shutil.copyfileobj, file.file, copy, 1 << 20)
            await file.close()
            yield path, file.filename or "", {k: v for k, v in fields.items() if v != ""}


def _table(kind: type[Form]) -> Any:
    async def receive(request: Request) -> AsyncIterator[Upload[Form]]:
        async with _received(request) as (path, name, fields):
            try:
                form = kind.model_validate(fields)
            except ValidationError as error:
                raise Invalid(describe(error.errors())) from error
            options = form.model_dump(exclude={"dry_run", "classes"})
            yield Upload(Source(path, name, **options), form)

    return Depends(receive, scope="function")


async def _file(request: Request) -> AsyncIterator[Path]:
    async with _received(request) as (path, _, _):
        yield path


TableUpload = Annotated[Upload[TableForm], _table(TableForm)]
PreviewUpload = Annotated[Upload[PreviewForm], _table(PreviewForm)]
FileUpload = Annotated[Path, Depends(_file, scope="function")]
