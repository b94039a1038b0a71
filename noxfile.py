"""The project's checks. `nox` runs lint, types and tests; `nox --list` shows the rest.

Only a session that runs the kernels compiles them. uv links packages from one cache, so each
further environment costs seconds.
"""

import os
import shutil
import tempfile
from pathlib import Path

import nox

nox.needs_version = ">=2026.12"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.sessions = ["lint", "types", "tests"]

ROOT = Path(__file__).parent
PROJECT = nox.project.load_toml(ROOT / "pyproject.toml")
SOURCES = PROJECT["tool"]["setuptools"]["packages"]["find"]["where"]
EXTRAS = PROJECT["project"]["optional-dependencies"]


def group(name: str) -> tuple[str, ...]:
    return nox.project.dependency_groups(PROJECT, name)


def install_project(session: nox.Session, group_name: str) -> None:
    """Compile and install as a user would, so that what runs is what ships."""
    # setuptools would pack modules that an earlier build left here, even deleted ones.
    for stale in ROOT.glob("build/lib*"):
        shutil.rmtree(stale)
    session.install(f".[{','.join(EXTRAS)}]", *group(group_name))


def fresh_copy(session: nox.Session) -> str:
    """The sources in a folder of their own, so that no build meets another's objects."""
    copy = Path(session.create_tmp(), "sources").resolve()
    shutil.rmtree(copy, ignore_errors=True)
    for folder in SOURCES:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("*.so"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    return str(copy)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, and that imports point one way."""
    session.install(*group("lint"))
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    kernels = [path for kind in ("pyx", "pxd") for path in Path("accel").rglob(f"*.{kind}")]
    session.run("cython-lint", *sorted(kernels))
    session.run("lint-imports", env={"PYTHONPATH": os.pathsep.join(SOURCES)})


@nox.session
def types(session: nox.Session) -> None:
    """Check the source with strict mypy."""
    optional = [requirement for extra in EXTRAS.values() for requirement in extra]
    session.install(*PROJECT["project"]["dependencies"], *optional, *group("types"))
    session.run("mypy", "--num-workers=2")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests, the conformance suite and the examples in the docs."""
    install_project(session, "test")
    # Two workers already fill two cores, and the peers' OpenMP threads spin while they wait.
    options = ["--numprocesses=2", "--dist=worksteal", *session.posargs]
    session.run("pytest", *options, env={"OMP_WAIT_POLICY": "passive"})


@nox.session(python="3.15")
def newest(session: nox.Session) -> None:
    """Run the tests on the newest Python that the project claims."""
    tests(session)


@nox.session
def sanitize(session: nox.Session) -> None:
    """Run the conformance tests on kernels with bounds checks and sanitizers. Needs Linux, GCC."""
    build = {"PLUMBTREE_SANITIZE": "1", "CC": "gcc"}
    session.install(f"{fresh_copy(session)}[conformance]", *group("test"), env=build)
    # Python is built without the sanitizer, whose library must load first, and then C++'s.
    libraries = [
        str(session.run("gcc", f"-print-file-name={name}", external=True, silent=True)).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    checked = {
        "LD_PRELOAD": " ".join(libraries),
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
        "UBSAN_OPTIONS": "print_stacktrace=1:halt_on_error=1",
        "PYTHONMALLOC": "malloc",
    }
    # A sanitizer reports on the process's own standard error, and then ends the process.
    tests = session.posargs or ["conformance", "tests/conformance"]
    session.run("pytest", "--capture=sys", *tests, env=checked)


@nox.session
def damage(session: nox.Session) -> None:
    """Load 10,000 damaged model files, and use those that open."""
    install_project(session, "test")
    options = ["tests/storage/test_damage.py", "-k", "random_damage", "-s", *session.posargs]
    session.run("pytest", *options, env={"DAMAGED_FILES": "10000"})


@nox.session
def mutation(session: nox.Session) -> None:
    """Mutate the reference's formulas. Fails on a survivor that is not listed as equivalent."""
    # Pinned, because each release makes other mutants.
    session.install("mutmut==3.10.0", "pytest")
    session.run("python", "tools/mutation.py", *session.posargs)


@nox.session
def weka(session: nox.Session) -> None:
    """Compare C4.5 with Weka's J48. Needs Java and Weka."""
    install_project(session, "test")
    session.run("pytest", "-m", "weka", *session.posargs)


@nox.session
def latex(session: nox.Session) -> None:
    """Compile explanations. Needs XeLaTeX with xeCJK, and pdftotext."""
    install_project(session, "test")
    session.run("pytest", "-m", "latex", "tests/explanation", *session.posargs)


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Time each learner beside its peers. Options follow `--`: see benchmarks/README.md."""
    install_project(session, "benchmarks")
    session.run("pytest", "benchmarks", *session.posargs)


@nox.session
def speed(session: nox.Session) -> None:
    """Run every benchmark, and write docs/speed.md and its chart. Takes most of an hour."""
    install_project(session, "benchmarks")
    results = Path(session.create_tmp(), "results.json")
    session.run("pytest", "benchmarks", "--memory", f"--results={results}", *session.posargs)
    session.run("python", "benchmarks/page.py", results)


@nox.session
def libraries(session: nox.Session) -> None:
    """Run the conformance suite on other libraries, and write docs/libraries.md."""
    install_project(session, "test")
    session.run("python", "-m", "plumbtree_conformance.report", "docs/libraries.md")


@nox.session(venv_backend="venv")
@nox.parametrize("source", ["wheel", "git"], ids=["wheel", "git"])
def package(session: nox.Session, source: str) -> None:
    """Install with pip, from the sdist's wheel or the last commit, and run outside the checkout."""
    with tempfile.TemporaryDirectory() as outside:
        if source == "wheel":
            session.install("build")
            # Given no target, build makes the sdist and then the wheel from that sdist.
            session.run("python", "-m", "build", "--outdir", outside, silent=True)
            session.install(*map(str, Path(outside).glob("*.whl")))
        else:
            session.install(f"git+{ROOT.resolve().as_uri()}")
        shutil.copy(ROOT / "examples" / "penguins.csv", outside)
        with session.chdir(outside):
            session.run("plumbtree", "fit", "penguins.csv", "--target", "species")
            session.install(*EXTRAS["conformance"])
            session.run("plumbtree-conform", "--help", silent=True)
