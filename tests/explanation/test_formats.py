import re
import subprocess
from html import escape

import pytest
from markdown_it import MarkdownIt

import plumbtree as pt
from plumbtree.explanation.notation import Math, over, result


def test_one_formula_in_three_notations():
    math = Math(r"α_1 = \frac{1}{2} ln x^{−2}")
    assert math.text == "α₁ = 1/2 ln x^(−2)"
    assert math.tex == r"\alpha _{1}=\frac{1}{2}\thinspace \mathrm{ln}\thinspace x^{-2}"
    assert "<mfrac><mrow><mn>1</mn></mrow><mrow><mn>2</mn></mrow></mfrac>" in math.mathml


def test_a_fraction_on_one_line_reads_as_it_is_meant():
    assert Math(r"ln \frac{1 − \frac{3}{14}}{\frac{3}{14}}").text == "ln((1 − 3/14)/(3/14))"
    assert Math(over(1, 2e-9)).text == "1/(2×10^(−9))"


def test_only_exact_small_fractions_are_shown():
    texts = [Math(result(x)).text for x in (17 / 42, 0.375, 0.4048, 1 / 3 + 1e-9)]
    assert texts == ["17/42 ≈ 0.4048", "0.375", "0.4048", "0.3333"]


def test_names_stay_text_in_markdown(awkward):
    names, explanation = awkward
    source = explanation.to_markdown()
    page = MarkdownIt("commonmark").enable("table").render(source)
    page = page.replace("<span>$</span>", "$")
    for name in names[:3]:
        assert f"<td>{escape(name)}</td>" in page
    assert "<script" not in page
    assert r"50%\_<span>\$</span>" in source
    assert r"<span>\$</span>a\|b<span>\$</span>" in source


def test_markdown_leaves_every_formula_whole(any_model, mixed):
    """GitHub reads the Markdown first, and typesets what is then left between dollar signs."""
    X, y = mixed(any_model)
    any_model.fit(X, y)
    for row in None, 0:
        source = pt.explain(any_model, X, y, row=row, max_rounds=1, max_depth=1).to_markdown()
        page = MarkdownIt("commonmark").enable("table").render(source)
        assert re.findall(r"\$+([^$]+)\$+", page) == re.findall(r"\$+([^$]+)\$+", source)


def test_names_stay_text_in_latex_and_on_a_terminal(awkward):
    names, explanation = awkward
    assert r"50\%\_\$" in explanation.to_latex()
    assert r"\end{x}" not in explanation.to_latex()
    assert all(name in str(explanation) for name in names[:3])


def test_a_name_cannot_steer_a_terminal():
    X, y = [["a\x1b[2J"], ["b\n# c"]], ["\x07", "z"]
    assert str(pt.explain(pt.ID3Classifier().fit(X, y), X, y)).replace("\n", "").isprintable()


def compiled(explanation, folder):
    """The text of the PDF. No character may be lost, and no line may run off the page."""
    (folder / "fit.tex").write_text(explanation.to_latex(), encoding="utf-8")
    command = ["xelatex", "-interaction=batchmode", "-halt-on-error", "fit.tex"]
    status = subprocess.run(command, cwd=folder, capture_output=True).returncode
    log = (folder / "fit.log").read_text(encoding="utf-8", errors="replace")
    assert status == 0, log[-1000:]
    assert "Missing character" not in log
    assert max(map(float, re.findall(r"Overfull \\hbox \(([\d.]+)", log)), default=0) < 20
    return subprocess.check_output(["pdftotext", "fit.pdf", "-"], cwd=folder, encoding="utf-8")


@pytest.mark.latex
def test_names_stay_text_in_the_pdf(awkward, tmp_path):
    names, explanation = awkward
    text = compiled(explanation, tmp_path)
    assert all(name in text for name in [*names[:2], "好瓜", "#^~--'"])


@pytest.mark.latex
def test_every_explanation_compiles(any_model, mixed, tmp_path):
    X, y = mixed(any_model)
    fit, row = (pt.explain(any_model.fit(X, y), X, y, row=row, max_rounds=1) for row in (None, 0))
    assert "was fitted" in compiled(type(fit)([*fit.blocks, *row.blocks]), tmp_path)
