"""The part of an ONNX graph that some of its values need."""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnx import NodeProto, TensorProto


def subgraph(
    nodes: Sequence["NodeProto"],
    constants: Iterable["TensorProto"],
    outputs: Iterable[str],
    inputs: Collection[str],
) -> tuple[list["NodeProto"], list["TensorProto"]]:
    wanted, needed = set(outputs), []
    for node in reversed(nodes):
        if wanted.intersection(node.output):
            wanted.update(name for name in node.input if name not in inputs)
            needed.append(node)
    return needed[::-1], [constant for constant in constants if constant.name in wanted]
