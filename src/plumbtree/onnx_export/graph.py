"""An ONNX graph under construction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

ML = "ai.onnx.ml"
OPSETS = {"": 21, ML: 5}
IR_VERSION = 10


def refusal(reason: str) -> ValueError:
    """The error for a model that cannot be exported exactly."""
    return ValueError(f"This model cannot be exported to ONNX: {reason}.")


@dataclass
class Graph:
    """A value is known by its name. Anything else that is given as an operand is a constant."""

    taken: set[str] = field(default_factory=set)
    inputs: list[onnx.ValueInfoProto] = field(default_factory=list)
    outputs: list[onnx.ValueInfoProto] = field(default_factory=list)
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: list[onnx.TensorProto] = field(default_factory=list)
    numbers: "count[int]" = field(default_factory=count)

    def input(self, name: str, dtype: Any, *shape: int, doc: str = "") -> str:
        """Declare an input with any number of rows."""
        self.inputs.append(_described(name, dtype, shape, doc))
        return name

    def output(self, name: str, value: str, dtype: Any, *shape: int) -> None:
        """Declare an output with as many rows as the inputs."""
        name = self._free(name)
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(_described(name, dtype, shape, ""))

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """Apply an operator that has one result."""
        return self.several(1, operator, *operands, **attributes)[0]

    def several(self, n: int, operator: str, *operands: Any, **attributes: Any) -> list[str]:
        """Apply an operator that has n results."""
        names = [x if isinstance(x, str) else self._constant(x) for x in operands]
        results = [self._free(f"{operator}_{next(self.numbers)}") for _ in range(n)]
        for key, value in attributes.items():
            if isinstance(value, np.ndarray):
                attributes[key] = numpy_helper.from_array(value)
        self.nodes.append(helper.make_node(operator, names, results, **attributes))
        return results

    def model(self, name: str) -> onnx.ModelProto:
        """The finished model."""
        return helper.make_model(
            helper.make_graph(self.nodes, name, self.inputs, self.outputs, self.constants),
            opset_imports=[helper.make_opsetid(*pair) for pair in OPSETS.items()],
            ir_version=IR_VERSION,
            producer_name="plumbtree",
        )

    def _constant(self, value: Any) -> str:
        name = self._free(f"constant_{next(self.numbers)}")
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _free(self, name: str) -> str:
        """The name, with underscores added while a column has it."""
        while name in self.taken:
            name += "_"
        return name


def _described(name: str, dtype: Any, shape: Sequence[int], doc: str) -> onnx.ValueInfoProto:
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, element, ["rows", *shape], doc)
