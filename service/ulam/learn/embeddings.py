"""MiniLM sentence embeddings, which need the `embeddings` extra."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from ulam.learn.examples import Array, LearningError

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
MOST_TOKENS = 256
# Far more than MOST_TOKENS can span. It keeps long texts out of the tokenizer and the cache.
MOST_CHARACTERS = 2000


def embed(texts: Sequence[str]) -> Array:
    """One unit vector for each text, and zeros for a blank one."""
    vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
    for row, text in enumerate(texts):
        if text.strip():  # The tokenizer refuses lone surrogates, so they are dropped.
            vectors[row] = _embed_one(text[:MOST_CHARACTERS].encode(errors="ignore").decode())
    return vectors


@cache
def load_encoder() -> tuple[Any, Any]:
    """The tokenizer and the network, which are downloaded on first use."""
    try:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer_path, network_path = _fetch("tokenizer.json"), _fetch("onnx/model.onnx")
    except ImportError as error:
        raise LearningError(
            "MiniLM embeddings are not installed: reinstall Ulam with its embeddings extra."
        ) from error
    tokenizer = Tokenizer.from_file(tokenizer_path)
    tokenizer.padding, tokenizer.truncation = None, Truncation(MOST_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Leave the other cores to the annotators.
    network = onnxruntime.InferenceSession(network_path, options, ["CPUExecutionProvider"])
    return tokenizer.compile(), network


def _fetch(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORY, name)
    try:
        return cached if isinstance(cached, str) else hf_hub_download(REPOSITORY, name)
    except Exception as error:  # The hub's client raises its transport's errors as well as its own.
        raise LearningError(
            f"{REPOSITORY} is not in the Hugging Face cache and could not be downloaded "
            f"({type(error).__name__})."
        ) from error


# Texts go one at a time, so that a vector never depends on its batch. The cache spares a job
# from embedding its pool again each time it retrains.
@lru_cache(maxsize=30_000)
def _embed_one(text: str) -> Array:
    tokenizer, network = load_encoder()
    tokens = np.array([tokenizer.encode(text).ids], np.int64)
    inputs = {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }
    vector: Array = network.run(None, inputs)[0][0].mean(axis=0)
    vector /= np.linalg.norm(vector)
    return vector
