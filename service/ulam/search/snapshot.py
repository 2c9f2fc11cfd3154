"""The stored form of a search: a tag, a checksum, a line of JSON, then the arrays' bytes."""

import json
import math
import struct
import zlib
from typing import Any

import numpy as np

from ulam.search.posteriors.base import State

TAG, VERSION = b"ULAMSRCH", 2  # version 1 had no shuffle or machines, and no beliefs under `best`
_FRAME = struct.Struct("<8sII")  # tag, version, CRC-32 of the rest


def pack(facts: dict[str, Any], arrays: State) -> bytes:
    layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    header = json.dumps({"facts": facts, "arrays": layout}).encode()
    body = b"".join([header, b"\n", *(array.tobytes() for array in arrays.values())])
    return _FRAME.pack(TAG, VERSION, zlib.crc32(body)) + body


def unpack(data: bytes) -> tuple[dict[str, Any], State]:
    if len(data) < _FRAME.size or data[: len(TAG)] != TAG:
        raise ValueError("this is not a snapshot of a search")
    _, version, checksum = _FRAME.unpack_from(data)
    if not 1 <= version <= VERSION:
        raise ValueError(f"the snapshot has format {version}, and this Ulam reads up to {VERSION}")
    body = bytes(data[_FRAME.size :])
    if zlib.crc32(body) != checksum:
        raise ValueError("the snapshot is damaged: its checksum does not match")
    offset = body.index(b"\n") + 1
    header, arrays = json.loads(body[:offset]), {}
    for name, dtype, shape in header["arrays"]:
        array = np.frombuffer(body, dtype, math.prod(shape), offset)
        arrays[name] = array.reshape(shape).copy()
        offset += array.nbytes
    return header["facts"], arrays
