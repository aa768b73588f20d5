"""Parakeet's encoder, in three parts. The built-in voice model shares the first, and the last can be rerun.

Layers 19 to 21 decide for a whole stretch whether it is worth writing down. In an echoing room, or where
a voice is cut into, they may give up on many seconds of clear speech, in full precision too. The decision is
one direction in layer 20's output. Taking it away brings the words back, for the cost of three more layers.
"""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from afterword.domain.speech import Floats
from afterword.speech.sessions import Session
from afterword.speech.subgraphs import GraphFile

if TYPE_CHECKING:
    from onnx import ValueInfoProto

ENCODER = "encoder.onnx"
VOICE_LAYERS = "voice.onnx"
"""The encoder up to `LAST_VOICE_LAYER`, with the same names."""
LAST_VOICE_LAYER = 4
DEAFNESS = Path(__file__).with_name("deafness.npy")
"""The mean of a deaf stretch's state, less that of a heard one. `scripts/build_deafness.py` measures it."""

_DEAF_LAYER = 20
_NORMS_IN_A_LAYER = 5
_WAKING = np.float32(2.5)


class Encoder:
    """It takes `features.log_mel`. A state has a row for each frame."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        graph = GraphFile(folder / VOICE_LAYERS)
        self._early = graph.open(graph.inputs, [*graph.outputs, _state(graph, LAST_VOICE_LAYER)])

    def voice(self, features: Floats) -> Floats:
        """The states of layers 1 to `LAST_VOICE_LAYER`, averaged over time."""
        return self._early(features)[0]

    def begin(self, features: Floats) -> Floats:
        state = self._early(features)[1]
        return self._rest[0](state, np.array([len(state)]))[0]

    def finish(self, state: Floats, *, wake: bool = False) -> Floats:
        if wake:
            state = state - _WAKING * np.load(DEAFNESS)
        return self._rest[1](state, np.array([len(state)]))[0]

    @cached_property
    def _rest(self) -> tuple[Session, Session]:
        graph = GraphFile(self._folder / ENCODER)
        frames = graph.results_of("Shape", "INT64")[0]
        early, deaf = _state(graph, LAST_VOICE_LAYER), _state(graph, _DEAF_LAYER)
        return graph.open([early, frames], [deaf]), graph.open([deaf, frames], graph.outputs)


def _state(graph: GraphFile, layer: int) -> "ValueInfoProto":
    return graph.results_of("LayerNormalization", "FLOAT")[(layer + 1) * _NORMS_IN_A_LAYER - 1]
