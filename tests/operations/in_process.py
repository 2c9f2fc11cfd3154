"""The service's use cases, called in the test's own process."""

from tests.support.jobs import CLASSES, ENDLESS
from ulam import files
from ulam.auth import access, accounts
from ulam.jobs import lifecycle
from ulam.jobs.labelling import rounds
from ulam.jobs.labelling.batching import Submission
from ulam.jobs.pools import importing
from ulam.jobs.service import Service
from ulam.schemas.jobs import JobSettings
from ulam.schemas.queries import Answer
from ulam.settings import Settings
from ulam.store.migrate import migrate


def take_turn(*request):
    return rounds.take_turn(*request).result()


class InProcess:
    """The use cases without HTTP, so that a test can see inside them."""

    def __init__(self, folder, database_url=None, token=None):
        self.service = Service(Settings(data_dir=folder, database_url=database_url, redis_url=None))
        self._file = folder / "pool"
        migrate(self.service.database)
        self.token = token or accounts.ensure_admin(self.service.database, None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.service.close()

    def access(self, job):
        return access.check(self.service.database, self.token, "manage", "job", job)

    def create(self, pool, **settings):
        admin = access.authenticate(self.service.database, self.token)
        usual = {"classes": CLASSES, "seed": 0, "certify": False} | ENDLESS
        settings = JobSettings(**usual | settings)
        job = lifecycle.create_job(self.service, admin, settings).id
        self._file.write_bytes(pool.file)
        sources = [files.Source(self._file, "pool")]
        return job, importing.put_pool(self.service, self.access(job), sources, dry_run=False)

    def work(self, job, name, answers):
        turn = take_turn(self.service, job, name)
        while answers and turn.status == "query":
            submission = Submission(turn.query.id, "answer", Answer(label="pos"))
            turn, answers = take_turn(self.service, job, name, submission), answers - 1
        return turn
