"""Raw columns, encoded inside the graph as the model's schema encodes them."""

from typing import Any

import numpy as np

from plumbtree.inputs.schema import Schema

from .graph import ML, Graph, refusal

UNITS = {"time": "Seconds since 1970 (UTC). ", "duration": "Seconds. "}


def encoded(graph: Graph, schema: Schema) -> str:
    """Declare the inputs, and return the matrix that the trees read."""
    if schema.names is None and schema.is_numeric:
        return graph.input("X", np.float64, schema.n_features, doc="A gap is NaN.")
    names = schema.names or [f"x{j}" for j in range(schema.n_features)]
    if not all(names) or len(set(names)) < len(names):
        raise refusal("an input needs a name of its own, and a column has none")
    graph.taken.update(names)
    columns = [
        _codes(graph, name, schema.levels[j])
        if j in schema.levels
        else graph.input(name, np.float64, doc=UNITS.get(schema.kinds[j], "") + "A gap is NaN.")
        for j, name in enumerate(names)
    ]
    return graph("Concat", *(graph("Unsqueeze", column, [1]) for column in columns), axis=1)


def _codes(graph: Graph, name: str, levels: tuple[Any, ...]) -> str:
    """Each row's position among the levels; NaN for any other value."""
    if isinstance(levels[0], str):
        doc = "A gap is any text that is not a level."
        column, keys = graph.input(name, object, doc=doc), np.array(levels, dtype=object)
    else:
        if any(float(level) != level for level in levels):
            raise refusal(f"the levels of {name!r} do not fit a double. Turn them into text")
        column = graph.input(name, np.float64, doc="A gap is NaN.")
        keys = np.array(levels, dtype=np.float64)
    return graph(
        "LabelEncoder",
        column,
        domain=ML,
        keys_tensor=keys,
        values_tensor=np.arange(len(levels), dtype=np.float64),
        default_tensor=np.array([np.nan]),
    )
