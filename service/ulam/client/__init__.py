"""The Python client of the HTTP API."""

from ulam.client.client import Client as Client
