"""What the recognition services share: the sound that they are sent, and how their failures read."""

import io
import wave
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, TypeVar

import httpx2
import numpy as np
from pydantic import BaseModel, ValidationError

from afterword.domain.errors import Problem
from afterword.domain.recognisers import ANSWER_TIMEOUT_S
from afterword.domain.services import KeyedService
from afterword.domain.speech import SPEECH_RATE, Floats

M = TypeVar("M", bound=BaseModel)


def as_wav(samples: Floats) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, SPEECH_RATE, 0, "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return content.getvalue()


def parsed(shape: type[M], document: bytes | str) -> M:
    try:
        return shape.model_validate_json(document)
    except ValidationError:  # Its text would repeat what was said.
        raise Problem(
            "The recognition service's answer has an unexpected form.", "Check AFTERWORD_ASR_URL."
        ) from None


@dataclass(frozen=True, slots=True)
class Service:
    scheme: str
    """What comes before the key in the Authorization header."""
    api_key: str | None = field(repr=False)

    def ask(self, method: str, url: str, *, also: Collection[int] = (), **request: Any) -> httpx2.Response:
        """The answer, if its status is 200 or one of `also`. No redirect is followed."""
        headers = {"Authorization": f"{self.scheme} {self.api_key}"} if self.api_key else {}
        timeout = httpx2.Timeout(ANSWER_TIMEOUT_S, connect=10)
        try:
            answer = httpx2.request(method, url, headers=headers, timeout=timeout, **request)
        except httpx2.RequestError as error:
            raise Problem(
                f"The recognition service cannot be reached ({type(error).__name__}).",
                "Check AFTERWORD_ASR_URL.",
            ) from None
        if answer.status_code != 200 and answer.status_code not in also:
            raise self.refusal(answer)
        return answer

    def refusal(self, answer: httpx2.Response) -> Problem:
        service = KeyedService("The recognition service", "AFTERWORD_ASR_API_KEY", self.api_key)
        remedy = "Check AFTERWORD_ASR_URL and AFTERWORD_ASR_MODEL." if answer.status_code < 408 else ""
        return service.refusal(answer.status_code, answer.text, remedy)
