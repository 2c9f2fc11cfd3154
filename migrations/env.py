"""Runs the migrations on the connection that `ulam.store.migrate` hands over."""

from alembic import context

from ulam.store.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
