"""The models that run on this machine. Nothing heavy is imported until one of them is asked for."""

from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from afterword.domain.speech import Progress, Recognizer, Segmenter, VoiceEncoder
from afterword.speech.hub import HubFile, download, fetch, folder_name, install

if TYPE_CHECKING:
    from afterword.speech.encoder import Encoder

_PARAKEET = partial(HubFile, "nvidia/parakeet-tdt-0.6b-v3", "541d1f99c6b0c3cd0b11a95167540bb8edefd82b")
_PARAKEET_WEIGHTS = _PARAKEET("model.safetensors")
_PARAKEET_TOKENIZER = _PARAKEET("tokenizer.json")
_SEGMENTATION = HubFile(
    "onnx-community/pyannote-segmentation-3.0", "733a93b6473d019a773298e08cefa686894b1854", "onnx/model.onnx"
)
_CONVERSION_VERSION = 1
"""Raise it when the conversion writes other graphs."""

# Part of the key of each stored result, so that no result of another model is reused.
RECOGNISER = f"{folder_name(_PARAKEET_WEIGHTS)}-int8-{_CONVERSION_VERSION}"
DETECTOR = folder_name(_SEGMENTATION)


class LocalModels:
    """Implements `SpeechModels`. A filled `folder` needs no network, and can be copied to any machine."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self.folder = folder
        self.progress = progress
        self._voice_encoders: dict[str, VoiceEncoder] = {}

    def recognizer(self) -> Recognizer:
        return self._recognizer

    def segmenter(self) -> Segmenter:
        return self._segmenter

    def best_voice_model(self) -> str:
        from afterword.speech import voices

        return voices.best_voice_model(self.folder, self.progress)

    def voice_encoder(self, name: str) -> VoiceEncoder:
        from afterword.speech import voices

        if name not in self._voice_encoders:
            self._voice_encoders[name] = voices.load_voice_encoder(
                name, self.folder, self.progress, lambda: self._encoder
            )
        return self._voice_encoders[name]

    def fetch_all(self) -> None:
        """Fill the folder now, without loading anything."""
        self._segmentation_graph()
        self.parakeet_folder()
        self.best_voice_model()

    @cached_property
    def _encoder(self) -> "Encoder":
        from afterword.speech.encoder import Encoder

        return Encoder(self.parakeet_folder())

    @cached_property
    def _recognizer(self) -> Recognizer:
        from afterword.speech.parakeet import Parakeet

        return Parakeet(self.parakeet_folder(), self._encoder)

    @cached_property
    def _segmenter(self) -> Segmenter:
        from afterword.speech.segmenter import PyannoteSegmenter

        return PyannoteSegmenter(self._segmentation_graph())

    def _segmentation_graph(self) -> Path:
        return fetch(_SEGMENTATION, self.folder, "the speech detector", self.progress)

    def parakeet_folder(self) -> Path:
        label = "the speech recogniser"

        def fill(target: Path) -> None:
            from afterword.speech.conversion import convert

            tokenizer = download(_PARAKEET_TOKENIZER, label, self.progress)
            weights = download(_PARAKEET_WEIGHTS, label, self.progress)
            convert(weights, tokenizer, target, partial(self.progress, f"Converting {label}"))

        return install(self.folder / RECOGNISER, fill, label, self.progress)
