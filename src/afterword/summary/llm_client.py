"""A language model behind OpenAI's chat completions API: Ollama, llama.cpp, vLLM or a hosted service."""

import time
from dataclasses import replace
from typing import Any

import openai
from pydantic import BaseModel, Field, ValidationError

from afterword.domain.errors import Hopeless, Problem
from afterword.domain.llm import Prompt
from afterword.domain.services import KeyedService

REPLY_TIMEOUT_S = 600
LONGEST_PAUSE_S = 60
SMALLEST_WINDOW_TOKENS = 1_000
_KEPT_TOKENS = 8
_CONTEXT_REMEDY = "Make AFTERWORD_LLM_CONTEXT_TOKENS agree with the context that the server gives a request."


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int = 0


class _Completion(BaseModel):
    """The library checks nothing in a reply, so a proxy's login page would pass for one."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class OpenAiCompatible:
    """Implements `LanguageModel`. `url` is what comes before `/chat/completions`."""

    def __init__(self, url: str, api_key: str | None, *, timeout_s: float = REPLY_TIMEOUT_S) -> None:
        self._service = KeyedService("The language model's server", "AFTERWORD_LLM_API_KEY", api_key)
        # Given no key, the library would send the environment's OpenAI account to this server.
        self._client = openai.OpenAI(
            base_url=url,
            api_key=api_key or "none",
            organization="",
            project="",
            max_retries=0,
            timeout=openai.Timeout(timeout_s, connect=10),
        )

    def reply(self, prompt: Prompt) -> str:
        completion = self._complete(prompt)
        if completion.usage and self._was_cut(prompt, completion.usage):
            raise Hopeless(
                f"The server read only {completion.usage.prompt_tokens} tokens of the request.",
                _CONTEXT_REMEDY,
            )
        choice = completion.choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise Hopeless("The language model declined to write about what was said.", "Try another model.")
        if choice.finish_reason == "length":
            raise Problem("The language model's reply was cut off.", "A larger context leaves it more room.")
        if not (choice.message.content or "").strip():
            raise Problem("The language model's reply was empty.")
        return choice.message.content or ""

    def _was_cut(self, prompt: Prompt, usage: _Usage) -> bool:
        """Ollama drops what does not fit, down to its context or half of it, and reports only the count."""
        read = usage.prompt_tokens
        if read <= SMALLEST_WINDOW_TOKENS:
            return False
        if read < len(prompt.material.split()):  # A word is at least one token.
            return True
        # A count at a power of two may be chance. It is not, if a longer request gives the same.
        at_a_usual_limit = read - (1 << read.bit_length() - 1) <= _KEPT_TOKENS
        longer = replace(prompt, material=prompt.material + "\n-" * 20)
        return at_a_usual_limit and self._complete(longer).usage == usage

    def _complete(self, prompt: Prompt) -> _Completion:
        try:
            return _Completion.model_validate_json(self._send(_request(prompt)))
        except openai.APITimeoutError as error:
            raise Problem("The language model did not answer in time.", "Try a smaller model.") from error
        except openai.APIConnectionError as error:
            raise Problem(
                "The language model's server cannot be reached.", "Check AFTERWORD_LLM_URL."
            ) from error
        except openai.APIStatusError as error:
            _pause_as_asked(error)
            raise self._refusal(error) from None
        except ValidationError:
            raise Problem(
                "The server's reply is not a chat completion.", "Check AFTERWORD_LLM_URL."
            ) from None

    def _send(self, request: dict[str, Any]) -> bytes:
        try:
            return self._client.chat.completions.with_raw_response.create(**request).content
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if (other := _in_other_dialect(request, error.message)) == request:
                raise
        return self._send(other)

    def _refusal(self, error: openai.APIStatusError) -> Problem:
        if error.code == "json_validate_failed":  # Groq's word for a malformed reply
            return Problem("The language model's reply was not the JSON that was asked for.")
        said = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
        remedy = _CONTEXT_REMEDY if "context" in said.lower() else ""
        if error.status_code == 404:
            remedy = "Check AFTERWORD_LLM_MODEL, and AFTERWORD_LLM_URL, which usually ends in /v1."
        return self._service.refusal(error.status_code, said, remedy)


def _request(prompt: Prompt) -> dict[str, Any]:
    return {
        "model": prompt.model,
        "messages": [
            {"role": "system", "content": prompt.instructions},
            {"role": "user", "content": prompt.material},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": prompt.schema},
        },
        "max_tokens": prompt.reply_tokens,
        "temperature": 0.2,
    }


def _in_other_dialect(request: dict[str, Any], complaint: str) -> dict[str, Any]:
    """OpenAI's reasoning models take no temperature and rename the limit. Some services take no schema."""
    other = dict(request)
    if "max_completion_tokens" in complaint and "max_tokens" in other:
        other["max_completion_tokens"] = other.pop("max_tokens")
    if "temperature" in complaint:
        other.pop("temperature", None)
    if "response_format" in complaint or "json_schema" in complaint:
        other["response_format"] = {"type": "json_object"}
    return other


def _pause_as_asked(error: openai.APIStatusError) -> None:
    """Retries follow a fixed schedule, so the pause that a rate limit asks for is taken here."""
    seconds = error.response.headers.get("retry-after", "")
    if seconds.isdecimal():
        time.sleep(min(int(seconds), LONGEST_PAUSE_S))
