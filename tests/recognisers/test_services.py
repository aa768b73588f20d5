"""The transcript stage with a recognition service behind it."""

from dataclasses import replace

import numpy as np
import pytest

from afterword.domain.errors import Hopeless, Problem, UnusableInput
from afterword.domain.languages import supported_language
from afterword.domain.recognisers import Recogniser, RecogniserName
from afterword.meetings.recogniser_settings import RecogniserSettings
from afterword.worker.recognisers import SetRecognisers
from tests.recognisers.services import KEY, OpenAi, SpeechKit, answer
from tests.support.inline import Inline
from tests.support.loopback import answering
from tests.transcript.counting import EVERY_MS, CountingModels, count
from tests.transcript.meetings import meeting_of, said, transcribe

TALK = {
    "anna": count(40, (1000, range(15)), (30_000, range(15, 25))),
    "boris": count(40, (4000, range(200, 215))),
}


def run(folder, service, sounds=TALK, *, language=None, **settings):
    with answering(service) as url:
        usual = (
            {"asr_url": f"{url}/v1/"} if isinstance(service, OpenAi) else {"asr": "speechkit", "asr_url": url}
        )
        chosen = RecogniserSettings(**{"asr_api_key": KEY} | usual | settings)
        inline = Inline(folder, CountingModels(), recognisers=SetRecognisers(chosen, folder, print))
        transcript = transcribe(
            inline, meeting_of(inline, sounds, recogniser=chosen.recogniser(), language=language)
        )
    assert inline.models.heard_ms == 0
    return transcript


def numbers(transcript, speaker=None):
    return [int(word.strip(".")) for word in said(transcript, speaker).split()]


def starts_ms(transcript, speaker=None):
    return [word.start_ms for line in transcript.lines if line.speaker == speaker for word in line.words]


@pytest.mark.parametrize(
    ("service", "tolerance_ms"),
    [
        (OpenAi(), 20),
        (OpenAi("nested"), 20),
        (SpeechKit(), 20),
        (OpenAi("none"), 900),
        (OpenAi("refused"), 900),
    ],
)
def test_words_come_back_to_their_speaker_and_moment(tmp_path, service, tolerance_ms):
    transcript = run(tmp_path, service)

    assert (numbers(transcript, "anna"), numbers(transcript, "boris")) == ([*range(25)], [*range(200, 215)])
    expected_ms = [*(1000 + EVERY_MS * np.arange(15)), *(30_000 + EVERY_MS * np.arange(10))]
    assert starts_ms(transcript, "anna") == pytest.approx(expected_ms, abs=tolerance_ms)
    assert "." in said(transcript, "anna")  # only the text has punctuation, not the timed words


@pytest.mark.parametrize("service", [OpenAi(), SpeechKit()])
def test_unbroken_speech_across_requests_has_every_word_once(tmp_path, service):
    transcript = run(tmp_path, service, count(320, (280_000, range(100))))

    assert numbers(transcript) == list(range(100))
    assert starts_ms(transcript) == pytest.approx(280_000 + EVERY_MS * np.arange(100), abs=20)


def test_only_speech_is_sent_and_the_service_names_the_language(tmp_path):
    service = OpenAi()

    transcript = run(tmp_path, service, {name: sound / 300 for name, sound in TALK.items()})

    assert (transcript.language, numbers(transcript, "boris")) == ("tr", [*range(200, 215)])
    assert len(service.forms) == 2
    assert service.sent_bytes < 20 * 32_000  # of 80 s on the two tracks, 15 are speech


@pytest.mark.parametrize(("model", "field"), [("whisper-1", "language"), ("gpt-transcribe", "languages[]")])
def test_a_named_language_is_passed_on_as_the_model_wants_it(tmp_path, model, field):
    service = OpenAi()

    transcript = run(tmp_path, service, count(3, (0, range(5))), language="ja", asr_model=model)

    (form,) = service.forms
    assert transcript.language == "ja"
    assert {name: form[name] for name in form if "language" in name} == {field: [b"ja"]}
    assert form["model"] == [model.encode()]


def test_openai_itself_gets_the_model_that_it_keeps_and_its_language_is_read(tmp_path):
    model = RecogniserSettings(asr_url="https://api.openai.com/v1").recogniser().model

    transcript = run(tmp_path, OpenAi("refused"), count(3, (0, range(5))), asr_model=model)

    assert (model, transcript.language, numbers(transcript)) == ("gpt-transcribe", "tr", [*range(5)])


@pytest.mark.parametrize(("language", "sent", "found"), [(None, "auto", "kk"), ("en", "en-US", "en")])
def test_speechkit_gets_everyone_in_one_submission_and_never_assumes_russian(tmp_path, language, sent, found):
    service = SpeechKit()

    transcript = run(tmp_path, service, language=language)

    (submission,) = service.submissions
    assert submission["recognitionModel"]["languageRestriction"]["languageCode"] == [sent]
    assert transcript.language == found


@pytest.mark.parametrize(
    ("failure", "kind", "message"),
    [
        (answer({"error": {"message": f"Slow down, {KEY}"}}, 429), Problem, "429"),
        ((200, b"<html>Sign in</html>"), Problem, "unexpected form"),
        ((307, b"", {"Location": "/v1/audio/transcriptions"}), Hopeless, "307"),
        (answer({"error": {"message": "No such model"}}, 400), Hopeless, "No such model"),
        (answer({"error": {"message": KEY}}, 401), Hopeless, "AFTERWORD_ASR_API_KEY"),
    ],
)
def test_a_failure_says_whether_to_try_again_and_never_repeats_the_key(tmp_path, failure, kind, message):
    with pytest.raises(Problem, match=message) as failed:
        run(tmp_path, OpenAi(failures=[failure]), count(3, (0, range(5))))

    assert failed.type is kind
    assert KEY not in str(failed.value)


def test_the_recogniser_follows_from_the_settings():
    def chosen(**settings):
        return RecogniserSettings(**settings).recogniser()

    assert chosen() is None
    assert chosen(asr="builtin", asr_url="https://asr.example.org/v1") is None
    assert chosen(asr_url="https://asr.example.org/v1") == Recogniser(RecogniserName.OPENAI, "whisper-1")
    assert chosen(asr_url="https://stt.api.cloud.yandex.net") == Recogniser(
        RecogniserName.SPEECHKIT, "general"
    )
    with pytest.raises(UnusableInput, match="AFTERWORD_ASR_URL"):
        chosen(asr="speechkit")


def test_a_meeting_never_goes_to_another_kind_of_service_than_it_names(tmp_path):
    recognisers = SetRecognisers(RecogniserSettings(asr_url="https://asr.example.org/v1"), tmp_path, print)

    with pytest.raises(Hopeless, match="speechkit recogniser is not set up"):
        recognisers.polling(Recogniser(RecogniserName.SPEECHKIT, "general"))


def test_each_recogniser_takes_its_own_languages():
    whisper = Recogniser(RecogniserName.WHISPER, "small")

    assert supported_language("Japanese", whisper) == "ja"
    with pytest.raises(UnusableInput, match=r"afterword\[whisper\]"):
        supported_language("Japanese")
    with pytest.raises(UnusableInput, match="kk"):
        supported_language("Japanese", replace(whisper, name=RecogniserName.SPEECHKIT))
