"""Settings that choose the speech recogniser."""

from importlib.util import find_spec

from pydantic import BaseModel, Field, HttpUrl, SecretStr

from afterword.domain.errors import UnusableInput
from afterword.domain.recognisers import Recogniser, RecogniserName

_USUAL_MODELS = {
    RecogniserName.WHISPER: "small",
    RecogniserName.OPENAI: "whisper-1",
    RecogniserName.SPEECHKIT: "general",
}


class RecogniserSettings(BaseModel):
    asr: RecogniserName | None = Field(
        None,
        description="The recogniser. By default the service at `AFTERWORD_ASR_URL`, or else `builtin`.",
    )
    asr_url: HttpUrl | None = Field(
        None, description="An OpenAI-compatible API (usually ending in `/v1`), or Yandex SpeechKit."
    )
    asr_api_key: SecretStr | None = Field(None, description="The recognition service's API key.")
    asr_model: str | None = Field(
        None,
        description="By default `small` for Whisper, `gpt-transcribe` at OpenAI, `whisper-1` at another "
        "service, and `general` for SpeechKit.",
    )

    def recogniser_name(self) -> RecogniserName:
        if self.asr or self.asr_url is None:
            return self.asr or RecogniserName.BUILTIN
        yandex = self.asr_url.host == "stt.api.cloud.yandex.net"
        return RecogniserName.SPEECHKIT if yandex else RecogniserName.OPENAI

    def recogniser(self, name: RecogniserName | None = None) -> Recogniser | None:
        """What to store with a meeting. None stands for the built-in one."""
        name = name or self.recogniser_name()
        if name is RecogniserName.BUILTIN:
            return None
        if name is RecogniserName.WHISPER:
            if find_spec("faster_whisper") is None:
                raise UnusableInput("Whisper is not installed.", "Install `afterword[whisper]`.")
        else:
            self.service_url(name)
        own_model = self.asr_model if name is self.recogniser_name() else None
        # OpenAI ends its `whisper-1` in February 2027. Other servers take that name for their own Whisper.
        at_openai = name is RecogniserName.OPENAI and self.asr_url and self.asr_url.host == "api.openai.com"
        return Recogniser(name, own_model or ("gpt-transcribe" if at_openai else _USUAL_MODELS[name]))

    def service_url(self, name: RecogniserName) -> str:
        """Refuses another kind than is set, since the meeting was not meant to go there."""
        if self.asr_url is None or name is not self.recogniser_name():
            raise UnusableInput(
                f"The {name} recogniser is not set up here.",
                f"Set AFTERWORD_ASR={name} and AFTERWORD_ASR_URL, on every worker too.",
            )
        return str(self.asr_url).rstrip("/").removesuffix("/audio/transcriptions")
