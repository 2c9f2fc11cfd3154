"""Files that are no table, or none that Ulam reads, so that the refusal can say what they are."""

import re

from ulam.files.errors import TableError
from ulam.files.formats.decoding import OpenFile
from ulam.files.roles import Roles

_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"\x1f\x8b": "compressed with gzip",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ": "compressed with xz",
    b"%PDF-": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x93NUMPY": "a NumPy array",
    b"ARROW1\0": "an Arrow or Feather file",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"SQLite format 3": "a SQLite database",
    b"GIF87a": "a picture",
    b"GIF89a": "a picture",
}
_MARKUP = {
    rb"(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype )?svg\b": "a picture in SVG",
    rb"<!doctype|<html": "a web page",
    rb"<\?xml": "XML",
}


def refuse(file: OpenFile, roles: Roles) -> None:
    if file.start.startswith(b"version https://git-lfs."):
        raise TableError(
            "The file is only a Git LFS pointer to the real one. Run `git lfs pull` to fetch that."
        )
    start = file.start.lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    found = [what for signature, what in _SIGNATURES.items() if file.start.startswith(signature)]
    if found := found + [what for pattern, what in _MARKUP.items() if re.match(pattern, start)]:
        raise TableError(
            f"The file is {found[0]}. Give CSV, TSV, JSON, JSON Lines, Parquet or XLSX."
        )
