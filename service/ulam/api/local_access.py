"""The address and token by which commands on the server's machine reach it."""

import logging

from ulam import places
from ulam.auth import accounts
from ulam.jobs.service import Service

log = logging.getLogger(__name__)


def publish(service: Service, url: str) -> None:
    folder = service.settings.data_dir
    previous = places.local_address(folder)
    token = accounts.local_token(service.database, previous[1] if previous else None)
    try:
        places.publish_address(folder, url, token)
    except OSError as error:
        log.warning("Commands on this machine will need ULAM_URL and ULAM_TOKEN: %s", error)


def renew(service: Service) -> None:
    """Local commands act as the first admin, so their token is replaced along with the admin's."""
    if address := places.local_address(service.settings.data_dir):
        publish(service, address[0])
