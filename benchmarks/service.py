"""Measures a real `afterword serve` on loopback, each time in a fresh home.

python -m benchmarks.service live FOLDER [--speed 2]    seconds from `finish` to complete
python -m benchmarks.service upload [--gb 4]            the web process's peak memory
python -m benchmarks.service latency FOLDER             answers while every core processes
python -m benchmarks.service chunks [--seconds 20]      chunks a second, and what a kill loses

FOLDER comes from `python -m benchmarks.meetings`.
"""

import argparse
import http.client
import json
import random
import statistics
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import psutil

from afterword.domain.intake import Input, InputChunk
from afterword.importers.manifest import read_manifest
from afterword.meetings.arrival import pushing
from afterword.store.meetings import load_meeting
from benchmarks.running import forget_own_settings
from benchmarks.serving import Running, serving, timed_ms

Figures = dict[str, Any]


def _with_ends(source: Input, end_ms: int) -> list[tuple[int, InputChunk]]:
    """A recorder can send a chunk only when it has ended: at the next one's start, or with the meeting."""
    tracks = defaultdict(list)
    for chunk in source.chunks:
        tracks[chunk.place.run].append(chunk)
    ends = [(after.place.start_ms or 0, one) for track in tracks.values() for one, after in pairwise(track)]
    return sorted([*ends, *((end_ms, track[-1]) for track in tracks.values())], key=lambda pair: pair[0])


def _wait_for_the_end(running: Running, meeting: str) -> Any:
    while (report := running.get(f"/meetings/{meeting}"))["status"] in ("recording", "processing"):
        time.sleep(0.2)
    return report


def live(options: argparse.Namespace) -> Figures:
    source = read_manifest(options.folder)
    duration_ms = json.loads((options.folder / "truth.json").read_bytes())["duration_ms"]
    with serving(workers=1) as running:
        meeting = pushing.open_meeting(running.server, source, {"quality": options.quality}, "benchmark")
        started = time.monotonic()
        for end_ms, chunk in _with_ends(source, duration_ms):
            time.sleep(max(0, started + end_ms / 1000 / options.speed - time.monotonic()))
            pushing.send_chunk(running.server, meeting, chunk)
        finished, finished_ms = time.monotonic(), time.time() * 1000
        running.server.call("POST", f"/meetings/{meeting}/finish", json={"chunks": len(source.chunks)})
        report = _wait_for_the_end(running, meeting)
        return {
            "status": report["status"],
            "meeting_s": report["duration_ms"] / 1000,
            "sending_s": round(finished - started, 1),
            "finish_to_complete_s": round(time.monotonic() - finished, 1),
            "stages_ended_after_s": {
                stage["name"]: round((stage["ended_ms"] - finished_ms) / 1000, 1)
                for stage in report["stages"]
                if stage["status"] == "done"
            },
            "work_s": {stage["name"]: stage["seconds"] for stage in report["stages"]},
            "warnings": report["warnings"],
        }


@contextmanager
def _watching_memory(process: psutil.Process) -> Iterator[list[int]]:
    readings, done = [process.memory_info().rss], threading.Event()

    def watch() -> None:
        while not done.wait(0.01):
            readings.append(process.memory_info().rss)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(watch)
        try:
            yield readings
        finally:
            done.set()


def upload(options: argparse.Namespace) -> Figures:
    with serving(workers=0) as running:
        file, block = running.home.settings.home / "large.mp4", random.Random(0).randbytes(10**6)
        with file.open("wb") as content:  # No two parts are alike, since equal ones are stored once.
            content.writelines(number.to_bytes(8) + block[8:] for number in range(round(options.gb * 1000)))
        started = time.monotonic()
        with _watching_memory(running.web) as readings:
            pushing.upload(running.server, file, {}, lambda *_: None)
        return {
            "gb": options.gb,
            "mb_per_s": round(options.gb * 1000 / (time.monotonic() - started)),
            "web_mb_before": readings[0] // 10**6,
            "web_mb_peak": max(readings) // 10**6,
        }


