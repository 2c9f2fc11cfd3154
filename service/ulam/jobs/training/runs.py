"""One training run. It holds its model's row by a heartbeat, so a killed run is taken up again."""

import json
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ulam.errors import NotFound, Unavailable
from ulam.jobs.service import Service
from ulam.jobs.training import outdated
from ulam.jobs.training.candidates import aim_of, candidates_of
from ulam.jobs.webhooks import messages
from ulam.learn.examples import LearningError, TrainingSet, WeightedAnswer
from ulam.schemas.content import readable
from ulam.store import answers, asks, jobs, models, parts
from ulam.store.models import Trained, TrainingRun
from ulam.store.records import Settings

log = logging.getLogger(__name__)

_MOST_ATTEMPTS = 3


def train(service: Service, run: TrainingRun) -> None:
    started = time.monotonic()
    with _heartbeat(service, run):
        result = _attempt(service, run)
        with suppress(NotFound), service.database.write() as connection:
            job = jobs.load(connection, run.job_id, lock=True)
            counted = models.finish_run(connection, run, result, time.monotonic() - started)
            if counted and isinstance(result, Trained):
                if not (model := outdated.load(connection, run.model_id)).outdated:
                    messages.queue_model(connection, job, model)
                if outdated.needs_replacing(connection, job.id):  # withdrawn while it trained
                    models.queue(connection, job.id, run.method)


def _attempt(service: Service, run: TrainingRun) -> Trained | str:
    """The model, or why there is none."""
    if run.attempt > _MOST_ATTEMPTS:
        return f"Training was cut short {_MOST_ATTEMPTS} times. The machine may lack the memory."
    from ulam.learn.training import train  # scikit-learn is slow to import

    try:
        examples, settings, revisions = _gather(service, run.job_id)
        model = train(
            examples,
            method=run.method,
            text_features=settings.text_features,
            seed=settings.seed % 2**32,
        )
        return Trained(model.method, model.report, model.to_bytes(), revisions)
    except (LearningError, NotFound) as error:
        return str(error)
    except Unavailable:
        raise  # not this model's fault: its hold lapses, and it is tried again
    except Exception as error:
        log.exception("Training failed for job %s", run.job_id)
        return f"Training failed with {type(error).__name__}. The server's log has more."


def _gather(service: Service, job_id: str) -> tuple[TrainingSet, Settings, list[int]]:
    with service.live(job_id) as (job, live):
        labels, certainty = live.labels()
        errors = {report.name: report.error for report in live.engine.annotators()}
        fair_sample = set(live.engine.fair_sample().tolist())
        columns, gold = live.columns, live.engine.ledger.gold
        candidates, aim = candidates_of(job, live), aim_of(job, live)
        groups = live.engine.population.origins.groups if job.settings.group else None
    service.cache.forget(job_id)  # a worker may not see this job again
    fair_sample |= asks.drawn_at_random(service.database, job_id)
    pages = answers.pages(service.database, job, standing=True)
    left_out = live.excluded | live.machines
    rows = [row for page in pages for row in page if row.annotator not in left_out]
    outline = job.outline
    stored = parts.items_between(service.database, job_id, 0, outline.items)
    texts = (readable(item.text, item.content) or "" for item in stored)
    examples = TrainingSet(
        classes=job.classes,
        texts=list(texts) if outline.has_text else None,
        features=columns.features if outline.features else None,
        feature_names=outline.features,
        posterior_labels=labels,
        posterior_certainty=certainty,
        gold=gold,
        answers=[
            WeightedAnswer(
                row.item,
                row.given,
                reliability=1 - errors[row.annotator],
                note=row.note,
                note_vector=json.loads(row.note_vector or "null"),
                drawn_at_random=row.item in fair_sample,
            )
            for row in rows
        ],
        candidates=candidates,
        aim=aim,
        groups=groups,
    )
    return examples, job.settings, [row.revision for row in rows]


@contextmanager
def _heartbeat(service: Service, run: TrainingRun) -> Iterator[None]:
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(models.HOLD_SECONDS / 4):
            with suppress(Unavailable):
                models.extend_hold(service.database, run)

    thread = threading.Thread(target=beat, name="ulam-heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
