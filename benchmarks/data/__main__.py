"""Build the benchmarks' pools from clones of the repositories that publish their predictions.

python -m benchmarks.data CLONES DATA

It exits with 1 unless every pool was built and is the one behind the published figures.
"""

import argparse
import hashlib
import sys
import zipfile
from pathlib import Path

import numpy as np

from benchmarks.data import sources

# The folder of each pool's clone, its reader, and what else the reader takes.
POOLS = {
    "pools/cifar10_1_v6": ("CIFAR-10.1", sources.cifar10_1),
    "pools/domain_drift": ("model-selector", sources.model_selector, "domain_drift"),
    "pools/glue_cola": ("model-selector", sources.model_selector, "glue/cola"),
    "pools/glue_rte": ("model-selector", sources.model_selector, "glue/rte"),
    "pools/glue_sst2": ("model-selector", sources.model_selector, "glue/sst2"),
    "pools/imagenet16_rotation": ("generalisation-humans-DNNs", sources.imagenet16_rotation),
    "pools/llmbar": ("LLMBar", sources.llmbar),
    "pools/mmlu_pro_law": ("MMLU-Pro", sources.mmlu_pro, "law"),
    "pools/mmlu_pro_math": ("MMLU-Pro", sources.mmlu_pro, "math"),
    "pools/pacs": ("model-selector", sources.model_selector, "pacs"),
    "large/imagenet_v2": ("ImageNetV2", sources.imagenet_v2),
}
# The fingerprint of each pool as it was measured.
MEASURED = {
    "pools/cifar10_1_v6": "2000 × 30, f1096d881d65",
    "pools/domain_drift": "3600 × 9, 893e6b17c42a",
    "pools/glue_cola": "1043 × 109, ade53324e9bb",
    "pools/glue_rte": "277 × 87, 97e1ca1c079f",
    "pools/glue_sst2": "872 × 97, 6f725ce2cc9a",
    "pools/imagenet16_rotation": "7680 × 22, 7d65712de799",
    "pools/llmbar": "419 × 27, a13c3b201454",
    "pools/mmlu_pro_law": "1098 × 28, fe55adb57b97",
    "pools/mmlu_pro_math": "1324 × 28, 02a23a5c3ce0",
    "pools/pacs": "9991 × 30, 875a278943a8",
    "large/imagenet_v2": "10000 × 67, cfde34e65e36",
}


def fingerprint(predictions, truth):
    """Items × hypotheses, and a hash of every prediction and label in their order."""
    cells = np.column_stack([predictions, truth]).astype("<i2")
    items, hypotheses = predictions.shape
    return f"{items} × {hypotheses}, {hashlib.sha256(cells.tobytes()).hexdigest()[:12]}"


def build(name, clones, data):
    """Write one pool, and return its fingerprint."""
    clone, read, *arguments = POOLS[name]
    predictions, truth = (np.array(part, np.int16) for part in read(clones / clone, *arguments))
    if predictions.ndim != 2 or truth.shape != predictions.shape[:1]:
        raise ValueError(f"the predictions are {predictions.shape} and the labels {truth.shape}")
    path = data / f"{name}.npz"
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(path, predictions=predictions, truth=truth)
    return fingerprint(predictions, truth)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clones", type=Path, help="the folder in which you ran git clone")
    parser.add_argument("data", type=Path, help="the folder to write")
    options = parser.parse_args(arguments)
    all_as_measured = True
    for name, measured in MEASURED.items():
        try:
            built = build(name, options.clones, options.data)
            outcome = "as measured" if built == measured else f"DIFFERS: {built}, not {measured}"
        except (OSError, LookupError, ValueError, zipfile.BadZipFile) as error:
            built, outcome = None, f"NOT BUILT: {type(error).__name__}: {error}"
        all_as_measured &= built == measured
        print(f"{name:27}{outcome}", flush=True)
    return 0 if all_as_measured else 1


if __name__ == "__main__":
    sys.exit(main())
