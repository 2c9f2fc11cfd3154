"""Writing a generated pool in the layout of each repository, with the clutter that it has."""

import json
import zipfile

import numpy as np

from benchmarks.data.sources import LLMBAR_SUBSETS, MMLU_PRO_MODELS


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, content)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content))


def model_selector(clone, dataset, predictions, truth):
    write(clone / "resources/datasets" / dataset / "predictions.npy", predictions + 1.0)
    write(clone / "resources/datasets" / dataset / "oracle.npy", truth + 1.0)


def llmbar(clone, predictions, truth):
    def result(winner):
        verdict = {"swap = False": {"winner": winner}, "swap = True": {"winner": "1"}}
        return {"results": [["a reference answer", "stop"], verdict]}

    verdicts = (predictions + 1).astype(str).T.tolist()
    judges = {f"judge-{number:02}/Vanilla": own for number, own in enumerate(verdicts)}
    judges |= {"judge-00/Rating": verdicts[0], "judge-00/CoT": [*verdicts[0][:-1], None]}
    parts = np.array_split(np.arange(len(truth)), len(LLMBAR_SUBSETS))
    for subset, rows in zip(LLMBAR_SUBSETS, parts, strict=True):
        folder = clone / "Dataset/LLMBar" / subset
        write(folder / "dataset.json", [{"label": int(truth[row]) + 1} for row in rows])
        for judge, own in judges.items():
            write(folder / "evaluators" / judge / "result.json", [result(own[row]) for row in rows])


def mmlu_pro(clone, pools):
    """`pools` has the predictions and the truth of each category."""
    letters = [*"ABCDEFGHIJ", None]
    (clone / "eval_results").mkdir(parents=True)
    for column, model in enumerate(MMLU_PRO_MODELS):
        rows = [
            {"question_id": row, "question": f"Question {row}?", "category": category}
            | {"answer": letters[truth[row]], "pred": letters[predictions[row, column]]}
            for category, (predictions, truth) in pools.items()
            for row in range(len(truth))
        ]
        rows.append(rows[0] | {"question_id": -1, "question": f"Only {model} was asked this."})
        name = f"model_outputs_{model}_5shots"
        with zipfile.ZipFile(clone / "eval_results" / f"{name}.zip", "w") as archive:
            archive.writestr(f"__MACOSX/._{name}.json", b"\0\5\26\7")
            archive.writestr(f"{name}.json", json.dumps(rows[::-1]))


def imagenet16_rotation(clone, predictions, truth):
    folder = clone / "raw-data/fine-tuning/rotation-experiment"
    for session, rows in enumerate(np.array_split(np.arange(len(truth)), 2), 1):
        for network, own in enumerate(predictions.T):
            lines = ["subj,session,trial,rt,object_response,category,condition,imagename"] + [
                f"net,{session},{trial},,kind{said[row]:02},kind{truth[row]:02},90,{trial}.png"
                for said in (truth, own)  # Each image twice.
                for trial, row in enumerate(rows)
            ]
            name = f"rotation-experiment_net{network:03}_session_{session}.csv"
            write(folder / name, "\n".join(lines))


def cifar10_1(clone, predictions, truth):
    write(clone / "datasets/cifar10.1_v6_labels.npy", truth)
    for model, own in enumerate(predictions.T):
        write(clone / f"model_predictions/v6_predictions/{model:02}_predictions.json", own.tolist())


def imagenet_v2(clone, predictions, truth):
    images = [[f"image{row}", f"n{7 * label:08}"] for row, label in enumerate(truth)]
    write(clone / "data/datasets/imagenetv2-b-33.json", {"image_filenames": images})
    for model, own in enumerate(predictions.T):
        guesses = own[:, None] + np.arange(5)
        write(clone / f"data/predictions/imagenetv2-b-33/{model:02}.npy", guesses)


def clones(folder, pools):
    """`pools` has the predictions and the truth of each, by its name in the data folder."""
    for dataset in ("glue/cola", "glue/rte", "glue/sst2", "pacs", "domain_drift"):
        pool = pools["pools/" + dataset.replace("/", "_")]
        model_selector(folder / "model-selector", dataset, *pool)
    llmbar(folder / "LLMBar", *pools["pools/llmbar"])
    mmlu_pro(folder / "MMLU-Pro", {c: pools[f"pools/mmlu_pro_{c}"] for c in ("law", "math")})
    imagenet16_rotation(folder / "generalisation-humans-DNNs", *pools["pools/imagenet16_rotation"])
    cifar10_1(folder / "CIFAR-10.1", *pools["pools/cifar10_1_v6"])
    imagenet_v2(folder / "ImageNetV2", *pools["large/imagenet_v2"])
