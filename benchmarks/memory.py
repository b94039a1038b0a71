"""Peak memory of a fit, in a fresh process that has its libraries and data loaded. Linux only.

Run as a script, it reads a pickled (estimator, X, y, threads) and prints the megabytes.
"""

import ctypes
import gc
import pickle
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits


def peak_of_fit(estimator: Any, X: Any, y: Any, threads: int) -> float:
    job = pickle.dumps((estimator, X, y, threads))
    done = subprocess.run([sys.executable, __file__], input=job, stdout=subprocess.PIPE, check=True)
    return float(done.stdout.splitlines()[-1])


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def main() -> None:
    estimator, X, y, threads = pickle.load(sys.stdin.buffer)
    with threadpool_limits(threads):
        # A small fit first loads whatever the library imports lazily.
        few = np.union1d(np.arange(50), np.unique(y, return_index=True)[1][:1000])
        clone(estimator).fit(X.take(few, axis=0), y[few])
        # Give freed pages back, or the fit would use them unseen; then reset the high-water mark.
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        baseline = megabytes("VmRSS")
        estimator.fit(X, y)
    print(megabytes("VmHWM") - baseline)


if __name__ == "__main__":
    main()
