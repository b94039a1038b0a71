"""Names for the arrays that pass between the estimators and an engine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]

type Matrix = Any
"""Rows by columns: a NumPy array of any real type and order, or a SciPy CSR or CSC matrix.

A gap is NaN, and a categorical column holds the codes 0, 1, 2, … of its levels.
"""

THIN = 16
"""Sparse data stays sparse where under one cell in this many is stored."""
