"""One small table with numbers, ties, gaps and categories."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def data():
    rng, n = np.random.default_rng(0), 400
    full = np.column_stack(
        [
            rng.normal(size=(n, 2)),
            rng.integers(0, 5, n),
            rng.integers(0, 7, n),
            rng.integers(0, 3, n),
        ]
    )
    number = full[:, 0] + np.sin(2 * full[:, 1]) + full[:, 3] % 3 + rng.normal(size=n) / 2
    gappy = np.where(rng.random(full.shape) < [0.1, 0, 0, 0.05, 0], np.nan, full)
    frame = pd.DataFrame(gappy, columns=["a", "b", "c", "d", "e"])
    for name in "de":
        frame[name] = frame[name].map("level {:.0f}".format, na_action="ignore").astype("category")
    return SimpleNamespace(
        full=full,
        gappy=gappy,
        frame=frame,
        number=number,
        counts=np.round(np.exp(number / 2)),
        two=(number > 1) * 1,
        three=np.digitize(number, [0.3, 1.7]),
        weights=rng.integers(0, 4, n) * 0.7,
    )
