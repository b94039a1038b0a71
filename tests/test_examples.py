import runpy
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
EXPECTED = {
    "adaboost": ("F(x) = 0.4236 h₁(x) + 0.6496 h₂(x) + 0.752 h₃(x)", "adaboost.png"),
    "forest": ("Out-of-bag R²: 0.7", "forest.png"),
    "gradient_boosting": ("F₀ = mean(y) = 1.475", "gradient_boosting.png"),
    "penguin_tree": ("The prediction is Adelie.", "penguin_tree.svg"),
    "pruning": ("ccp_alpha=0.01: 7 leaves", "pruning.png"),
    "worked_examples": ("Wrote watermelon.html", "watermelon.html"),
}
SCRIPTS = sorted(path for path in ROOT.glob("examples/*.py") if path.stem != "conftest")


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_example(script, tmp_path, monkeypatch, capsys):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script))
    pyplot.close("all")
    words, name = EXPECTED[script.stem]
    assert words in capsys.readouterr().out
    assert Path(name).stat().st_size > 1000
    if (kept := ROOT / "docs" / "images" / name).exists():
        assert kept.read_text(encoding="utf-8") == Path(name).read_text(encoding="utf-8")


def test_collecting_the_examples_runs_none(tmp_path):
    words = [sys.executable, "-m", "pytest", "--collect-only", ROOT / "examples"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == pytest.ExitCode.NO_TESTS_COLLECTED
    assert not any(path.is_file() for path in tmp_path.rglob("*"))
