import random

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st

from afterword.domain.errors import DamagedFile, Hopeless, Outage
from afterword.domain.files import PART_BYTES
from afterword.domain.intake import Place
from afterword.domain.meeting import Chunk, TrackKind
from afterword.meetings.home import open_home
from afterword.planning.runs import arrange
from afterword.store import tables
from afterword.store.database import MIGRATIONS
from afterword.store.files import RecentParts, Storage, blob_of
from afterword.worker.capacity import runners_that_fit
from afterword.workflow import tables as workflow_tables
from tests.support.loopback import answering


def test_the_migrations_give_the_declared_schema(any_home):
    for module in MIGRATIONS.parent.glob("*_tables.py"):
        __import__(f"afterword.store.{module.stem}")

    def is_declared_in_python(name, kind, parents):
        return kind != "table" or not name.startswith("search")  # the index differs between the databases

    with any_home.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_declared_in_python})
        assert compare_metadata(context, [tables.metadata, workflow_tables.metadata]) == []


def test_a_database_from_a_newer_version_is_left_alone(any_home):
    with any_home.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")

    with pytest.raises(Hopeless, match="newer version"):
        open_home(any_home.settings)


def test_a_reader_crosses_parts_and_blobs_and_fetches_only_what_it_touches(any_home):
    files = any_home.storage.of("meeting")
    content = random.Random(1).randbytes(PART_BYTES + 100_000)
    large, small = files.write(content), files.write(b"the end")
    assert large == blob_of(content)
    reader = files.open(large, small)
    reader.seek(PART_BYTES - 5)
    assert reader.read() == content[PART_BYTES - 5 :] + b"the end"

    files.remove(large.parts[:1])
    reader = files.open(large, small)
    reader.seek(-10, 2)
    assert reader.read() == content[-3:] + b"the end"
    with pytest.raises(DamagedFile):
        files.read(large)


@pytest.mark.parametrize(("status", "code"), [(404, "NoSuchBucket"), (403, "InvalidAccessKeyId")])
def test_a_wrong_bucket_or_key_is_named_and_never_taken_for_damage(tmp_path, monkeypatch, status, code):
    body = f'<?xml version="1.0"?>\n<Error><Code>{code}</Code></Error>'.encode()
    with answering(lambda request: (status, body)) as url:
        for name, value in {"ENDPOINT": url, "ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b"}.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        with pytest.raises(Outage, match=code):
            Storage.at("s3://mistyped", tmp_path).of("meeting").read(blob_of(b"finished work"))


def test_recent_parts_are_read_from_memory_until_newer_ones_push_them_out(tmp_path):
    files = Storage.local(tmp_path).of("meeting", recent=RecentParts(most_bytes=10))
    first, second = files.write(b"first"), files.write(b"other")
    files.remove_all()
    assert files.read(first) == b"first"

    files.write(b"third")
    assert files.read(first) == b"first"
    with pytest.raises(DamagedFile):
        files.read(second)


def placed(number, start_ms):
    return Place("anna", TrackKind.CAMERA, None, "", number, start_ms), Chunk(str(number), blob_of(b"x"))


@given(st.permutations([placed(1, None), placed(2, 500), placed(3, None), placed(5, None), placed(9, 100)]))
def test_chunks_in_any_order_make_the_same_runs(chunks):
    (track,), headless = arrange(chunks)

    assert [chunk.name for chunk in headless] == ["1"]
    assert [(run.start_ms, [chunk.blob and chunk.name for chunk in run.chunks]) for run in track.runs] == [
        (100, ["9"]),
        (500, ["2", "3", None, "5"]),
    ]


def test_there_are_fewer_runners_where_memory_is_short():
    assert [runners_that_fit(8, gib << 30, speech=True) for gib in (0, 4, 64)] == [1, 3, 8]
