"""Writes docs/speed.md and its chart:  python benchmarks/page.py RESULTS.json [MORE.json ...]"""

import os
import platform
import sys
from collections.abc import Sequence
from importlib.metadata import packages_distributions, version
from pathlib import Path
from statistics import geometric_mean
from string import Template

from cpuinfo import get_cpu_info
from matplotlib import rc_context
from matplotlib.figure import Figure
from results import Row, read_results
from summary import groups, rows_in, tables

HERE = Path(__file__).parent
DOCS = HERE.parent / "docs"
PEERS = "numpy", "sklearn", "lightgbm", "xgboost", "sklearnex", "ydf", "shap", "pandas"


def machine() -> str:
    owners = packages_distributions()
    libraries = [owners[name][0] for name in PEERS if name in owners]
    versions = ", ".join(f"{name} {version(name)}" for name in libraries)
    system = f"{get_cpu_info()['brand_raw']}, {os.cpu_count()} cores, {platform.system()}"
    return f"{system}; Python {platform.python_version()}, {versions}"


def chart(rows: Sequence[Row]) -> Figure:
    works = groups([row for row in rows if row.threads == 1 and row.reach])
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    axes, places = figure.subplots(), range(len(works))
    dots = [(row.ratio, place) for place, work in enumerate(works) for row in work]
    means = [geometric_mean(row.ratio for row in work) for work in works]
    axes.axvline(1, color="0.6")
    axes.scatter(*zip(*dots, strict=True), s=14, alpha=0.45, label="one table")
    axes.scatter(means, places, s=60, color="C0", edgecolor="black", label="geometric mean")
    targets = [work[0].reach for work in works]
    axes.scatter(targets, places, s=220, marker="|", color="C3", label="target")
    axes.set_xscale("log")
    axes.set_xticks(ticks := [0.5, 1, 2, 5, 10, 20, 50, 100], map(str, ticks))
    axes.set_yticks(places, [work[0].work for work in works])
    axes.set_xlabel("the fastest peer's time over ours, on one thread")
    axes.invert_yaxis()
    axes.grid(axis="y", color="0.92")
    axes.set_axisbelow(True)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


if __name__ == "__main__":
    results = read_results(map(Path, sys.argv[1:]))
    template = Template((HERE / "page.md").read_text(encoding="utf-8"))
    page = template.substitute(tables(results), machine=machine())
    (DOCS / "speed.md").write_text(page, encoding="utf-8")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "plumbtree"}):
        chart(rows_in(results, False)).savefig(DOCS / "images/speed.svg", metadata={"Date": None})
