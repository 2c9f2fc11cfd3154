"""Multipart uploads. The form is read by hand, so that the token is checked before the file."""

import os
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Any, Generic, Literal, TypeVar

from fastapi import Depends, Request
from pydantic import Field, Json, ValidationError
from python_multipart.multipart import parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.types import Message, Receive

from ulam.api.dependencies import Admitting, Token
from ulam.api.problems import describe
from ulam.errors import Invalid, Unavailable
from ulam.files import Source, limits
from ulam.schemas import base
from ulam.schemas.choices import Task
from ulam.schemas.jobs import Gate, JobSettings
from ulam.store import disk


class TableForm(base.Request):
    columns: Json[dict[str, Any]] | None = Field(
        None, examples=['{"id": "ticket", "text": "body", "hypotheses": ["gpt*"]}']
    )
    """Maps the file's own headers, as JSON."""
    encoding: str | None = Field(None, examples=["cp1250"])
    """Of a text file that is not in UTF-8 and has no byte-order mark."""
    header: bool | None = None
    """Whether the first row is the header. By default it is, unless it plainly holds data."""
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    unknown_labels: Literal["error", "abstain"] | None = None
    """What to make of a prediction that is none of the classes. By default, only logs abstain."""
    extract: str | None = Field(None, examples=[r"Answer: (\w+)"])
    """A regular expression, in RE2's syntax, whose group is the label in an output."""
    labels: Json[dict[str, Any]] | None = Field(None, examples=['{"yes": "spam", "no": "ham"}'])
    """Maps what is written to a class, as JSON."""
    filter: str | None = Field(None, examples=["strict-match"])
    """Which of lm-evaluation-harness's filters to read."""
    log_metric: str | None = Field(None, examples=["acc_norm"])
    """Which of lm-evaluation-harness's metrics picks the option."""
    thresholds: Json[Any] | None = Field(None, examples=['{"fraud": [0.3, 0.5]}', "[0.3, 0.5]"])
    """As JSON. Each hypothesis that gives probabilities becomes one for each threshold."""
    log_scores: bool = False
    """With free text, read the scores in promptfoo's and Inspect's logs as judges."""
    dry_run: bool = False
    """Say what would happen, and store nothing."""


class AnswersForm(TableForm):
    annotator: base.Name | None = Field(None, examples=["vendor"])
    """Whose answers these are, if the file does not say."""
    dates: Literal["day-first", "month-first"] | None = None
    """For dates such as 03/04/2025, if no other in the file shows the order."""
    expert: bool = False
    """They are all experts' answers."""


class HypothesesForm(TableForm):
    untuned: bool = False
    """It was made without this job's labels, so they may prove it."""


class GateForm(HypothesesForm, Gate):
    """`candidate` picks one of the file's hypotheses, or names its only one."""


class PreviewForm(TableForm):
    classes: Json[list[base.Name]] | None = Field(None, examples=['["neg", "pos"]'])
    """As JSON. Taken from the file when absent."""
    task: Task = "classify"
    """As the job would have it."""
    show: Json[list[base.Name]] | None = Field(None, examples=['["source"]'])
    """As JSON. The metadata that the job would show to annotators."""


class NewJobForm(TableForm):
    settings: Json[JobSettings] | None = Field(None, examples=['{"name": "Reviews"}'])
    """As JSON, the body of `POST /v1/jobs`."""


_ABOUT_THE_JOB = {"classes", "task", "show", "settings"}
_NOT_ABOUT_READING = {*Gate.model_fields, *_ABOUT_THE_JOB, "dry_run", "untuned", "expert"}
_TAIL_BYTES = 4096
_MOVED_AT_ONCE = 1 << 20
_SEVERAL = "For a pool, items or hypotheses, give it once for each file."

One = TypeVar("One")
Form = TypeVar("Form", bound=TableForm)


@dataclass(frozen=True)
class Upload(Generic[Form]):
    sources: list[Source]
    form: Form

    @property
    def source(self) -> Source:
        return _only(self.sources)


