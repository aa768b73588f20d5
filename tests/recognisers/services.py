"""Stand-ins for the two services, in the forms that their documentation gives. They listen to the sound."""

import io
import json
import wave
from base64 import b64decode
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from urllib.parse import parse_qs, urlsplit

import numpy as np

from afterword.domain.speech import SPEECH_RATE
from afterword.domain.transcript import Word
from tests.transcript.counting import EVERY_MS

KEY = "the-api-key"


def hear(content):
    """Each note in a WAV file, as the number that it stands for in `tests.transcript.counting`."""
    with wave.open(io.BytesIO(content)) as file:
        assert file.getparams()[:3] == (1, 2, SPEECH_RATE)
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(float)
    loud = np.abs(samples[: len(samples) // 160 * 160]).reshape(-1, 160).max(1) > 500
    words = []
    for first, end in np.flatnonzero(np.diff(loud, prepend=False, append=False)).reshape(-1, 2).tolist():
        hz = np.abs(np.fft.rfft(samples[first * 160 : end * 160], SPEECH_RATE)).argmax()
        if (end - first) * 10 > EVERY_MS * 0.7:
            words.append(Word(str(round((hz - 400) / 12)), first * 10, end * 10))
    return words


def answer(document, status=200):
    return status, json.dumps(document).encode()


@dataclass
class OpenAi:
    times: str = "words"
    """`words`, `nested` in segments, `none` though asked for, or `refused`."""
    failures: list = field(default_factory=list)
    forms: list = field(default_factory=list)
    sent_bytes: int = 0

    def __call__(self, request):
        if request.path != "/v1/audio/transcriptions":
            return answer({"error": {"message": "Unknown URL"}}, 404)
        if request.headers["Authorization"] != f"Bearer {KEY}":
            return answer({"error": {"message": f"Wrong key: {request.headers['Authorization']}"}}, 401)
        if self.failures:
            return self.failures.pop(0)
        head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
        form = {}
        for part in message_from_bytes(head + request.body, policy=policy.default).iter_parts():
            name = part.get_param("name", header="Content-Disposition")
            form.setdefault(name, []).append(part.get_payload(decode=True))
        (content,) = form.pop("file")
        self.forms.append(form)
        self.sent_bytes += len(content)
        verbose = form["response_format"] == [b"verbose_json"]
        if verbose and self.times == "refused":
            return answer({"error": {"message": "Not compatible", "param": "response_format"}}, 400)
        words = hear(content)
        reply = {"text": " ".join(word.text for word in words) + "."}
        timed = [{"word": one.text, "start": one.start_ms / 1000, "end": one.end_ms / 1000} for one in words]
        if verbose and b"word" in form["timestamp_granularities[]"]:
            forms = {"words": {"words": timed}, "nested": {"segments": [{"words": timed}]}, "none": {}}
            reply |= {"language": "turkish"} | forms[self.times]
        elif form["model"] == [b"gpt-transcribe"]:
            reply["languages"] = [{"code": "tr"}]
        return answer(reply)


@dataclass
class SpeechKit:
    done: bool = True
    errors: set = field(default_factory=set)
    """The operations that fail."""
    submissions: list = field(default_factory=list)
    checks: int = 0

    def __call__(self, request):
        if request.headers["Authorization"] != f"Api-Key {KEY}":
            return answer({"code": 16, "message": "Unknown api key"}, 401)
        address = urlsplit(request.path)
        if (request.method, address.path) == ("POST", "/stt/v3/recognizeFileAsync"):
            self.submissions.append(json.loads(request.body))
            return answer({"id": f"op{len(self.submissions)}", "done": False, "metadata": None})
        if address.path.startswith("/operations/"):
            ticket = address.path.rpartition("/")[2]
            state = {"id": ticket, "done": self.done}
            self.checks += 1
            return answer(
                state | ({"error": {"code": 13, "message": "Broke"}} if ticket in self.errors else {})
            )
        assert (address.path, self.done) == ("/stt/v3/getRecognition", True)
        (ticket,) = parse_qs(address.query)["operationId"]
        words = hear(b64decode(self.submissions[int(ticket[2:]) - 1]["content"]))
        utterances = [words[first : first + 10] for first in range(0, len(words), 10)]
        results = [result for numbered in enumerate(utterances) for result in _results(*numbered)]
        return 200, "\n".join(json.dumps({"result": result}, indent=1) for result in results).encode()


def _results(index, words):
    timed = [
        {"text": one.text, "startTimeMs": str(one.start_ms), "endTimeMs": str(one.end_ms)} for one in words
    ]
    text = " ".join(word.text for word in words)
    bare = {"words": timed, "text": text, "languages": [{"languageCode": "kk-KZ", "probability": 0.9}]}
    written = {"alternatives": [bare | {"text": f"{text}."}]}
    cursors = {"audioCursors": {"finalIndex": str(index)}, "channelTag": "0"}
    yield cursors | {"final": {"alternatives": [bare]}}
    yield cursors | {"finalRefinement": {"finalIndex": str(index), "normalizedText": written}}
    yield cursors | {"eouUpdate": {"timeMs": str(words[-1].end_ms)}}
