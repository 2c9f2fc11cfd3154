"""The predictions of fitted models as a pool, and their inputs as items to predict."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa

from ulam import files
from ulam.files.frames import as_array, as_parquet, columns_of
from ulam.schemas.content import readable


def pool_from_models(
    models: Mapping[str, Any], inputs: Any, *, items: Any = None
) -> dict[str, Any]:
    """Run fitted models in this process, and make a pool of their predictions.

    Args:
        models: Each hypothesis's name, and anything with a `predict` method.
        inputs: What the models take.
        items: A frame, or a dict of columns, with the pool's other columns (`id`, `text`, ...) in
            the same row order. Without it, strings in `inputs` become text and numbers features.

    Returns:
        A dict of columns, which the client can upload.

    Example:
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> tree = DecisionTreeClassifier().fit([[0], [1]], [0, 1])
        >>> ulam.pool_from_models({"tree": tree}, [[0.2], [0.9]])
        {'feature:0': array([0.2, 0.9]), 'pred:tree': array([0, 1])}
    """
    table = _described(inputs) if items is None else dict(columns_of(items))
    for name, model in models.items():
        labels = np.asarray(model.predict(inputs))
        if labels.shape[1:] not in ((), (1,)):
            raise ValueError(f"{name!r} predicts {labels.shape[1:]} values an item, not one label.")
        table[f"pred:{name}"] = labels.reshape(-1)
    lengths = {len(values) for values in table.values()}
    if len(lengths) > 1:
        raise ValueError(f"`items` and `inputs` differ in their numbers of rows: {sorted(lengths)}")
    return table


def input_rows(inputs: Any, uses: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Texts, rows of numbers, dicts or a frame, as the items of a request to predict."""
    if isinstance(inputs, str | Mapping):
        raise TypeError("Pass a list of inputs, even if there is only one.")
    if not hasattr(inputs, "columns"):
        return [_input_row(row) for row in inputs]
    described = _described(inputs)
    table = {name: as_array(values).to_pylist() for name, values in described.items()}
    if any(map(_adds_words, described)):
        table["text"] = _readable_texts(described)
    features = {
        name.removeprefix("feature:"): table[name] for name in table if name.startswith("feature:")
    }
    headers = {header.strip().casefold(): header for header in table}
    votes = {name: table[h] for name in uses if (h := headers.get(f"pred:{name}".casefold()))}
    votes = votes if len(votes) == len(uses) else {}
    return [
        {
            "text": table["text"][row] if "text" in table else None,
            "features": {name: _number(values[row]) for name, values in features.items()} or None,
            "predictions": {name: _number(values[row]) for name, values in votes.items()} or None,
        }
        for row in range(len(inputs))
    ]


def _adds_words(header: str) -> bool:
    name = header.strip().lower()
    return name in ("messages", "choices") or name.startswith("field:")


def _readable_texts(columns: dict[str, Any]) -> list[str | None]:
    """Read as the server reads a pool, so that a model meets the text that it learned from."""
    shown = {name: cells for name, cells in columns.items() if name == "text" or _adds_words(name)}
    with TemporaryDirectory() as folder:
        path = Path(folder, "inputs.parquet")
        path.write_bytes(as_parquet(shown).getvalue())
        pool = files.read_pool(files.Source(path))
    none = [None] * len(pool.ids)
    return list(map(readable, pool.texts or none, pool.contents or none))


def _input_row(row: Any) -> dict[str, Any]:
    if isinstance(row, str):
        return {"text": row}
    if isinstance(row, Mapping):
        if not isinstance(votes := row.get("predictions"), Mapping):
            return dict(row)
        return {**row, "predictions": {name: _number(label) for name, label in votes.items()}}
    return {"features": [_number(x) for x in np.asarray(row, float).tolist()]}


def _number(value: Any) -> Any:
    """NaN is a missing value, which JSON writes as null."""
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and np.isnan(value) else value


def _described(inputs: Any) -> dict[str, Any]:
    """The pool columns that models' inputs stand for: strings are text, and numbers features."""
    if hasattr(inputs, "columns"):
        columns = columns_of(inputs)
        if any(name.startswith("feature:") for name, _ in columns):
            return dict(columns)
        return {_header(name, as_array(values)): values for name, values in columns}
    if hasattr(inputs, "toarray"):
        raise ValueError("Sparse inputs give annotators nothing to read: pass `items` as well.")
    if all(isinstance(row, str) for row in inputs):
        return {"text": list(inputs)}
    matrix = np.asarray(inputs, dtype=float).reshape(len(inputs), -1)
    return {f"feature:{number}": column for number, column in enumerate(matrix.T)}


def _header(name: str, values: pa.Array) -> str:
    if name.strip().lower() in ("id", "text", "image", "gold"):
        return name.strip().lower()
    numeric = pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
    return f"feature:{name}" if numeric and not name.startswith("pred:") else name
