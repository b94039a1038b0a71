"""A build uses one compiler, but the kernels' header must serve both."""

import shutil
import subprocess
from pathlib import Path

import pytest

KERNELS = Path(__file__).parents[2] / "accel" / "plumbtree_accel" / "kernels"

# As in Cython's output, the function is declared, then called, and only then defined.
PROGRAM = """
#include "vectors.h"
static VECTORISED void cap(double *x);
int main(void) {
    double x[4] = {-3, 1, 0, -1};
    cap(x);
    return !(x[0] == 2 && x[1] == 1 && x[2] == 0 && x[3] == 1);
}
static VECTORISED void cap(double *x) {
    *(lanes *)x = LANES_MIN(LANES_ABS(LANES_AT(x)), LANES(2, 2, 2, 2));
}
"""


@pytest.mark.parametrize("flags", [[], ["-DPLUMBTREE_BASELINE"]], ids=["default", "baseline"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_vectorised_function_compiles_and_runs(compiler, flags, tmp_path, monkeypatch):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    monkeypatch.delenv("LD_PRELOAD", raising=False)  # The sanitizer is not for the compiler.
    source, program = tmp_path / "cap.c", tmp_path / "cap"
    source.write_text(PROGRAM)
    subprocess.run([compiler, "-O3", *flags, "-I", KERNELS, source, "-o", program], check=True)
    subprocess.run([program], check=True)
