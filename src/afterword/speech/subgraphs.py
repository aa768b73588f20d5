"""Parts of ONNX graphs."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from runpy import run_path
from typing import TYPE_CHECKING, Any

from afterword.speech.sessions import Session, open_session

if TYPE_CHECKING:
    from onnx import NodeProto, TensorProto, ValueInfoProto


def subgraph(
    nodes: Sequence["NodeProto"],
    constants: Iterable["TensorProto"],
    outputs: Iterable[str],
    inputs: Collection[str],
) -> tuple[list["NodeProto"], list["TensorProto"]]:
    """What it takes to get from the inputs to the outputs."""
    wanted, needed = set(outputs), []
    for node in reversed(nodes):
        if wanted.intersection(node.output):
            wanted.update(name for name in node.input if name not in inputs)
            needed.append(node)
    return needed[::-1], [constant for constant in constants if constant.name in wanted]


@cache
def _definitions() -> dict[str, Any]:
    """Of the file format alone: the whole of `onnx` takes most of a second to import."""
    return run_path(str(distribution("onnx").locate_file("onnx/onnx_ml_pb2.py")))


class GraphFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._model = _definitions()["ModelProto"].FromString(path.read_bytes())
        self.inputs: Sequence[ValueInfoProto] = self._model.graph.input
        self.outputs: Sequence[ValueInfoProto] = self._model.graph.output

    def results_of(self, operator: str, element: str) -> list["ValueInfoProto"]:
        names = (node.output[0] for node in self._model.graph.node if node.op_type == operator)
        kind = {"tensor_type": {"elem_type": _definitions()["TensorProto"].DataType.Value(element)}}
        return [_definitions()["ValueInfoProto"](name=name, type=kind) for name in names]

    def open(self, inputs: Sequence["ValueInfoProto"], outputs: Sequence["ValueInfoProto"]) -> Session:
        whole = self._model
        made, given = ([value.name for value in values] for values in (outputs, inputs))
        nodes, constants = subgraph(whole.graph.node, whole.graph.initializer, made, given)
        graph = {"name": "part", "node": nodes, "initializer": constants, "input": inputs, "output": outputs}
        part = type(whole)(ir_version=whole.ir_version, opset_import=whole.opset_import, graph=graph)
        return open_session(self._path, part.SerializeToString())
