"""A trained model on the server."""

from typing import Any

from ulam.client import files
from ulam.client.errors import TrainingFailed
from ulam.client.transport import SLOW, Transport, route
from ulam.client.waiting import polls
from ulam.schemas.models import Model, Predictions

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

    def predict(self, inputs: Any) -> list[dict[str, Any]]:
        """Label new items on the server.

        Args:
            inputs: Any number of texts, rows of features, or dicts of `text` and `features`; or a
                frame.

        Returns:
            For each a `label`, and a `score`: the estimated chance that the label is right.

        Example:
            >>> model.predict(["tasty fresh meal"])
            [{'label': 'pos', 'score': ...}]
        """
        from ulam.client.frames import input_rows

        path = route("models", self.id, "predict")
        predictions = []
        for batch in _batches(input_rows(inputs)):
            predictions += self._transport.call(
                Predictions, "POST", path, repeatable=True, json={"items": batch}, timeout=SLOW
            ).predictions
        return [prediction.model_dump() for prediction in predictions]

    def download(self, to: files.Destination) -> None:
        """Save the file that `ulam.load_model` reads.

        Args:
            to: A path or a binary file.

        Example:
            >>> model.download("model.ulam")
        """
        files.download(self._transport, route("models", self.id, "file"), to)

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