def documented(form: type[base.Request]) -> dict[str, Any]:
    """The OpenAPI request body for a file with these fields beside it."""
    fields = {"file": {"type": "string", "format": "binary", "description": _SEVERAL}}
    for name, field in form.model_json_schema()["properties"].items():
        field.pop("default", None)
        given = field.pop("anyOf", [{}])[0]  # a form has no null: the field is left out instead
        fields[name] = field | {key: given[key] for key in ("type", "enum") if key in given}
    schema = {"type": "object", "required": ["file"], "properties": fields}
    body = {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    return {"requestBody": body}


@asynccontextmanager
async def _received(request: Request) -> AsyncIterator[tuple[dict[Path, str], dict[str, Any]]]:
    """The files on disk with their names, and the other fields, from the form or the query."""
    async with AsyncExitStack() as stack:
        with _temporary_folder_checked(int(request.headers.get("content-length", 0))):
            whole = Request(request.scope, _to_the_last_boundary(request))
            form = await stack.enter_async_context(
                whole.form(max_files=limits.MAX_FILES, max_fields=20)
            )
            fields: dict[str, Any] = {**request.query_params, **form}
            fields.pop("file", None)
            sent = [file for file in form.getlist("file") if isinstance(file, UploadFile)]
            if not sent or len(sent) < len(form.getlist("file")):
                raise Invalid("Send the file as multipart/form-data, in a part named `file`.")
            for name, value in fields.items():
                if isinstance(value, UploadFile):  # as some clients send JSON
                    fields[name] = await value.read(1 << 20)
            folder, names = stack.enter_context(tempfile.TemporaryDirectory(prefix="ulam-")), {}
            for number, file in enumerate(sent):
                await run_in_threadpool(_move, file.file, path := Path(folder, str(number)))
                names[path] = (file.filename or "").replace("\\", "/")
        yield names, {k: v for k, v in fields.items() if v != ""}


@contextmanager
def _temporary_folder_checked(size: int) -> Iterator[None]:
    try:
        disk.check_room(Path(tempfile.gettempdir()), size, "in the server's temporary folder")
        yield
    except OSError as error:
        raise Unavailable(
            "The server cannot write the upload to its temporary folder, whose disk may be full. "
            "Nothing was stored."
        ) from error


def _move(spooled: IO[bytes], path: Path) -> None:
    """Starlette's file has no name. It is moved from its end, so that no byte is on disk twice."""
    with spooled, path.open("wb") as named:
        for start in reversed(range(0, spooled.seek(0, os.SEEK_END), _MOVED_AT_ONCE)):
            named.seek(spooled.seek(start))
            named.write(spooled.read())
            spooled.truncate(start)


def _to_the_last_boundary(request: Request) -> Receive:
    """Starlette drops an unfinished part without a word, and keeps the files that came before."""
    boundary = parse_options_header(request.headers.get("content-type"))[1].get(b"boundary")
    tail = b""

    async def receive() -> Message:
        nonlocal tail
        message = await request.receive()
        tail = (tail + message.get("body", b"")[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        is_last = message["type"] == "http.request" and not message.get("more_body")
        if is_last and boundary and b"--" + boundary + b"--" not in tail:
            raise Invalid("The upload was cut off before its last boundary. Send it again.")
        return message

    return receive


def _only(files: list[One]) -> One:
    if len(files) > 1:
        raise Invalid(f"Send one file at a time here, not {len(files):,}.")
    return files[0]


def _table(kind: type[Form]) -> Any:
    async def receive(
        request: Request, admission: Admitting, token: Token
    ) -> AsyncIterator[Upload[Form]]:
        turns = admission.gates if kind is GateForm else admission.imports
        async with _received(request) as (names, fields):
            try:
                form = kind.model_validate(fields)
            except ValidationError as error:
                raise Invalid(describe(error.errors())) from error
            options = form.model_dump(exclude=_NOT_ABOUT_READING)
            async with turns.taken(token):
                yield Upload([Source(path, name, **options) for path, name in names.items()], form)

    return Depends(receive, scope="function")


async def _file(request: Request, admission: Admitting, token: Token) -> AsyncIterator[Path]:
    async with _received(request) as (names, _), admission.imports.taken(token):
        yield _only(list(names))


TableUpload = Annotated[Upload[TableForm], _table(TableForm)]
AnswersUpload = Annotated[Upload[AnswersForm], _table(AnswersForm)]
HypothesesUpload = Annotated[Upload[HypothesesForm], _table(HypothesesForm)]
GateUpload = Annotated[Upload[GateForm], _table(GateForm)]
PreviewUpload = Annotated[Upload[PreviewForm], _table(PreviewForm)]
NewJobUpload = Annotated[Upload[NewJobForm], _table(NewJobForm)]
FileUpload = Annotated[Path, Depends(_file, scope="function")]
