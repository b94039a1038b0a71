"""Fitted models as ONNX graphs that read raw columns. See docs/onnx.md."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from plumbtree.estimators.base import Estimator

if TYPE_CHECKING:
    from onnx import ModelProto


def to_onnx(model: Estimator) -> "ModelProto":
    """The model as an ONNX graph in float64, with gaps and categories routed as `predict` does.

    It has an input for each column, of text or of doubles; a model fitted on a plain array of
    numbers has the one input "X". A model that ONNX cannot express raises ValueError.
    """
    if find_spec("onnx") is None:
        raise ImportError("to_onnx needs the onnx package: pip install 'plumbtree[onnx]'")
    from .outputs import exported

    return exported(model)
