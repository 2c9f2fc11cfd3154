"""Reading each repository. A reader gives the predictions, items × hypotheses, and the truth."""

import csv
import json
import zipfile
from collections import defaultdict
from functools import cache

import numpy as np

LLMBAR_SUBSETS = [
    "Natural",
    *(f"Adversarial/{name}" for name in ("Neighbor", "GPTInst", "GPTOut", "Manual")),
]
# The repository keeps gaining models, so those that were measured are named.
MMLU_PRO_MODELS = """
    Llama-2-13b-hf Llama-2-70b-hf Llama-2-7b-hf Meta-Llama-3-70B Meta-Llama-3-8B
    Meta-Llama-3_1-70B-Instruct Meta-Llama-3_1-70B Meta-Llama-3_1-8B-Instruct Meta-Llama-3_1-8B
    Mistral-7B-Instruct-v0.1 Mistral-7B-Instruct-v0.2 Mistral-7B-v0.1 Mistral-7B-v0.2-hf
    Mixtral-8x7B-Instruct-v0.1 Mixtral-8x7B-v0.1 Phi-3-mini-4k-instruct Qwen1.5-110B
    Qwen1.5-72B-Chat Qwen1.5-7B-Chat Yi-34B Yi-6B Yi-6b-Chat c4ai-command-r-v01
    gemini-1.5-flash-002 gemini-1.5-pro-002 gemma-7b jamba-1.5-large mathstral-7B
""".split()  # noqa: SIM905
CHOICES = {letter: number for number, letter in enumerate("ABCDEFGHIJ")}
NO_ANSWER = len(CHOICES)


def model_selector(clone, dataset):
    folder = clone / "resources/datasets" / dataset
    return numbered(np.load(folder / "predictions.npy"), np.load(folder / "oracle.npy").ravel())


def llmbar(clone):
    """The judges that compare two outputs, and gave a verdict on every pair in its first order."""
    truth, verdicts = [], defaultdict(list)
    for subset in LLMBAR_SUBSETS:
        folder = clone / "Dataset/LLMBar" / subset
        truth += [pair["label"] for pair in read_json(folder / "dataset.json")]
        for path in files(folder / "evaluators", "*/*/result.json"):
            if not path.parent.name.startswith("Rating"):
                winners = [
                    pair["results"][-1]["swap = False"]["winner"] for pair in read_json(path)
                ]
                verdicts[path.parts[-3:-1]] += [int(winner) for winner in winners if winner]
    complete = [
        judge for judge in sorted(verdicts, key="/".join) if len(verdicts[judge]) == len(truth)
    ]
    return numbered(np.transpose([verdicts[judge] for judge in complete]), truth)


def mmlu_pro(clone, category):
    """The questions that every model was asked in the same form."""
    models = [mmlu_pro_choices(clone, model) for model in MMLU_PRO_MODELS]
    shared = [key for key in models[0] if key[0] == category and all(key in m for m in models)]
    return [[model[key] for model in models] for key in shared], [key[-1] for key in shared]


@cache
def mmlu_pro_choices(clone, model):
    with zipfile.ZipFile(clone / f"eval_results/model_outputs_{model}_5shots.zip") as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        lists = [json.loads(archive.read(name)) for name in names if name.endswith(".json")]
    rows = [row for rows in lists for row in rows if isinstance(row, dict)]
    return {
        (row["category"], row["question"], CHOICES[row["answer"]]): CHOICES.get(
            row["pred"], NO_ANSWER
        )
        for row in sorted(rows, key=lambda row: row["question_id"])
    }


def imagenet16_rotation(clone):
    """The fine-tuned networks. Where a file lists an image twice, the later response counts."""
    truth, responses = {}, defaultdict(dict)
    for path in files(clone / "raw-data/fine-tuning/rotation-experiment", "*.csv"):
        network, _, session = path.stem.rpartition("_session_")
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                truth[session, row["imagename"]] = row["category"]
                responses[network][session, row["imagename"]] = row["object_response"]
    predictions = [[network[image] for network in responses.values()] for image in truth]
    return numbered(predictions, list(truth.values()))


def cifar10_1(clone):
    models = [
        read_json(path) for path in files(clone / "model_predictions/v6_predictions", "*.json")
    ]
    return np.transpose(models), np.load(clone / "datasets/cifar10.1_v6_labels.npy")


def imagenet_v2(clone):
    """The matched-frequency set. A model's file has its best guesses for each image, best first."""
    images = read_json(clone / "data/datasets/imagenetv2-b-33.json")["image_filenames"]
    models = [
        np.load(path)[:, 0] for path in files(clone / "data/predictions/imagenetv2-b-33", "*.npy")
    ]
    # ImageNet numbers its classes in the order of their WordNet ids.
    _, truth = np.unique([wordnet_id for _, wordnet_id in images], return_inverse=True)
    return np.transpose(models), truth


def numbered(predictions, truth):
    """With the classes numbered from 0, in sorted order."""
    classes = np.union1d(predictions, truth)
    return np.searchsorted(classes, predictions), np.searchsorted(classes, truth)


def files(folder, pattern):
    if not (found := sorted(folder.glob(pattern), key=str)):
        raise FileNotFoundError(f"{folder} has no {pattern}")
    return found


def read_json(path):
    return json.loads(path.read_bytes())
