"""A trained model on the server."""

from typing import Any

from ulam.client import files
from ulam.client.errors import TrainingFailed
from ulam.client.transport import SLOW, Transport, route
from ulam.client.waiting import polls
from ulam.schemas.choices import Use
from ulam.schemas.models import AddedModel, Model, Predictions

# A request holds at most this many items, and about this much of their text and numbers.
BATCH_ITEMS = 1000
BATCH_CHARACTERS = 200_000


class RemoteModel:
    """One version of a job's model. Get it from `Client.model` or from a job."""

    def __init__(self, transport: Transport, id: str) -> None:
        self._transport = transport
        self.id = id

    def __repr__(self) -> str:
        return f"<RemoteModel {self.id} at {self._transport.url}>"

    def info(self) -> Model:
        """Its state, method and report."""
        return self._transport.get(Model, route("models", self.id))

    def wait(self, timeout: float | None = None) -> "RemoteModel":
        """Wait until it is trained.

        Args:
            timeout: Seconds, after which `TimeoutError` is raised. None waits for ever.

        Returns:
            This model.

        Raises:
            TrainingFailed: With the reason.

        Example:
            >>> model.wait(timeout=60).info().state
            'ready'
        """
        for _ in polls(timeout, "the model"):
            model = self.info()
            if model.state == "failed":
                raise TrainingFailed(model.error or "Training failed.")
            if model.state == "ready":
                break
        return self

    def predict(self, inputs: Any, *, allow_outdated: bool = False) -> list[dict[str, Any]]:
        """Label new items on the server.

        Args:
            inputs: Any number of texts, rows of features, or dicts of `text`, `features` and
                `predictions`; or a frame. A frame's `pred:NAME` columns are read if it has one for
                each hypothesis that the model `uses`.
            allow_outdated: Predict even if the model's labels have been withdrawn.

        Returns:
            For each a `label`; a `score`, the estimated chance that the label is right; and `sure`,
            which is true where the label may stand in for the winner's.

        Example:
            >>> model.predict(["tasty fresh meal"])
            [{'label': 'pos', 'score': ..., 'sure': ...}]
        """
        from ulam.client.frames import input_rows

        path = route("models", self.id, "predict")
        uses = self.info().uses if hasattr(inputs, "columns") else []
        predictions, params = [], {"allow_outdated": allow_outdated}
        for batch in _batches(input_rows(inputs, uses)):
            predictions += self._transport.call(
                Predictions,
                "POST",
                path,
                repeatable=True,
                params=params,
                json={"items": batch},
                timeout=SLOW,
            ).predictions
        return [prediction.model_dump() for prediction in predictions]

    def add_to_job(self, use: Use | None = None) -> AddedModel:
        """Add it to its job as a hypothesis, for the gate and the certificate to judge.

        Args:
            use: "alone", "combined" or "cascade". Without it, the one that the report advises.

        Returns:
            The new hypothesis's `name`, and the `baseline` to gate it against.

        Example:
            >>> model.add_to_job("alone").name
            'ulam-v...-alone'
        """
        path, body = route("models", self.id, "hypothesis"), {"use": use}
        return self._transport.call(
            AddedModel, "POST", path, repeatable=True, json=body, timeout=SLOW
        )

    def download(self, to: files.Destination, *, allow_outdated: bool = False) -> None:
        """Save the file that `ulam.load_model` reads.

        Args:
            to: A path or a binary file.
            allow_outdated: Save it even if its labels have been withdrawn.

        Example:
            >>> model.download("model.ulam")
        """
        files.download(
            self._transport, route("models", self.id, "file"), to, allow_outdated=allow_outdated
        )

    def export_answers(self, to: files.Destination, *, format: files.Format | None = None) -> None:
        """Save the answers that it was trained on.

        Args:
            to: As for `RemoteJob.export`.
            format: As for `RemoteJob.export`.

        Example:
            >>> model.export_answers("trained-on.csv")
        """
        path = route("models", self.id, "answers")
        files.download(self._transport, path, to, format=files.format_of(to, format))


def _batches(rows: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    batches: list[list[dict[str, Any]]] = []
    characters = 0
    for row in rows:
        size = len(str(row))
        if not batches or len(batches[-1]) == BATCH_ITEMS or characters + size > BATCH_CHARACTERS:
            batches.append([])
            characters = 0
        batches[-1].append(row)
        characters += size
    return batches
