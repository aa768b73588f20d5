import json

import numpy as np
import pytest
from platformdirs import user_cache_path

from afterword.domain.speech import SPEECH_RATE
from afterword.importers.detect import EXAMPLE
from afterword.speech.features import log_mel
from afterword.speech.models import LocalModels
from benchmarks.long_meeting import build_long_meeting
from benchmarks.room import build_room
from benchmarks.word_error import error_rate, word_errors
from scripts.acoustics import ReadClip, decode
from tests.support.inline import Inline
from tests.support.media import decode_sound
from tests.transcript.meetings import meeting_of, said, transcribe

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def models():
    return LocalModels(user_cache_path("afterword"), lambda *_: None)


@pytest.fixture
def inline(tmp_path, models):
    return Inline(tmp_path, models)


def read_aloud(corpus, language, count):
    clips = map(json.loads, (corpus / "speech/clips.jsonl").read_text(encoding="utf-8").splitlines())
    chosen = [clip for clip in clips if clip["language"] == language][:count]
    sounds = [ReadClip(clip["speaker"], corpus / "speech" / clip["path"]).samples() for clip in chosen]
    return sounds, " ".join(clip["text"] for clip in chosen)


def with_pauses(sounds, pause_ms):
    joined = np.concatenate([np.pad(sound, pause_ms * SPEECH_RATE // 2000) for sound in sounds])
    return joined + np.random.default_rng(1).normal(0, 2e-4, len(joined)).astype(np.float32)


def rate_of(text, transcript):
    return error_rate(
        word_errors([{"speaker": None, "text": text}], [{"speaker": None, "text": said(transcript)}])
    )


def test_music_and_tones_give_no_text(inline):
    time = np.arange(8 * SPEECH_RATE) / SPEECH_RATE
    melody_hz = np.repeat(220 * 2 ** (np.random.default_rng(1).integers(0, 12, 20) / 12), len(time) // 20)

    def instrument(hertz):
        phase = 2 * np.pi * np.cumsum(hertz) / SPEECH_RATE
        return sum(np.sin(overtone * phase) / overtone for overtone in range(1, 16))

    sounds = {
        "piano": instrument(melody_hz) * np.exp(-5 * (time % 0.4)),
        "violin": instrument(melody_hz * (1 + 0.02 * np.sin(35 * time)))
        * np.abs(np.sin(np.pi * time / 0.4)) ** 0.5,
        "siren": instrument(200 + 80 * np.sin(9 * time)) * (time % 3 < 2),
        "buzzer": instrument(np.full(len(time), 120)) * (time % 2 < 0.6),
        "beeps": np.sin(2 * np.pi * 1000 * time) * (time % 1 < 0.2),
    }

    transcript = transcribe(inline, meeting_of(inline, with_pauses([0.1 * s for s in sounds.values()], 2000)))

    assert transcript.lines == ()


def test_waking_a_model_that_hears_does_it_no_harm(models):
    parakeet = models.recognizer()
    sound = ReadClip("alice", EXAMPLE / "alice/microphone-0.webm").samples()[: 8 * SPEECH_RATE]
    state = parakeet.encoder.begin(log_mel(sound))

    plain, woken = (
        [
            {"speaker": None, "text": word.text}
            for word in parakeet.read(parakeet.encoder.finish(state, wake=wake))
        ]
        for wake in (False, True)
    )

    assert len(plain) > 10
    assert error_rate(word_errors(plain, woken)) < 0.2


@pytest.mark.corpus
def test_speech_that_the_model_goes_deaf_to_is_still_written_down(models, corpus, tmp_path):
    parakeet = models.recognizer()
    build_long_meeting(corpus, tmp_path / "echoing.webm", minutes=8, seed=1)
    stretches = np.array_split(decode(tmp_path / "echoing.webm"), 34)[:12]

    deaf_to = [one for one in stretches if not parakeet.words(one, wake=False)]

    assert deaf_to
    assert all(len(parakeet.words(one)) >= 10 for one in deaf_to)


@pytest.mark.corpus
@pytest.mark.parametrize(("language", "gain_db"), [("en", 0), ("ru", -45)])
def test_read_speech_is_recognised_at_any_level(inline, corpus, language, gain_db):
    sounds, text = read_aloud(corpus, language, 6)

    transcript = transcribe(inline, meeting_of(inline, with_pauses(sounds, 400) * 10 ** (gain_db / 20)))

    assert transcript.language == language
    assert rate_of(text, transcript) < 0.12


@pytest.mark.corpus
def test_neither_language_is_skipped_where_two_take_turns(inline, corpus):
    (english, english_text), (russian, russian_text) = (
        read_aloud(corpus, "en", 1),
        read_aloud(corpus, "ru", 2),
    )

    transcript = transcribe(inline, meeting_of(inline, with_pauses(english + russian, 300)))

    assert rate_of(f"{english_text} {russian_text}", transcript) < 0.15


@pytest.mark.corpus
def test_lone_russian_words_come_out_in_cyrillic(inline, corpus, models):
    sounds, _ = read_aloud(corpus, "ru", 3)
    lone = [
        sound[word.start_ms * 16 : word.end_ms * 16]
        for sound in sounds
        for word in models.recognizer().words(sound)
        if len(word.text) > 3
    ]

    transcript = transcribe(inline, meeting_of(inline, with_pauses([sounds[1], sounds[2], *lone[:18]], 2000)))

    assert inline.ran.count("recognise_speech") > 1  # How many words need mending depends on rounding.
    assert len(transcript.lines) >= 10
    assert not any(letter.isascii() and letter.isalpha() for letter in said(transcript))


@pytest.mark.corpus
def test_people_in_one_room_get_their_own_words_once(inline, corpus, tmp_path):
    room = build_room(corpus, tmp_path / "room", leak_db=-15, people=3, seconds=30)
    sounds = {path.stem: decode_sound(path)[0, ::3] for path in room.glob("*.wav")}

    transcript = transcribe(inline, meeting_of(inline, sounds))

    found = [{"speaker": line.speaker, "text": line.text} for line in transcript.lines]
    assert error_rate(word_errors(json.loads((room / "truth.json").read_bytes())["lines"], found)) < 0.12
