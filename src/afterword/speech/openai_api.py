"""OpenAI's transcription API, which Groq, vLLM, Speaches and others also serve."""

import re
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, FiniteFloat

from afterword.domain.languages import language_code
from afterword.domain.recognisers import Dictation
from afterword.domain.speech import Floats
from afterword.domain.transcript import Word
from afterword.speech.services import Service, as_wav, parsed

_NO_TIMES = re.compile("response_format|verbose_json|timestamp", re.IGNORECASE)


class _Word(BaseModel):
    word: str
    start: FiniteFloat
    end: FiniteFloat


class _Segment(BaseModel):
    words: list[_Word] | None = None


class _Language(BaseModel):
    code: str


class _Transcription(BaseModel):
    text: str
    language: str | None = None
    languages: list[_Language] | None = None
    words: list[_Word] | None = None
    segments: list[_Segment] | None = None


@dataclass
class OpenAiTranscriber:
    """Implements `Transcriber`. `url` is what comes before `/audio/transcriptions`."""

    url: str
    service: Service
    model: str
    gives_word_times: bool = True

    def transcribe(self, samples: Floats, language: str | None) -> list[Dictation]:
        fields: dict[str, Any] = {"model": self.model, "response_format": "json"}
        if self.gives_word_times:
            fields |= {"response_format": "verbose_json", "timestamp_granularities[]": ["word", "segment"]}
        if language:
            fields["languages[]" if self.model.startswith("gpt-transcribe") else "language"] = language
        answer = self.service.ask(
            "POST",
            f"{self.url}/audio/transcriptions",
            also=(400, 422),
            data=fields,
            files={"file": ("speech.wav", as_wav(samples), "audio/wav")},
        )
        if answer.status_code != 200:
            if not (self.gives_word_times and _NO_TIMES.search(answer.text)):
                raise self.service.refusal(answer)
            self.gives_word_times = False
            return []
        heard = parsed(_Transcription, answer.content)
        timed = heard.words or [word for segment in heard.segments or () for word in segment.words or ()]
        if not timed and any(map(str.isalnum, heard.text)):
            self.gives_word_times = False
        words = tuple(Word(one.word, round(one.start * 1000), round(one.end * 1000)) for one in timed)
        named = heard.languages[0].code if heard.languages else heard.language
        return [Dictation(heard.text, words, language_code(named or ""))]
