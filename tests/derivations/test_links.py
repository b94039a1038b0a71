"""Every link on these pages leads somewhere, and the index leaves nothing out."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DERIVATIONS = ROOT / "docs" / "derivations"
INDEX = DERIVATIONS / "README.md"
PAGES = [*sorted(DERIVATIONS.glob("*.md")), ROOT / "docs" / "rules.md"]
REFERENCE = ROOT / "reference" / "plumbtree_reference"

# Whatever the reference defines is a formula, and needs a row, unless it is excused here.
MACHINERY = {"cart", "criteria", "draws", "quinlan", "rules", "search", "table", "ties"}
HELPERS = {
    "adaboost": {"Round", "rescaled"},
    "bagging": {"member_key"},
    "boosting": {"Boosting"},
    "grow": {"Bud", "grow", "next_bud"},
    "losses": {"Loss", "capped_exp", "misses"},
    "pessimistic": {"training_errors", "largest_branch", "refitted"},
    "pruning": {"wrong_class", "squared_miss", "arrivals_at", "error_of", "stranded"},
    "resampling": {"Fold", "Decomposition", "holding_out"},
    "tree": {"Split", "Node", "walk", "bottom_up", "leaves", "onward", "leaf_of", "normalised"},
    "weighting": {"weighted", "tally", "shares", "branch_average", "weighted_sum"},
}


def read(path):
    return path.read_text(encoding="utf-8")


def links(page):
    """The text, the file and the anchor of each link."""
    prose = re.sub(r"```.*?```", "", read(page), flags=re.DOTALL)
    for text, file, anchor in re.findall(r"\[([^\]]+)\]\(([^)#\s]*)#?([^)\s]*)\)", prose):
        yield text, (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.+)", read(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def defines(file, name):
    """Whether a Python or Cython file has a function or a class of this name."""
    definition = rf"^ *(class|def|cp?def [^=(\n]*?)[ *]{re.escape(name)}[(:\[]"
    return re.search(definition, read(file), flags=re.MULTILINE) is not None


def broken_links(page):
    return [
        text
        for text, file, anchor in links(page)
        if not file.exists()
        or (anchor and anchor not in anchors(file))
        or (text.startswith("`") and file.suffix != ".md" and not defines(file, text.strip("`")))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_what_they_name(page):
    assert broken_links(page) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_mathematics_is_out_of_markdowns_reach(page):
    """GitHub mangles TeX between bare dollar signs, and typesets none that follows a letter."""
    prose = re.sub(r"```.*?```", "", read(page), flags=re.DOTALL)
    assert "$" not in re.sub(r"(?<![^\s(])\$`[^`\n]+`\$(?!\w)", "", prose)


def test_each_kind_of_broken_link_is_found(tmp_path):
    (tmp_path / "kernel.pyx").write_text("cdef double score(int n) nogil:\n    return called(n)\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# C4.5, by hand\n[`score`](kernel.pyx) [here](#c45-by-hand)\n"
        "[file](lost.md) [heading](page.md#lost) [`called`](kernel.pyx) [`core`](kernel.pyx)\n"
    )
    assert broken_links(page) == ["file", "heading", "`called`", "`core`"]


def test_every_public_formula_has_a_row():
    formulas = {
        (module.stem, node.name)
        for module in REFERENCE.glob("*.py")
        if module.stem not in MACHINERY
        for node in ast.parse(read(module)).body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
        and not node.name.startswith("_")
        and node.name not in HELPERS.get(module.stem, ())
    }
    listed = {
        (file.stem, text.strip("`"))
        for text, file, _ in links(INDEX)
        if file.parent == REFERENCE.resolve()
    }
    assert formulas
    assert formulas - listed == set()


def test_every_page_is_in_the_index_and_has_an_example():
    linked = {file for _, file, _ in links(INDEX)}
    for page in set(PAGES) - {INDEX}:
        assert page.resolve() in linked
        assert ">>> " in read(page), page
