"""A self-signed certificate."""

import subprocess

from tests.support.processes import find_program


def make_certificate(folder, name):
    """Writes the files `certificate` and `key`, for a name such as IP:127.0.0.1 or DNS:a.test."""
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    outputs = f"-addext subjectAltName={name} -keyout key -out certificate"
    command = [find_program("openssl"), *request.split(), *outputs.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "certificate"
