"""Builds the kernels. Everything else about the package is in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("accel/plumbtree_accel/kernels")

FLAGS = [
    "-O3",
    "-g0",
    # A fused multiply-add rounds once where the reference rounds twice.
    "-ffp-contract=off",
    # No kernel reads errno or floating-point flags; saying so changes no result.
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fno-strict-aliasing",
    "-Wno-psabi",
    "-Wno-sign-compare",
]

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}

# `nox -s sanitize` asks for kernels that stop at the first bad access or undefined operation.
SANITIZERS = []
if os.environ.get("PLUMBTREE_SANITIZE"):
    SANITIZERS = ["-fsanitize=address,undefined"]
    # Python's own flags make signed overflow wrap, which would hide it.
    FLAGS += [*SANITIZERS, "-O1", "-g1", "-fno-omit-frame-pointer", "-fno-wrapv"]
    DIRECTIVES |= {"boundscheck": True, "initializedcheck": True}

extensions = [
    Extension(
        f"plumbtree_accel.kernels.{source.stem}",
        [source.as_posix()],
        include_dirs=[KERNELS.as_posix()],
        depends=[(KERNELS / "vectors.h").as_posix()],
        extra_compile_args=FLAGS,
        extra_link_args=SANITIZERS,
    )
    for source in sorted(KERNELS.glob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions, include_path=["accel"], compiler_directives=DIRECTIVES, build_dir="build"
    ),
    options={"build_ext": {"parallel": os.process_cpu_count()}},
)
