"""Pictures and recordings that are in the file itself, as Hugging Face keeps them."""

import base64
import binascii
import re

from ulam.files.errors import TableError

_TYPES = {
    rb"\x89PNG": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8": "image/gif",
    rb"RIFF....WEBP": "image/webp",
    rb"....ftypavi[fs]": "image/avif",
    rb"BM": "image/bmp",
    rb"\s*<(svg|\?xml)": "image/svg+xml",
    rb"RIFF....WAVE": "audio/wav",
    rb"fLaC": "audio/flac",
    rb"OggS": "audio/ogg",
    rb"ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]": "audio/mpeg",
    rb"....ftypM4A": "audio/mp4",
}


def address(cell: object) -> object:
    """A data URI for bytes or for `{bytes, path}`, and any other cell as it is."""
    if isinstance(cell, dict) and cell.keys() & {"bytes", "path", "src", "url"}:
        if not (data := cell.get("bytes")):
            return cell.get("path") or cell.get("src") or cell.get("url")
        try:
            cell = data if isinstance(data, bytes) else base64.b64decode(data, validate=True)
        except (binascii.Error, TypeError, ValueError):
            raise TableError('its "bytes" are not in base64.') from None
    if not isinstance(cell, bytes):
        return cell
    for signature, kind in _TYPES.items():
        if re.match(signature, cell, re.DOTALL):
            return f"data:{kind};base64,{base64.b64encode(cell).decode()}"
    raise TableError(
        "the bytes are in no format that a browser shows or plays, such as PNG, JPEG, WebP or WAV."
    )