def _spread(times_ms: list[float]) -> Figures:
    cuts = statistics.quantiles(times_ms, n=20, method="inclusive")
    return {"count": len(times_ms), "p50_ms": round(cuts[9], 1), "p95_ms": round(cuts[18], 1)}


def latency(options: argparse.Namespace) -> Figures:
    with serving(workers=1) as running:
        meeting = pushing.push(running.server, options.folder, {}, lambda *_: None)
        other = running.server.call("POST", "/meetings", json={"participants": [{"id": "a"}]}).json()["id"]
        numbers, content = count(), random.Random(0).randbytes(500_000)

        def send_a_chunk() -> None:  # of a call that has only begun, so it adds no work of its own
            number = next(numbers)
            path = f"/meetings/{other}/chunks/a/microphone/{number + 1}"
            running.server.call("PUT", path, content=number.to_bytes(8) + content)

        requests = {
            "report": lambda: running.get(f"/meetings/{meeting}"),
            "list": lambda: running.get("/meetings"),
            "chunk": send_a_chunk,
        }
        times_ms, deadline = defaultdict(list), time.monotonic() + options.seconds
        psutil.cpu_percent()
        while time.monotonic() < deadline and requests["report"]()["status"] == "processing":
            for name, request in requests.items():
                times_ms[name].append(timed_ms(request))
                time.sleep(0.05)
        return {"machine_busy_percent": psutil.cpu_percent()} | {
            name: _spread(times) for name, times in times_ms.items()
        }


def chunks(options: argparse.Namespace) -> Figures:
    filler, numbers, acknowledged = random.Random(0).randbytes(500_000 - 8), count(), set()
    with serving(workers=0) as running:
        created = (
            running.server.call("POST", "/meetings", json={"participants": [{"id": "a"}]}) for _ in range(8)
        )
        meetings = [answer.json()["id"] for answer in created]

        def send(meeting: str) -> None:
            # The plainest client, since it shares the cores with the server.
            connection = http.client.HTTPConnection(running.server.site.removeprefix("http://"))
            with closing(connection), suppress(OSError, http.client.HTTPException):
                for number in numbers:
                    path = f"/api/v1/meetings/{meeting}/chunks/a/microphone/{number}?start_ms={number}"
                    headers = {"Authorization": f"Bearer {running.token}"}
                    connection.request("PUT", path, number.to_bytes(8) + filler, headers)
                    answer = connection.getresponse()
                    assert answer.status == 201, answer.read()
                    acknowledged.add(number)
                    answer.read()

        cpu_before_s = running.cpu_seconds()
        with ThreadPoolExecutor(len(meetings)) as pool:
            senders = pool.map(send, meetings)
            time.sleep(options.seconds)
            sent, cpu_s = len(acknowledged), running.cpu_seconds() - cpu_before_s
            running.web.kill()
            list(senders)
        intact = set()
        for meeting in meetings:
            with running.home.engine.connect() as connection:
                runs = [run for track in load_meeting(connection, meeting).tracks for run in track.runs]
            files = running.home.storage.of(meeting)
            intact |= {
                run.start_ms
                for run in runs
                if run.chunks[0].blob and files.read(run.chunks[0].blob) == run.start_ms.to_bytes(8) + filler
            }
        return {
            "chunks_per_s": round(sent / options.seconds),
            "web_cpu_ms_per_chunk": round(cpu_s * 1000 / sent, 1),
            "acknowledged": len(acknowledged),
            "lost_to_the_kill": len(acknowledged - intact),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for measure, defaults in {
        live: {"folder": None, "speed": 2.0, "quality": "balanced"},
        upload: {"gb": 4.0},
        latency: {"folder": None, "seconds": 60},
        chunks: {"seconds": 20},
    }.items():
        command = commands.add_parser(measure.__name__)
        command.set_defaults(measure=measure)
        for name, default in defaults.items():
            if default is None:
                command.add_argument(name, type=lambda text: Path(text).resolve())
            else:
                command.add_argument(f"--{name}", type=type(default), default=default)
    options = parser.parse_args()
    forget_own_settings()
    print(json.dumps(options.measure(options), indent=1))


if __name__ == "__main__":
    main()
