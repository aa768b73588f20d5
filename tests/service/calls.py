"""Short ways to make the calls that many tests need."""

import subprocess
import sys
from base64 import b64encode
from contextlib import closing, contextmanager
from dataclasses import replace

from afterword.meetings.arrival import pushing
from tests.support.homes import environment

TUS = {"Tus-Resumable": "1.0.0"}


def with_settings(home, **values):
    return replace(home, settings=home.settings.model_copy(update=values))


def new_meeting(client, **fields):
    created = client.post("/meetings", json={"participants": [{"id": "anna"}]} | fields)
    assert created.status_code == 201, created.text
    return created.json()["id"]


def put_chunk(client, meeting, number=0, content=b"sound", *, participant="anna", **query):
    query = query or ({"start_ms": 0} if number == 0 else {})
    return client.put(
        f"/meetings/{meeting}/chunks/{participant}/microphone/{number}", params=query, content=content
    )


def status_of(client, meeting):
    return client.get(f"/meetings/{meeting}").json()["status"]


def begin_upload(client, length, **metadata):
    encoded = ",".join(f"{name} {b64encode(value.encode()).decode()}" for name, value in metadata.items())
    return client.post("/uploads", headers=TUS | {"Upload-Length": str(length), "Upload-Metadata": encoded})


def id_of(begun):
    assert begun.status_code == 201, begun.text
    return begun.headers["location"].rpartition("/")[2]


def send_piece(client, upload, offset, content):
    headers = TUS | {"Upload-Offset": str(offset), "Content-Type": "application/offset+octet-stream"}
    return client.patch(f"/uploads/{upload}", headers=headers, content=content)


def offset_of(client, upload):
    return int(client.head(f"/uploads/{upload}", headers=TUS).headers["upload-offset"])


def push(url, token, path, **choices):
    with closing(pushing.Server(url, token)) as server:
        return pushing.push(server, path, choices, lambda *_: None)


def command(home, *arguments, stdin="", **settings):
    return subprocess.run(
        [sys.executable, "-m", "afterword", *map(str, arguments)],
        env=environment(home.settings, **settings),
        input=stdin,
        capture_output=True,
        text=True,
    )


@contextmanager
def serve_process(home, *, workers=0, port=0):
    """`afterword serve`, and its address. Its log is added to serve.log in the home."""
    with (
        (home.settings.home / "serve.log").open("a") as log,
        subprocess.Popen(
            [sys.executable, "-m", "afterword", "serve", "--port", str(port), "--workers", str(workers)],
            env=environment(home.settings, jobs=1),
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as process,
    ):
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()
