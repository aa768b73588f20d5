"""Parakeet's encoder, in two parts, so that it can be woken when it has gone deaf.

Layers 19 to 21 decide for a whole stretch whether it is worth writing down. In an echoing room, or where
a voice is cut into, they may give up on many seconds of clear speech, in full precision too. The decision is
one direction in layer 20's output. Taking it away brings the words back, for the cost of three more layers.
"""

from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from runpy import run_path
from typing import Any

import numpy as np

from afterword.domain.speech import Floats
from afterword.speech.sessions import open_session
from afterword.speech.subgraphs import subgraph

DEAFNESS = Path(__file__).with_name("deafness.npy")
"""The mean of a deaf stretch's state, less that of a heard one. `scripts/build_deafness.py` measures it."""

_LAYER = 20
_NORMS_IN_A_LAYER = 5
_WAKING = np.float32(2.5)


class Encoder:
    def __init__(self, graph: Path) -> None:
        self._first, self._last = (open_session(graph, part) for part in _parts(graph))

    def begin(self, features: Floats) -> Floats:
        """From `features.log_mel` to the state, a row for each frame."""
        return self._first(features)[0]

    def finish(self, state: Floats, *, wake: bool = False) -> Floats:
        return self._last(state - _WAKING * np.load(DEAFNESS) if wake else state, np.array([len(state)]))[0]


def _parts(path: Path) -> tuple[bytes, bytes]:
    # Only the file format's definitions: the whole of `onnx` takes most of a second to import.
    definitions = run_path(str(distribution("onnx").locate_file("onnx/onnx_ml_pb2.py")))
    model = definitions["ModelProto"].FromString(path.read_bytes())
    graph = model.graph
    norms = [node.output[0] for node in graph.node if node.op_type == "LayerNormalization"]
    state = definitions["ValueInfoProto"](name=norms[(_LAYER + 1) * _NORMS_IN_A_LAYER - 1])
    frames = definitions["ValueInfoProto"](name=next(n.output[0] for n in graph.node if n.op_type == "Shape"))
    state.type.tensor_type.elem_type = definitions["TensorProto"].FLOAT
    frames.type.tensor_type.elem_type = definitions["TensorProto"].INT64

    def part(inputs: Sequence[Any], outputs: Sequence[Any]) -> bytes:
        nodes, constants = subgraph(
            graph.node, graph.initializer, [o.name for o in outputs], [i.name for i in inputs]
        )
        cut = {"name": "part", "node": nodes, "initializer": constants, "input": inputs, "output": outputs}
        return bytes(
            type(model)(
                ir_version=model.ir_version, opset_import=model.opset_import, graph=cut
            ).SerializeToString()
        )

    return part(graph.input, [state]), part([state, frames], graph.output)
