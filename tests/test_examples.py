import runpy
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


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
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
