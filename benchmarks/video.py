"""`afterword process --only recording` beside one FFmpeg pass over the same meeting.

PSNR is of the luma in the speaker's tile (or the screen's, where one is shared) against the sharpest layer
that was sent, scaled to that tile.
"""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from math import log10
from pathlib import Path
from statistics import fmean
from typing import Any

import av
import numpy as np

from afterword.domain.meeting import Quality
from afterword.media.canvas import planes_of
from afterword.planning import layouts
from afterword.planning.layouts import Rect
from afterword.planning.profiles import PROFILES
from benchmarks.bench import Bench, Row
from benchmarks.meetings import Recipe
from benchmarks.running import Run, process, timed

SAMPLES = 48

ROWS = {
    "balanced": (Recipe(), Quality.BALANCED),
    "fast": (Recipe(), Quality.FAST),
    "screen": (Recipe(screen="slides"), Quality.BALANCED),
    "best": (Recipe(), Quality.BEST),
}


def measure(bench: Bench, name: str) -> Iterator[Row]:
    recipe, quality = ROWS[name]
    folder, canvas, people = bench.meeting(recipe), PROFILES[quality].canvas, recipe.people
    # FFmpeg gets the tiles that we would use, so that both are judged at the same size.
    if recipe.screen:
        tiles = layouts.stage_and_strip(1, people, canvas)
        places = [layouts.fit(16, 9, layouts.stage_and_strip(1, people, canvas, any_shape=True)[0])]
    else:
        tiles = layouts.grid(people, canvas)
        places = [layouts.stage_and_strip(1, people - 1, canvas)[0], *tiles]

    def row(system: str, run: Run, video: Path, places: list[Rect]) -> dict[str, Any]:
        figures = {"MB": video.stat().st_size / 1e6, "PSNR dB": _psnr(video, folder, places)}
        return {"Row": name, "System": system, **run.cells(), **figures, "Speed": None, "Size": None}

    out = bench.work / f"video-{name}"
    run = process(folder, out, "--only", "recording", "--quality", quality)
    ours = row("Afterword", run, out / "recording.mp4", places)
    if bench.peers:
        peer, video = _run_ffmpeg(folder, tuple(tiles), canvas)
        if name == "balanced":
            bench.peer_runs["FFmpeg"] = peer
        yield (theirs := row("FFmpeg", peer, video, tiles))
        ours |= {"Speed": peer.wall_s / run.wall_s, "Size": ours["MB"] / theirs["MB"]}
    yield ours


def mix_with_ffmpeg(folder: Path, out: Path) -> Path:
    """The microphones as one file, for a peer that takes no tracks."""
    microphones = _tracks(folder, "kind", "microphone")
    graph = f"amix=inputs={len(microphones)}:normalize=0"
    timed([*_reading(folder, microphones), "-filter_complex", graph, "-ar", "16000", out])
    return out


@cache
def _run_ffmpeg(folder: Path, tiles: tuple[Rect, ...], canvas: Rect) -> tuple[Run, Path]:
    pictures, microphones = _pictures(folder), _tracks(folder, "kind", "microphone")
    graph = [f"[{n}:v]fps=25,scale={tile.width}:{tile.height}[v{n}]" for n, tile in enumerate(tiles)]
    places = "|".join(f"{tile.x}_{tile.y}" for tile in tiles)
    stack = f"xstack=inputs={len(tiles)}:layout={places}:fill=black,pad={canvas.width}:{canvas.height}"
    graph.append("".join(f"[v{n}]" for n in range(len(tiles))) + stack)
    voices = "".join(f"[{len(pictures) + n}:a]" for n in range(len(microphones)))
    graph.append(f"{voices}amix=inputs={len(microphones)}:normalize=0")
    encoding = ["-c:v", "libx264", "-preset", "veryfast", "-c:a", "aac", "-movflags", "+faststart"]
    out = folder.with_name(f"{folder.name}-ffmpeg-{canvas.height}.mp4")
    return timed(
        [*_reading(folder, pictures + microphones), "-filter_complex", ";".join(graph), *encoding, out]
    ), out


def _reading(folder: Path, tracks: list[Any]) -> list[str]:
    command = ["ffmpeg", "-v", "error", "-y"]
    for number, track in enumerate(tracks):
        chunks, listing = track["chunks"], folder / f"{number}.ffconcat"
        lengths = [
            f"duration {later['start_ms'] - chunk['start_ms']}ms\n" for chunk, later in pairwise(chunks)
        ]
        entries = zip(chunks, [*lengths, ""], strict=True)
        listing.write_text("".join(f"file {chunk['file']}\n{length}" for chunk, length in entries))
        command += ["-f", "concat", "-i", str(listing)]
    return command


def _tracks(folder: Path, key: str, value: str) -> list[Any]:
    tracks = json.loads((folder / "meeting.json").read_bytes())["tracks"]
    return [track for track in tracks if track.get(key) == value]


def _pictures(folder: Path) -> list[Any]:
    return _tracks(folder, "kind", "screen") + _tracks(folder, "layer", "high")


def _psnr(video: Path, folder: Path, places: list[Rect]) -> float:
    """The mean over moments spread evenly through the speech. The tile is found by trying each place."""
    lines = json.loads((folder / "truth.json").read_text(encoding="utf-8"))["lines"]
    moments = [
        (line["speaker"], ms) for line in lines for ms in range(line["start_ms"] + 500, line["end_ms"], 1000)
    ]
    pictures = _pictures(folder)

    def score(speaker: str, ms: int) -> float | None:
        track = next(one for one in pictures if one["kind"] == "screen" or one["participant"] == speaker)
        chunk = [chunk for chunk in track["chunks"] if chunk["start_ms"] <= ms][-1]
        shown = next(_frames(video, ms, ms + 1000))
        at_ms = round(shown.time * 1000) - chunk["start_ms"]
        # A still screen's frame may be older than a camera's.
        age_ms = 250 if track["kind"] == "screen" else 70
        if not (sent := list(_frames(folder / chunk["file"], at_ms - age_ms, at_ms + age_ms))):
            return None
        likeliest = min(places, key=lambda place: _squared_error(shown, sent[0], place))
        return 10 * log10(255**2 / min(_squared_error(shown, frame, likeliest) for frame in sent))

    with ThreadPoolExecutor() as pool:
        scores = pool.map(lambda moment: score(*moment), moments[:: len(moments) // SAMPLES + 1])
        return fmean(filter(None, scores))


def _frames(path: Path, start_ms: int, end_ms: int) -> Iterator[av.VideoFrame]:
    with av.open(path) as container:
        container.seek(max(0, start_ms) * 1000)
        for frame in container.decode(video=0):
            if frame.time * 1000 > end_ms:
                return
            if frame.time * 1000 >= start_ms:
                yield frame


def _squared_error(shown: av.VideoFrame, sent: av.VideoFrame, place: Rect) -> float:
    """Without the bottom fifth of the tile, where the name is."""
    wanted = planes_of(sent.reformat(place.width, place.height, interpolation="BICUBIC"))[0]
    wanted = wanted[: place.height * 4 // 5].astype(np.float32)
    got = planes_of(shown)[0][place.y :, place.x :][: len(wanted), : place.width]
    return float(np.mean((got - wanted) ** 2))
