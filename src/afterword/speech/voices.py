"""The two voice models: CAM++, and a built-in one that needs no download beyond the recogniser's."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterword.domain.speech import SPEECH_RATE, Floats, Progress, VoiceEncoder
from afterword.speech.encoder import Encoder
from afterword.speech.features import at_usual_level, log_mel
from afterword.speech.hub import HubFile, ModelUnavailable, download, folder_name, install
from afterword.speech.sessions import open_session

CAMPP = "cam++"
BUILT_IN = "built-in"
HEAD = Path(__file__).with_name("voice_head.npz")

CAMPP_FILE = HubFile(
    "csukuangfj/speaker-embedding-models",
    "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
    optional=True,
)
CAMPP_SHA256 = "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2"
_CAMPP_LABEL = "the voice model CAM++"


def best_voice_model(folder: Path, progress: Progress) -> str:
    try:
        _campp_graph(folder, progress)
    except ModelUnavailable:
        return BUILT_IN
    return CAMPP


def load_voice_encoder(
    name: str, folder: Path, progress: Progress, encoder: Callable[[], Encoder]
) -> VoiceEncoder:
    """Never another model than the one named: embeddings of the two cannot be compared."""
    return Campp(_campp_graph(folder, progress)) if name == CAMPP else BuiltIn(encoder())


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


class BuiltIn:
    """Parakeet's early layers still hear the voice. `scripts/build_voice_head.py` finds where."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        with np.load(HEAD) as head:
            self._mean, self._projection = head["mean"], head["projection"].astype(np.float32)

    def embed(self, samples: Floats) -> Floats:
        heard = self._encoder.voice(log_mel(samples))
        return unit((heard - self._mean) @ self._projection)


class Campp:
    def __init__(self, graph: Path) -> None:
        self._session = open_session(graph)

    def embed(self, samples: Floats) -> Floats:
        bands = kaldi_filter_bank(at_usual_level(samples))
        (embeddings,) = self._session((bands - bands.mean(axis=0))[None])
        return unit(embeddings[0])


def kaldi_filter_bank(samples: Floats) -> Floats:
    """Kaldi's `compute-fbank-feats` with 80 bands and no dither, which CAM++ was trained on."""
    frames = sliding_window_view(samples, len(_POVEY_WINDOW))[::160]
    frames = frames - frames.mean(axis=1, keepdims=True)
    emphasised = frames - np.float32(0.97) * np.hstack([frames[:, :1], frames[:, :-1]])
    spectrum = np.fft.rfft(emphasised * _POVEY_WINDOW, _FFT_SAMPLES)
    power = (spectrum.real**2 + spectrum.imag**2) @ _KALDI_FILTERS
    return np.asarray(np.log(np.maximum(power, np.finfo(np.float32).eps)), np.float32)


def _kaldi_filters() -> Floats:
    """Triangles on the mel scale, whose constant factor cancels out."""
    edges = np.linspace(np.log1p(20 / 700), np.log1p(SPEECH_RATE / 2 / 700), 82)
    bins = np.log1p(np.fft.rfftfreq(_FFT_SAMPLES, 1 / SPEECH_RATE) / 700)
    return np.asarray((1 - np.abs(bins[:, None] - edges[1:-1]) / (edges[1] - edges[0])).clip(0), np.float32)


_FFT_SAMPLES = 512
_POVEY_WINDOW = (np.hanning(400) ** 0.85).astype(np.float32)
_KALDI_FILTERS = _kaldi_filters()


def _campp_graph(folder: Path, progress: Progress) -> Path:
    def copy_checked(target: Path) -> None:
        copy = Path(shutil.copyfile(download(CAMPP_FILE, _CAMPP_LABEL, progress), target / CAMPP_FILE.name))
        if hashlib.sha256(copy.read_bytes()).hexdigest() != CAMPP_SHA256:
            raise ModelUnavailable(
                f"The download of {_CAMPP_LABEL} does not have the expected checksum.",
                f"Delete {CAMPP_FILE.repository} from the Hugging Face cache and try again.",
            )

    return install(folder / folder_name(CAMPP_FILE), copy_checked, _CAMPP_LABEL, progress) / CAMPP_FILE.name
