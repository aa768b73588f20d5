"""Makes one long recording of read speech, with the truth about who says what when.

    python -m benchmarks.long_meeting CORPUS OUT.webm --minutes 480

Thirteen people share the talk unevenly, interject and overlap. One is quiet, and a guest talks for one
minute. Every eight minutes everyone gets another room and microphone, and the noise changes.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np

from afterword.domain.speech import SAMPLES_PER_MS, SPEECH_RATE, Floats
from scripts.acoustics import Channel, noise, read_clips, rms

GUEST = "guest"

_SCENE_S = 480
_GUEST_TALK_S = 60
_LEVEL = 0.04
_QUIET_DB = -14

Voices = Mapping[str, Sequence[tuple[Floats, str]]]
Line = dict[str, Any]


def build_long_meeting(corpus: Path, path: Path, minutes: float, seed: int = 0) -> list[Line]:
    """Writes Opus in WebM, and the truth beside it. The length is rounded to whole scenes.

    The seed also says which third of the readers talk. Interjections are cut from lines and have no text.
    """
    clips = defaultdict(list)
    for clip in read_clips(corpus):
        if "librispeech" in clip.path.parts:
            clips[clip.speaker].append(clip)
    *members, guest = sorted(clips)[(seed + 2) % 3 :: 3][:13]
    voices = {
        GUEST if name == guest else name: [(clip.samples(), clip.text) for clip in clips[name]]
        for name in (*members, guest)
    }
    truth: list[Line] = []
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        options = {"b": "24k", "application": "voip", "compression_level": "0"}
        stream = container.add_stream("libopus", SPEECH_RATE, options, layout="mono")
        for number, (sound, lines) in enumerate(
            _scenes(voices, max(1, round(minutes * 60 / _SCENE_S)), seed)
        ):
            frame = av.AudioFrame.from_ndarray(sound.clip(-1, 1)[None], "flt", "mono")
            frame.sample_rate, frame.pts = SPEECH_RATE, number * len(sound)
            container.mux(stream.encode(frame))
            truth += lines
        container.mux(stream.encode())
    path.with_suffix(".json").write_text(json.dumps({"lines": truth}), encoding="utf-8")
    return truth


def _scenes(voices: Voices, count: int, seed: int) -> Iterator[tuple[Floats, list[Line]]]:
    """The last of `voices` is the guest, and the one before is quiet."""
    rng = np.random.default_rng(seed)
    *members, guest = voices
    shares = 1 / np.arange(1, len(members) + 1)
    for number in range(count):
        channels = {name: Channel.random(rng) for name in voices}
        gains_db = {name: rng.uniform(-4, 4) for name in voices} | {members[-1]: _QUIET_DB}
        sound = noise(_SCENE_S * SPEECH_RATE, rng) * np.float32(_LEVEL * 10 ** (-rng.uniform(20, 35) / 20))
        guest_left = _GUEST_TALK_S * SPEECH_RATE if number == count * 2 // 3 else 0
        lines, at, name = [], 0, members[0]
        ended = dict.fromkeys(voices, 0)  # Nobody talks over themselves.
        while at < len(sound) - 10 * SPEECH_RATE:
            if guest_left > 0 and name != guest:
                name = guest
            elif name == guest or rng.random() < 0.7:
                name = members[rng.choice(len(members), p=shares / shares.sum())]
            clip, text = voices[name][rng.integers(len(voices[name]))]
            interjects = name != guest and rng.random() < 0.35
            if interjects:
                length = min(len(clip), int(rng.uniform(0.3, 1.5) * SPEECH_RATE))
                pieces = (clip[first:][:length] for first in rng.integers(len(clip) - length + 1, size=3))
                clip, text = max(pieces, key=rms), ""  # Any one of them may lie in a pause.
            start = max(ended[name], at + int(rng.uniform(-1.5 if interjects else -0.4, 1) * SPEECH_RATE))
            if start + len(clip) > len(sound):
                break
            gain = _LEVEL * 10 ** (gains_db[name] / 20) / rms(clip)
            sound[start : start + len(clip)] += channels[name].carry(clip) * gain
            start_ms = number * _SCENE_S * 1000 + start // SAMPLES_PER_MS
            end_ms = start_ms + len(clip) // SAMPLES_PER_MS
            lines.append({"speaker": name, "start_ms": start_ms, "end_ms": end_ms, "text": text})
            ended[name] = start + len(clip)
            at = max(at, ended[name])
            guest_left -= len(clip) if name == guest else 0
        yield sound, lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("path", type=Path)
    parser.add_argument("--minutes", type=float, default=480)
    parser.add_argument("--seed", type=int, default=0)
    build_long_meeting(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
