"""The commands, as real processes."""

import json
import random
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count

import httpx2
import psutil

from afterword.meetings.arrival import pushing
from afterword.meetings.people import access, accounts, sessions, tokens
from afterword.store.meetings import load_meeting
from afterword.workflow.views import live_workers
from tests.notes.chat_server import refuses, serve_chat
from tests.service.calls import command, new_meeting, push, put_chunk, serve_process, status_of
from tests.support.homes import eventually, settled
from tests.support.service import PASSWORD, client_for
from tests.support.standins import standin_worker


def admin_of(home, url):
    token = tokens.create_token(home, "tests", user_id=None)
    return client_for(f"{url}/api/v1", {"Authorization": f"Bearer {token}"})


def test_a_web_process_killed_in_the_middle_of_ingest_has_lost_no_acknowledged_chunk(any_home):
    acknowledged, numbers = set(), count()

    def content(number):
        return random.Random(number).randbytes(50_000)

    def send(api, meeting):
        with suppress(httpx2.TransportError):
            for number in numbers:
                put_chunk(api, meeting, number, content(number), start_ms=number).raise_for_status()
                acknowledged.add(number)

    with serve_process(any_home) as (web, url), admin_of(any_home, url) as api, ThreadPoolExecutor(6) as pool:
        meeting = new_meeting(api)
        senders = [pool.submit(send, api, meeting) for _ in range(6)]
        try:
            eventually(lambda: len(acknowledged) > 60)
        finally:
            web.kill()
        for sender in senders:
            sender.result()

    with any_home.engine.connect() as connection:
        runs = load_meeting(connection, meeting).tracks[0].runs
    kept = {run.start_ms: any_home.storage.of(meeting).read(run.chunks[0].blob) for run in runs}
    assert acknowledged <= kept.keys()
    assert all(stored == content(number) for number, stored in kept.items())


def test_serve_replaces_a_dead_worker_loads_no_media_logs_no_secret_and_leaves_nothing_behind(home, hummed):
    def worker_pids():
        with home.engine.connect() as connection:
            return {worker.pid for worker in live_workers(connection)}

    token = command(home, "token", "create", "jitsi", "--scope", "ingest").stdout.removesuffix("\n")
    with serve_process(home, workers=1) as (web, url), admin_of(home, url) as api:
        assert url.startswith("http://127.0.0.1:")
        (first,) = eventually(worker_pids)
        psutil.Process(first).kill()
        pushed = command(
            home, "push", hummed, "--to", url, "--only", "recording", "--quality", "fast", token=token
        )
        meeting = pushed.stdout.strip()
        eventually(lambda: status_of(api, meeting) == "complete")
        share = api.post(f"/meetings/{meeting}/shares").json()
        assert api.get(f"{share['url']}/files/recording.mp4").status_code == 200
        assert api.get(f"{share['url']}/files/nothing").status_code == 404
        assert first not in worker_pids()
        if psutil.LINUX:
            libraries = " ".join(one.path for one in psutil.Process(web.pid).memory_maps())
            assert [name for name in ("sqlite", "/av/", "onnxruntime") if name in libraries] == ["sqlite"]
        family = psutil.Process(web.pid).children(recursive=True)
        web.kill()

    eventually(lambda: not any(map(is_running, family)))
    link = home.settings.home / "setup-link.txt"
    key = link.read_text().strip().partition("?key=")[2]
    assert accounts.is_setup_key(home, key)
    assert stat.S_IMODE(link.stat().st_mode) == 0o600
    log = (home.settings.home / "serve.log").read_text()
    assert {"/s/{token}/files/{name}"} <= {json.loads(line).get("route") for line in log.splitlines()}
    assert [secret for secret in (token, key, share["token"], "Humming", "@example") if secret in log] == []


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_push_and_the_work_on_it_go_on_across_a_restart_of_the_web_process(home, hummed):
    token, restarted = tokens.create_token(home, "tests", user_id=None), threading.Event()
    with standin_worker(home), ThreadPoolExecutor(1) as pool:
        with serve_process(home) as (web, url), closing(pushing.Server(url, token)) as server:

            def kill_it_once(*_):
                if not restarted.is_set():
                    web.kill()
                    web.wait()
                    restarted.set()

            pushed = pool.submit(pushing.push, server, hummed, {"only": "transcript"}, kill_it_once)
            assert restarted.wait(120)
            with serve_process(home, port=httpx2.URL(url).port) as (second, _):
                meeting = pushed.result()
                assert push(url, token, hummed, only="transcript") == meeting
        report = settled(home, meeting)

    assert (report.status, second.returncode) == ("complete", 0)


def test_accounts_and_their_tokens_are_managed_from_the_command_line(home):
    added = command(home, "user", "add", "Anna@example.org", "--name", "[b]Anna", stdin=f"{PASSWORD}\r\n")
    token = command(home, "token", "create", "laptop", "--user", "anna@example.org").stdout.strip()

    assert added.returncode == 0
    assert (
        sessions.check_password(home, "anna@example.org", PASSWORD, "")
        == access.identify(home, token).user_id
    )
    assert access.identify(home, token).role is access.Role.USER
    listed = command(home, "token", "list").stdout
    assert token not in listed
    command(home, "token", "revoke", listed.splitlines()[1].split()[0])
    assert access.identify(home, token) is None


def test_doctor_goes_through_every_check_and_names_the_one_that_fails(home, tmp_path):
    with serve_chat() as chat:
        chat.script = [refuses(404, "model 'm' not found")]
        ill = command(home, "doctor", models=tmp_path, llm_url=chat.url, llm_model="m")

    verdicts = dict(line.split()[:2] for line in ill.stdout.splitlines())
    assert verdicts == dict.fromkeys(
        ("database", "storage", "disk", "models", "ASR", "SMTP", "WebDAV"), "ok"
    ) | {"LLM": "FAILED"}
    assert (ill.returncode, ill.stderr, "AFTERWORD_LLM_MODEL" in ill.stdout) == (1, "", True)
    assert list((home.settings.home / "files").iterdir()) == []
