"""Speech that the built-in model does not understand, and Whisper as the cure."""

import os
import shutil
import sys

import numpy as np
import pytest
from platformdirs import user_cache_path

from afterword.domain.errors import Hopeless
from afterword.domain.recognisers import Recogniser, RecogniserName
from afterword.domain.speech import SPEECH_RATE
from afterword.meetings.recogniser_settings import RecogniserSettings
from afterword.speech.models import LocalModels
from afterword.worker.recognisers import SetRecognisers
from benchmarks.languages import synthesise
from scripts.acoustics import ReadClip
from tests.support.inline import Inline
from tests.transcript.counting import CountingModels, count
from tests.transcript.meetings import meeting_of, said, transcribe
from tests.transcript.test_real_models import rate_of, read_aloud, with_pauses


class Unsure(CountingModels):
    """Numbers from 200 on are another language."""

    def words(self, samples, language=None, confidence=0, wake=True):
        words = super().words(samples, language)
        return (
            []
            if confidence >= 0.8 and any(word.text >= "200" and len(word.text) > 2 for word in words)
            else words
        )


def test_minutes_of_nonsense_stop_the_transcript_with_the_cure_unless_the_language_is_named(tmp_path):
    inline, sound = Inline(tmp_path, Unsure()), count(112, (500, [*range(200, 300)] * 3))

    with pytest.raises(AssertionError, match=r"25 languages.*afterword\[whisper\].*--language"):
        transcribe(inline, meeting_of(inline, sound))

    assert transcribe(inline, meeting_of(inline, sound, language="en")).lines


def test_a_short_doubtful_recording_keeps_its_text_with_a_warning(tmp_path):
    inline = Inline(tmp_path, Unsure())

    assert transcribe(inline, meeting_of(inline, count(8, (500, range(200, 215))))).lines
    assert ["afterword[whisper]" in warning for warning in inline.warnings] == [True]


def test_one_talker_who_is_not_understood_is_named_and_the_rest_is_kept(tmp_path):
    inline = Inline(tmp_path, Unsure())
    sounds = {"anna": count(15, (500, range(15))), "boris": count(15, (8000, range(200, 215)))}

    transcript = transcribe(inline, meeting_of(inline, sounds))

    (warning,) = inline.warnings
    assert "for Boris may be wrong" in warning
    assert said(transcript, "anna").split() == [str(number) for number in range(15)]


def test_a_worker_without_the_extra_names_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)

    with pytest.raises(Hopeless, match=r"afterword\[whisper\]"):
        SetRecognisers(RecogniserSettings(), tmp_path, print).transcriber(
            Recogniser(RecogniserName.WHISPER, "tiny")
        )


@pytest.fixture(scope="module")
def models():
    return LocalModels(user_cache_path("afterword"), lambda *_: None)


@pytest.mark.models
@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_the_real_model_doubts_turkish_and_takes_finnish_from_the_same_voice(tmp_path, models):
    inline = Inline(tmp_path, models)

    def spoken(language):
        return meeting_of(inline, ReadClip(language, synthesise(language, tmp_path)).samples())

    transcribe(inline, spoken("tr"))
    assert "25 languages" in inline.warnings[0]
    assert "kokouksessa" in said(transcribe(inline, spoken("fi")))
    assert inline.warnings == []


@pytest.mark.models
@pytest.mark.corpus
def test_whisper_transcribes_through_the_same_stage(tmp_path, models, corpus):
    """AFTERWORD_TEST_WHISPER names the model: `tiny`, or a folder with a converted one."""
    if "AFTERWORD_TEST_WHISPER" not in os.environ:
        pytest.skip("AFTERWORD_TEST_WHISPER is not set")
    settings = RecogniserSettings(asr="whisper", asr_model=os.environ["AFTERWORD_TEST_WHISPER"])
    inline = Inline(tmp_path, models, recognisers=SetRecognisers(settings, models.folder, lambda *_: None))
    sounds, text = read_aloud(corpus, "en", 3)
    first_texts = [read_aloud(corpus, "en", clips)[1] for clips in (1, 2, 3)]
    meeting = meeting_of(inline, with_pauses(sounds, 10_000), recogniser=settings.recogniser())

    transcript = transcribe(inline, meeting)

    assert transcript.language == "en"
    assert rate_of(text, transcript) < 0.25
    ends_ms = np.cumsum([len(sound) * 1000 // SPEECH_RATE + 10_000 for sound in sounds])
    words = [word for line in transcript.lines for word in line.words]
    said_by_clip = np.bincount(np.searchsorted(ends_ms, [word.start_ms for word in words]))
    assert said_by_clip.cumsum() == pytest.approx([len(one.split()) for one in first_texts], abs=2)
