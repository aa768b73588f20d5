"""Writes ONNX graphs node by node, with 8-bit matrix products and the large tensors in a side file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

from afterword.domain.speech import Floats
from afterword.speech.subgraphs import subgraph

Value: TypeAlias = str
"""The name of a tensor that the graph computes or is given."""
Ports: TypeAlias = Mapping[Value, Sequence[int | str]]

_CONTRIB = "com.microsoft"
_PAGE_BYTES = 1 << 16


def quantize(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Rows as 8-bit integers, and each row's scale.

    x86 CPUs without VNNI add the products of two neighbouring weights and their unsigned inputs in 16 bits,
    which saturate. While no such pair of weights sums to more than 128, that cannot happen, and every CPU
    gives the same result.
    """
    pair_sums = np.abs(weight[:, 0::2] + weight[:, 1::2]).max(1)
    scales = np.maximum(np.abs(weight).max(1), pair_sums).clip(1e-12) / np.float32(127)
    return np.rint(weight / scales[:, None]).astype(np.int8), scales


class Graph:
    def __init__(self, weights_file: BinaryIO) -> None:
        self._weights_file = weights_file
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Value | ArrayLike, **attributes: Any) -> Value:
        """Add a node. Inputs that are not names become constants."""
        return self._node(operator, inputs, 1, attributes)[0]

    def split(self, value: Value, parts: int, *, axis: int) -> list[Value]:
        return self._node("Split", [value], parts, {"axis": axis, "num_outputs": parts})

    def linear(self, value: Value, weight: Floats, bias: "Floats | None" = None) -> Value:
        """`value @ weight.T + bias` in 8 bits, with one scale for all of `value`."""
        integers, scales = quantize(weight.reshape(len(weight), -1))
        biases: list[Value | Floats] = [] if bias is None else ["", bias]
        return self("DynamicQuantizeMatMul", value, integers.T, scales, *biases, domain=_CONTRIB)

    def save(self, path: Path, inputs: Ports, outputs: Ports, *, integers: Sequence[Value] = ()) -> None:
        """Write the nodes so far. Graphs saved from one `Graph` share its weights file."""

        def declared(ports: Ports) -> list[onnx.ValueInfoProto]:
            kinds = {name: TensorProto.INT64 if name in integers else TensorProto.FLOAT for name in ports}
            return [helper.make_tensor_value_info(name, kinds[name], ports[name]) for name in ports]

        nodes, constants = subgraph(self._nodes, self._constants, outputs, inputs)
        graph = helper.make_graph(nodes, path.stem, declared(inputs), declared(outputs), constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(_CONTRIB, 1)]
        onnx.save(helper.make_model(graph, ir_version=10, opset_imports=opsets), path)

    def _node(
        self, operator: str, inputs: Sequence[Value | ArrayLike], outputs: int, attributes: dict[str, Any]
    ) -> list[Value]:
        names = [value if isinstance(value, str) else self._constant(np.asarray(value)) for value in inputs]
        results = [f"{operator}_{len(self._nodes)}_{number}" for number in range(outputs)]
        self._nodes.append(helper.make_node(operator, names, results, **attributes))
        return results

    def _constant(self, array: NDArray[Any]) -> Value:
        name = f"constant_{len(self._constants)}"
        small = array.nbytes < _PAGE_BYTES
        self._constants.append(numpy_helper.from_array(array, name) if small else self._stored(array, name))
        return name

    def _stored(self, array: NDArray[Any], name: str) -> TensorProto:
        file = self._weights_file
        file.write(bytes(-file.tell() % _PAGE_BYTES))  # Aligned tensors are mapped, not read.
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        place = {"location": Path(file.name).name, "offset": file.tell(), "length": array.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        file.write(np.ascontiguousarray(array).data)
        return tensor
