"""Fresh homes: on SQLite and a folder, or on the PostgreSQL and S3 servers that `.ci/with-pool` starts."""

import os
import time
import uuid
from contextlib import contextmanager

import psycopg
import pytest
import sqlalchemy as sa

from afterword.meetings.report import read_flow, read_report
from afterword.meetings.settings import Settings

one_backend = pytest.mark.parametrize("any_home", ["sqlite"], indirect=True)
"""For a slow test of something in which neither the database nor the storage has a say."""


@contextmanager
def fresh_settings(backend, folder, **values):
    if backend == "sqlite":
        yield Settings(home=folder, **values)
        return
    server, bucket = os.environ.get("AFTERWORD_TEST_POSTGRES"), os.environ.get("AFTERWORD_TEST_S3")
    if not (server and bucket):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL and S3: see .ci/with-pool")
    name = f"test_{uuid.uuid4().hex}"
    url = sa.make_url(server).set(database=name).render_as_string(hide_password=False)
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield Settings(home=folder, database_url=url, storage_url=f"{bucket}/{name}", **values)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def environment(settings, **values):
    """The variables that give a child process these settings."""
    chosen = {name: getattr(settings, name) for name in settings.model_fields_set} | values
    plain = {name: getattr(value, "get_secret_value", value.__str__)() for name, value in chosen.items()}
    return os.environ | {f"AFTERWORD_{name.upper()}": value for name, value in plain.items()}


def eventually(look, *, within_s=120):
    """The first true value that `look` gives. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + within_s
    while not (value := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def flow_of(home, flow_id):
    with home.engine.connect() as connection:
        return read_flow(connection, flow_id)


def settled(home, meeting_id):
    """The meeting's report, once it has nothing left to do."""
    eventually(lambda: flow_of(home, meeting_id).is_idle)
    with home.engine.connect() as connection:
        return read_report(connection, meeting_id)
