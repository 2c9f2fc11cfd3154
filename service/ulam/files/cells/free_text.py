"""Outputs that people will grade, which are kept as they were written."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ulam.files.batch import Batch, too_long
from ulam.files.cells.outputs import extractor
from ulam.files.errors import TableError, TooLarge, check_limit
from ulam.files.limits import MAX_TEXT_LENGTH, MAX_TOTAL_TEXT
from ulam.files.model import Source


def output_text(written: str) -> str:
    """Outputs are the same only if a reader cannot tell them apart. "" is no output."""
    text = written.replace("\r\n", "\n").strip().replace("\0", "\N{REPLACEMENT CHARACTER}")
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


class OutputCoder:
    """Numbers the distinct texts as they are met."""

    def __init__(self, source: Source) -> None:
        if source.labels:
            raise TableError("`labels` turns outputs into classes, so it is not for grading.")
        self.codes: dict[str, int] = {}
        self._extract = extractor(source.extract, free_text=True)
        self._characters = 0

    def columns(self, batch: Batch, headers: Sequence[str]) -> NDArray[np.int32]:
        """As rows × headers, with -1 for an empty cell."""
        codes = np.full((len(batch), len(headers)), -1, np.int32)
        for column, header in enumerate(headers):
            for row, written in enumerate(batch.text(header).to_pylist()):
                if written and (text := output_text(self._extract(written))):
                    if len(text) > MAX_TEXT_LENGTH:
                        raise batch.error(row, header, too_long(text, MAX_TEXT_LENGTH), TooLarge)
                    codes[row, column] = self.codes.setdefault(text, len(self.codes))
                    self._characters += len(text)
            check_limit(self._characters, MAX_TOTAL_TEXT, "characters of outputs")
        return codes
