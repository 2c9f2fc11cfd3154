"""The stored form of a search: a tag, a checksum, a line of JSON, then the arrays' bytes."""

import json
import math
import struct
import zlib
from typing import Any

import numpy as np

from ulam.claims.shuffle import Shuffle
from ulam.search.engine import Engine
from ulam.search.ledger import Ledger
from ulam.search.posterior import State

# Version 2 had no experts or corrections. 1 had no shuffle, machines, or beliefs under `best`.
TAG, VERSION = b"ULAMSRCH", 3
_FRAME = struct.Struct("<8sII")  # tag, version, CRC-32 of the rest


def to_bytes(engine: Engine) -> bytes:
    ledger, shuffle = engine.ledger, engine.shuffle
    arrays = {f"fit.{name}": np.asarray(a) for name, a in engine.posterior.state().items()}
    arrays["answers"] = ledger.table
    arrays["given"] = ledger.given.table
    arrays["machine_answers"] = ledger.machines.table
    facts = {
        "of": _identity(engine),
        "skips": engine.eligibility.skips(),
        "names": ledger.names,
        "experts": sorted(ledger.experts),
        "machines": ledger.machines.names,
        "shuffle": shuffle and shuffle.to_json(),
        "certified": engine.requirements.certified(),
    }
    return pack(facts, arrays)


def restore(engine: Engine, data: bytes) -> None:
    facts, arrays = unpack(data)
    if different := [k for k, v in _identity(engine).items() if facts["of"].get(k) != v]:
        raise ValueError(f"the snapshot is of a search with other {', '.join(different)}")
    ledger = Ledger(engine.pool)
    standing, given = arrays["answers"], arrays.get("given", arrays["answers"])
    ledger.load(facts["names"], standing.astype(np.intp), given.astype(np.intp))
    ledger.appoint(facts.get("experts", ()))
    if "machines" in facts:
        ledger.machines.load(facts["machines"], arrays["machine_answers"].astype(np.intp))
    fit = {name.removeprefix("fit."): a for name, a in arrays.items() if name.startswith("fit.")}
    engine.begin(ledger, fit)
    engine.aim(engine.goal, facts.get("shuffle") and Shuffle.from_json(facts["shuffle"]))
    engine.requirements.last_certified = facts.get("certified")
    for annotator, units in facts["skips"]:
        for unit in units:
            engine.eligibility.skip(unit, annotator)


def _identity(engine: Engine) -> dict[str, Any]:
    pool, settings, stated = engine.pool, engine.settings, engine.settings.probabilities
    return vars(settings) | {
        # None where they are as they were before there was a choice, as older snapshots read.
        "metric": repr(settings.metric) if settings.by_class else None,
        "probabilities": None if stated is None else zlib.crc32(stated.tobytes()),
        "predictions": [pool.n_units, pool.n_columns, pool.fingerprint],
        "n_classes": pool.n_classes,
        "target": engine.kind.target,
        "strategy": engine.options.strategy,
        "prior": zlib.crc32(settings.prior.tobytes()),
        "gold": zlib.crc32(np.append(pool.gold_units, pool.gold[pool.gold_units]).tobytes()),
    }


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
