"""The model file: a zip of one JSON document and some NumPy arrays. Nothing in it is code."""

import io
import json
import zipfile
import zlib
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ulam.learn.committee import Committee
from ulam.learn.encoders import Characters, Embeddings, Encoder, Numbers, Words
from ulam.learn.examples import Array, LearningError
from ulam.learn.model import NEVER, Calibration, TrainedModel, Unseen
from ulam.learn.scores import machines

FORMAT, VERSION = "ulam-model", 2
MOST_BYTES = 2**30
ENCODERS = {encoder.kind: encoder for encoder in (Words, Characters, Embeddings, Numbers)}
COMMITTEE_ARRAYS = "biases", "weights", "tables"
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    LookupError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
)


def write_model(model: TrainedModel) -> bytes:
    arrays = {"intercepts": model._intercepts}
    encoders = []
    for number, (encoder, weights) in enumerate(zip(model._encoders, model._weights, strict=True)):
        values = {field.name: getattr(encoder, field.name) for field in fields(encoder)}
        own = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        arrays |= {
            f"{number}/{name}": value for name, value in (own | {"weights": weights}).items()
        }
        encoders.append({"kind": encoder.kind} | {k: v for k, v in values.items() if k not in own})
    header: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "method": model.method,
        "classes": model.classes,
        "report": model.report,
        **model._alone._asdict(),
        "encoders": encoders,
    }
    if model._combined:
        committee, calibration = model._combined
        header["combined"] = {"uses": committee.uses, "own_weight": committee.own_weight}
        header["combined"] |= calibration._asdict()
        arrays |= {f"combined/{name}": getattr(committee, name) for name in COMMITTEE_ARRAYS}
    if model.unseen:
        header["unseen"] = list(model.unseen.labels)
        arrays["unseen/items"] = model.unseen.items.astype(np.int32)
        for use, labels in model.unseen.labels.items():
            arrays[f"unseen/{use}"] = labels.astype(np.int16)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        # ZipInfo's default date is fixed, so the same model always gives the same bytes.
        document = json.dumps(header, allow_nan=False)
        archive.writestr(zipfile.ZipInfo("model.json"), document, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, array, allow_pickle=False)
    return file.getvalue()


def load_model(source: str | PathLike[str] | bytes) -> TrainedModel:
    """Read a model that a job trained. It predicts with no server.

    Args:
        source: The path of a downloaded file, or its bytes.

    Returns:
        The model, with `predict`, `uses` and `report`.

    Raises:
        ValueError: The file is damaged, or is not a model. The message names the cause.

    Example:
        >>> ulam.load_model("model.ulam").classes
        ['neg', 'pos']
    """
    data = source if isinstance(source, bytes) else Path(source).read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _read_model(archive)
    except LearningError:
        raise
    except DAMAGE as error:
        raise LearningError(
            f"This file is damaged, or is not an Ulam model ({error}). Download it again."
        ) from error


def _read_model(archive: zipfile.ZipFile) -> TrainedModel:
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise ValueError("it unpacks to more than any model holds")
    header = json.loads(archive.read("model.json"))
    if header["format"] != FORMAT:
        raise ValueError("it is of another format")
    if header["version"] not in range(1, VERSION + 1):
        raise LearningError(
            f"This model file has format version {header['version']}, and this Ulam reads up to "
            f"version {VERSION}. Upgrade Ulam."
        )
    encoders = [_read_encoder(archive, n, entry) for n, entry in enumerate(header["encoders"])]
    weights = [_read_array(archive, f"{n}/weights") for n in range(len(encoders))]
    intercepts = _read_array(archive, "intercepts")
    outputs = len(machines(len(header["classes"])))
    shapes = [(outputs,)] + [(encoder.width, outputs) for encoder in encoders]
    if not encoders or [array.shape for array in (intercepts, *weights)] != shapes:
        raise ValueError("its parts do not fit together")
    return TrainedModel(
        header["method"],
        header["classes"],
        header["report"],
        encoders,
        weights,
        intercepts,
        Calibration(float(header["sharpness"]), float(header.get("threshold", NEVER))),
        _read_combined(archive, header) if "combined" in header else None,
        _read_unseen(archive, header["unseen"]) if "unseen" in header else None,
    )


def _read_combined(
    archive: zipfile.ZipFile, header: dict[str, Any]
) -> tuple[Committee, Calibration]:
    entry = header["combined"]
    arrays = [_read_array(archive, f"combined/{name}") for name in COMMITTEE_ARRAYS]
    if arrays[0].shape != (len(header["classes"]),):
        raise ValueError("its parts do not fit together")
    committee = Committee(list(entry["uses"]), float(entry["own_weight"]), *arrays)
    return committee, Calibration(float(entry["sharpness"]), float(entry["threshold"]))


def _read_unseen(archive: zipfile.ZipFile, uses: list[str]) -> Unseen:
    items = _read_array(archive, "unseen/items")
    labels = {use: _read_array(archive, f"unseen/{use}") for use in uses}
    if any(column.shape != items.shape for column in labels.values()):
        raise ValueError("its parts do not fit together")
    return Unseen(items, labels)


def _read_encoder(archive: zipfile.ZipFile, number: int, entry: dict[str, Any]) -> Encoder:
    kind: Any = ENCODERS[entry["kind"]]
    values = [
        entry[field.name] if field.name in entry else _read_array(archive, f"{number}/{field.name}")
        for field in fields(kind)
    ]
    encoder: Encoder = kind(*values)
    return encoder


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    # Reading the member whole checks its CRC.
    array: Array = np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
    if np.isnan(array).any():
        raise ValueError(f"{name} holds NaN")
    return array
