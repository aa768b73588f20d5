"""Parakeet's published weights as ONNX graphs: a FastConformer encoder and a token-and-duration decoder."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from afterword.domain.speech import Floats
from afterword.speech import parakeet
from afterword.speech.encoder import ENCODER, LAST_VOICE_LAYER, VOICE_LAYERS
from afterword.speech.features import MEL_BANDS
from afterword.speech.graph import Graph, Value

_WIDTH = 1024
_HEADS = 8
_HEAD_WIDTH = _WIDTH // _HEADS
_LAYERS = 24
_VOICE_LAYERS = slice(1, LAST_VOICE_LAYER + 1)


def convert(weights: Path, tokenizer: Path, target: Path, report: Callable[[int, int], None]) -> None:
    """Write into `target` all that `parakeet.Parakeet` loads, and the voice graph."""
    tensors = _Tensors(weights)
    with (target / "weights.bin").open("wb") as weights_file:
        graph = Graph(weights_file)
        _write_encoder(graph, tensors, target, report)
        _write_predictor(graph, tensors, target)
        _write_joint(graph, tensors, target)
    numbers = json.loads(tokenizer.read_bytes())["model"]["vocab"]
    (target / parakeet.VOCABULARY).write_text(json.dumps(sorted(numbers, key=numbers.get)))


class _Tensors:
    """A safetensors file, read one tensor at a time: mapping it would make all 2.5 GB resident."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            self._index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self._first_byte = file.tell()

    def __getitem__(self, name: str) -> Floats:
        start, end = self._index[name]["data_offsets"]
        values = np.fromfile(self._path, np.float32, (end - start) // 4, offset=self._first_byte + start)
        return values.reshape(self._index[name]["shape"])

    def affine(self, name: str) -> tuple[Floats, Floats]:
        return self[f"{name}.weight"], self[f"{name}.bias"]


def _write_encoder(graph: Graph, tensors: _Tensors, target: Path, report: Callable[[int, int], None]) -> None:
    value = _subsample(graph, tensors, "features")
    conformer = _Conformer(graph, tensors, frames=graph("Shape", value, end=1))
    layers = []
    for number in range(_LAYERS):
        report(number, _LAYERS)
        value = conformer.layer(value, f"encoder.layers.{number}")
        layers.append(value)
    inputs = {"features": ("steps", MEL_BANDS)}
    encoded = graph.linear(value, *tensors.affine("encoder_projector"))
    graph.save(target / ENCODER, inputs, {encoded: ("frames", parakeet.JOINT_WIDTH)})
    voice = graph("ReduceMean", graph("Concat", *layers[_VOICE_LAYERS], axis=1), [0], keepdims=0)
    graph.save(target / VOICE_LAYERS, inputs, {voice: (len(layers[_VOICE_LAYERS]) * _WIDTH,)})
    report(_LAYERS, _LAYERS)


def _subsample(graph: Graph, tensors: _Tensors, features: Value) -> Value:
    """Three convolutions of stride 2 turn steps of 10 ms into frames of 80 ms."""

    def convolve(value: Value, number: int, **attributes: object) -> Value:
        return graph("Conv", value, *tensors.affine(f"encoder.subsampling.layers.{number}"), **attributes)

    halving = {"strides": [2, 2], "pads": [1, 1, 1, 1]}
    value = graph("Relu", convolve(graph("Unsqueeze", features, [0, 1]), 0, **halving))
    for number in (2, 5):
        value = graph("Relu", convolve(convolve(value, number, group=256, **halving), number + 1))
    weight, bias = tensors.affine("encoder.subsampling.linear")
    value = graph("Reshape", graph("Transpose", value, perm=[0, 2, 1, 3]), [-1, weight.shape[1]])
    return graph("Add", graph("MatMul", value, weight.T), bias)  # Too sensitive for 8 bits.


class _Conformer:
    """The encoder's layers, for one stretch at a time, so that nothing needs a mask."""

    def __init__(self, graph: Graph, tensors: _Tensors, frames: Value) -> None:
        self._graph = graph
        self._tensors = tensors
        self._frames = frames
        distances = np.arange(parakeet.MAX_FRAMES, -parakeet.MAX_FRAMES, -1)
        angles = np.outer(distances, 10_000.0 ** -(np.arange(0, _WIDTH, 2) / _WIDTH))
        waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
        self._positions = waves.reshape(-1, _WIDTH).astype(np.float32)
        self._in_reach = [graph(operator, [parakeet.MAX_FRAMES], frames) for operator in ("Sub", "Add")]
        self._rows_per_head = graph("Concat", [_HEADS], frames, [-1], axis=0)

    def layer(self, value: Value, name: str) -> Value:
        graph = self._graph
        value = graph("Add", value, self._feed_forward(value, name, 1))
        value = graph("Add", value, self._attend(value, name))
        value = graph("Add", value, self._convolve(value, name))
        value = graph("Add", value, self._feed_forward(value, name, 2))
        return graph("LayerNormalization", value, *self._tensors.affine(f"{name}.norm_out"))

    def _norm_and_linear(self, value: Value, norm: str, weight: Floats) -> Value:
        normed = self._graph("LayerNormalization", value, *self._tensors.affine(norm))
        return self._graph.linear(normed, weight)

    def _silu_and_linear(self, value: Value, weight: Floats) -> Value:
        """A few frames have huge activations here, so each frame is brought to the same range first."""
        graph = self._graph
        value = graph("Mul", value, graph("Sigmoid", value))
        ranges = graph("Add", graph("ReduceMax", value, [-1]), np.float32(1))
        return graph("Mul", graph.linear(graph("Div", value, ranges), weight), ranges)

    def _feed_forward(self, value: Value, layer: str, number: int) -> Value:
        first, second = (self._tensors[f"{layer}.feed_forward{number}.linear{n}.weight"] for n in (1, 2))
        value = self._norm_and_linear(value, f"{layer}.norm_feed_forward{number}", first)
        return self._silu_and_linear(value, second / np.float32(2))

    def _attend(self, value: Value, layer: str) -> Value:
        graph, tensors, name = self._graph, self._tensors, f"{layer}.self_attn"
        scale = np.float32(_HEAD_WIDTH**-0.5)
        weights = [tensors[f"{name}.{part}_proj.weight"] for part in "qkv"]
        weights[0] *= scale
        projected = self._norm_and_linear(value, f"{layer}.norm_self_att", np.concatenate(weights))
        orders = ([1, 0, 2], [1, 2, 0], [1, 0, 2])
        queries, keys, values = (
            graph("Transpose", graph("Reshape", part, [-1, _HEADS, _HEAD_WIDTH]), perm=order)
            for part, order in zip(graph.split(projected, 3, axis=1), orders, strict=True)
        )
        for_content, for_distance = (
            graph("Add", queries, tensors[f"{name}.bias_{letter}"][:, None] * scale) for letter in "uv"
        )
        scores = graph("Add", graph("MatMul", for_content, keys), self._distance_scores(for_distance, name))
        mixed = graph("Transpose", graph("MatMul", graph("Softmax", scores), values), perm=[1, 0, 2])
        return graph.linear(graph("Reshape", mixed, [-1, _WIDTH]), tensors[f"{name}.o_proj.weight"])

    def _distance_scores(self, queries: Value, name: str) -> Value:
        graph = self._graph
        table = self._tensors[f"{name}.relative_k_proj.weight"] @ self._positions.T
        in_reach = graph("Slice", table.reshape(_HEADS, _HEAD_WIDTH, -1), *self._in_reach, [2])
        by_distance = graph("Reshape", graph("MatMul", queries, in_reach), [_HEADS, -1])
        # Rows read one shorter than they were written shift by one each: from distances to key positions.
        shifted = graph("Slice", by_distance, self._frames, [np.iinfo(np.int64).max], [1])
        return graph("Slice", graph("Reshape", shifted, self._rows_per_head), [0], self._frames, [2])

    def _convolve(self, value: Value, layer: str) -> Value:
        graph, tensors, name = self._graph, self._tensors, f"{layer}.conv"
        value = self._norm_and_linear(value, f"{layer}.norm_conv", tensors[f"{name}.pointwise_conv1.weight"])
        value, gate = graph.split(value, 2, axis=1)
        value = graph("Mul", value, graph("Sigmoid", gate))
        # The batch norm folds into the kernel.
        gain = tensors[f"{name}.norm.weight"] / np.sqrt(tensors[f"{name}.norm.running_var"] + 1e-5)
        kernel = tensors[f"{name}.depthwise_conv.weight"] * gain[:, None, None]
        bias = tensors[f"{name}.norm.bias"] - tensors[f"{name}.norm.running_mean"] * gain
        # As a picture one row high, because only 2-D convolutions get the runtime's vectorised kernel.
        value = graph("Transpose", graph("Reshape", value, [1, 1, -1, _WIDTH]), perm=[0, 3, 1, 2])
        value = graph("Conv", value, kernel[:, :, None], bias, group=_WIDTH, pads=[0, 4, 0, 4])
        value = graph("Reshape", graph("Transpose", value, perm=[0, 2, 3, 1]), [-1, _WIDTH])
        return self._silu_and_linear(value, tensors[f"{name}.pointwise_conv2.weight"])


def _write_predictor(graph: Graph, tensors: _Tensors, target: Path) -> None:
    """One step of a two-layer LSTM. The state's rows are each layer's output and cell."""
    value = graph("Gather", tensors["decoder.embedding.weight"], "token")
    before = graph.split("state", parakeet.STATE_SHAPE[0], axis=0)
    after = []
    for layer in (0, 1):
        output, cell = before[2 * layer : 2 * layer + 2]
        weight = np.hstack([tensors[f"decoder.lstm.weight_{side}_l{layer}"] for side in ("ih", "hh")])
        bias = tensors[f"decoder.lstm.bias_ih_l{layer}"] + tensors[f"decoder.lstm.bias_hh_l{layer}"]
        gates = graph.linear(graph("Concat", value, output, axis=1), weight, bias)
        admit, keep, candidate, emit = graph.split(gates, 4, axis=1)
        kept = graph("Mul", graph("Sigmoid", keep), cell)
        cell = graph("Add", kept, graph("Mul", graph("Sigmoid", admit), graph("Tanh", candidate)))
        value = graph("Mul", graph("Sigmoid", emit), graph("Tanh", cell))
        after += [value, cell]
    prediction = graph.linear(value, *tensors.affine("decoder.decoder_projector"))
    graph.save(
        target / parakeet.PREDICTOR,
        {"token": (1,), "state": parakeet.STATE_SHAPE},
        {prediction: (1, parakeet.JOINT_WIDTH), graph("Concat", *after, axis=0): parakeet.STATE_SHAPE},
        integers=["token"],
    )


def _write_joint(graph: Graph, tensors: _Tensors, target: Path) -> None:
    weight, bias = tensors.affine("joint.head")
    scores = graph.linear(graph("Relu", graph("Add", "frame", "prediction")), weight, bias)
    row = (1, parakeet.JOINT_WIDTH)
    graph.save(target / parakeet.JOINT, {"frame": row, "prediction": row}, {scores: (1, len(bias))})
