"""Files as replies."""

from collections.abc import Iterable
from typing import Any

from fastapi.responses import StreamingResponse

_KINDS = {
    "jsonl": ("application/x-ndjson", "jsonl"),
    "csv": ("text/csv", "csv"),
    "parquet": ("application/vnd.apache.parquet", "parquet"),
    "label-studio": ("application/json", "json"),
    "certificate": ("application/json", "json"),
    "archive": ("application/zip", "zip"),
    "model": ("application/octet-stream", "ulam"),
}


def download(content: Iterable[bytes], stem: str, kind: str) -> StreamingResponse:
    """`stem` goes into a header, so it is made of ids and never of what users wrote."""
    media_type, extension = _KINDS[kind]
    headers = {
        "Content-Disposition": f'attachment; filename="{stem}.{extension}"',
        "X-Content-Type-Options": "nosniff",
    }
    return StreamingResponse(content, media_type=media_type, headers=headers)


def serves(*kinds: str) -> dict[str, Any]:
    """The arguments that describe a download's route to OpenAPI."""
    content: dict[str, Any] = {_KINDS[kind][0]: {} for kind in kinds}
    responses = {200: {"description": "The file.", "content": content}}
    return {"response_class": StreamingResponse, "responses": responses}
