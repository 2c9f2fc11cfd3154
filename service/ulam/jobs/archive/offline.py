"""Reading a job's archive with no server."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ulam.auth import access, accounts
from ulam.auth.access import Access
from ulam.jobs.archive.unpack import import_archive
from ulam.jobs.service import Service
from ulam.settings import Settings
from ulam.store.migrate import migrate


@contextmanager
def opened(archive: Path) -> Iterator[tuple[Service, Access]]:
    """Its job, in a database that is thrown away afterwards."""
    with (
        tempfile.TemporaryDirectory(prefix="ulam-") as folder,
        # Constructed, so that no ULAM_* variable can point it at a real database.
        closing(Service(Settings.model_construct(data_dir=Path(folder)))) as service,
    ):
        migrate(service.database)
        token = accounts.ensure_admin(service.database, None) or ""
        job = import_archive(service, access.authenticate(service.database, token), archive)
        yield service, access.check(service.database, token, "watch", "job", job.id)
