"""Names for the arrays that pass between the estimators and an engine."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]

Matrix: TypeAlias = Any
"""Rows by columns: a NumPy array of any real type and order, or a SciPy CSR or CSC matrix.

A gap is NaN, and a categorical column holds the codes 0, 1, 2, … of its levels.
"""

THIN = 16
"""Sparse data stays sparse where under one cell in this many is stored."""
