"""Reading a job as a dashboard does."""

import json
from contextlib import contextmanager

from tests.support import wait_until
from tests.support.jobs import checked


@contextmanager
def events(client, job):
    """An iterator of the job's convergence, as its event stream reports it."""
    with client.stream("GET", f"/v1/jobs/{job}/events") as stream:
        assert stream.status_code == 200
        lines = stream.iter_lines()
        yield (json.loads(line[5:]) for line in lines if line.startswith("data:"))


def wait_for_model(client, job, *states):
    def find():
        models = checked(client.get(f"/v1/jobs/{job}/models"))["models"]
        assert not [model["error"] for model in models if model["state"] == "failed"]
        return next((model for model in models if model["state"] in states), None)

    return wait_until(find, f"a model that is {' or '.join(states)}", seconds=240)
