"""Runs in Label Studio's own environment: its WSGI application or, as a script, its set-up."""

import json
import sys
from pathlib import Path

import label_studio

sys.path.insert(0, str(Path(label_studio.__file__).parent))

from core.settings import base
from django.core.wsgi import get_wsgi_application

# It runs without Redis, as it does when installed from PyPI. Left alone it would look for one on
# the standard port, and that one would not be ours.
for queue in base.RQ_QUEUES:
    base.RQ_QUEUES[queue] = {"UNIX_SOCKET_PATH": str(Path("no-redis").resolve()), "DB": 0}

application = get_wsgi_application()


def set_up(annotators):
    from django.core.management import call_command
    from organizations.models import Organization
    from users.models import User

    call_command("migrate", verbosity=0)
    users = [User.objects.create_user(email=f"a{n}@example.com") for n in range(annotators)]
    team = Organization.create_organization(created_by=users[0], legacy_api_tokens_enabled=True)
    for user in users:
        team.add_user(user)
        user.active_organization = team
        user.save()
    facts = {"version": label_studio.__version__, "tokens": [u.auth_token.key for u in users]}
    Path("facts.json").write_text(json.dumps(facts))


if __name__ == "__main__":
    set_up(int(sys.argv[1]))
