"""Pages and pictures in a real browser."""

import os
import shutil
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import plumbtree as pt

QUIET = "gpu quic background-networking component-update sync"
BOXES = """(svg, selector) => [...svg.querySelectorAll(selector)].map(e => {
    const box = e.getBoundingClientRect();
    return [box.left, box.top, box.right, box.bottom, e.textContent];
})"""
CELLS = "t => [...t.tBodies[0].rows].map(row => [...row.cells].map(cell => cell.textContent))"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("No chromium on PATH.")
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in QUIET.split()]
        yield playwright.chromium.launch(executable_path=path, args=["--no-first-run", *flags])


@pytest.fixture
def opened(browser):
    """Opens a file, which must ask for nothing else."""
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))

    def open_file(path):
        page.goto(path.as_uri())
        assert requests == [path.as_uri()]
        return page

    yield open_file
    page.close()


def overlap(a, b):
    return min(a[2], b[2]) - max(a[0], b[0]) > 1 and min(a[3], b[3]) - max(a[1], b[1]) > 2


def holds(a, b):
    return a[0] <= b[0] and a[1] <= b[1] and a[2] >= b[2] and a[3] >= b[3]


def check_picture(page):
    svg = page.locator("svg").first
    texts, cards = (svg.evaluate(BOXES, part) for part in ("text", "g > rect:first-child"))
    frame = svg.evaluate(BOXES, ":scope > rect")[0]
    assert len(texts) > len(cards) > 2
    assert [pair for pair in combinations(texts, 2) if overlap(*pair)] == []
    assert [pair for pair in combinations(cards, 2) if overlap(*pair)] == []
    assert [t for t in texts for card in cards if overlap(t, card) and not holds(card, t)] == []
    assert all(holds(frame, box) for box in texts + cards)


def root_table(page):
    return {name: cells for name, *cells in page.locator("table").first.evaluate(CELLS)}


def rounded(value):
    return f"{value:.4g}"


def test_the_weather_page(opened, pages, example):
    table, values = example("weather_nominal")
    page = opened(pages / "weather_c45.html")
    check_picture(page)
    for name in table.columns[:-1]:
        _, after, gain, spread, ratio, verdict = root_table(page)[name]
        assert after.endswith(rounded(values[f"conditional entropy given {name} at the root"]))
        assert gain == rounded(values[f"information gain of {name} at the root"])
        assert spread == rounded(values[f"split information of {name} at the root"])
        assert ratio == rounded(values[f"gain ratio of {name} at the root"])
        assert (verdict == "best") == (name == "outlook")


def test_the_watermelon_page(opened, pages, example):
    table, values = example("watermelon_2")
    page = opened(pages / "watermelon.html")
    check_picture(page)
    rows = root_table(page)
    assert list(rows) == ["色泽", "根蒂", "敲声", "纹理", "脐部", "触感"]
    gains = [rounded(values[f"information gain of {c} at the root"]) for c in table.columns[:-1]]
    assert [cells[2] for cells in rows.values()] == gains
    assert "Split on 根蒂. It ties with 脐部, 触感" in page.inner_text("body")
    assert "No row here has 色泽 = 浅白" in page.inner_text("body")
    # Without a font for them, both characters would be the same empty box.
    drawn = """character => {
        const context = document.createElement("canvas").getContext("2d");
        context.font = `40px ${getComputedStyle(document.querySelector("svg")).fontFamily}`;
        context.fillText(character, 0, 50);
        return context.canvas.toDataURL();
    }"""
    if page.evaluate(drawn, "好") == page.evaluate(drawn, "坏"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("No font has Chinese.")


@pytest.mark.parametrize(
    ("target", "figure"), [("married", "Gini index of married"), ("age", "squared error of age")]
)
def test_the_occupation_pages(opened, pages, example, target, figure):
    table, values = example("occupation")
    page = opened(pages / f"occupation_{target}.html")
    check_picture(page)
    for job in set(table["occupation"]):
        _, after, _, verdict = root_table(page)[f"occupation = {job}"]
        assert after.endswith(rounded(values[f"{figure}, {job} against the rest"]))
        assert (verdict == "best") == (job == "office worker")


def test_names_stay_text(opened, awkward, tmp_path):
    names, explanation = awkward
    (path := tmp_path / "page.html").write_text(explanation.to_html(), encoding="utf-8")
    page = opened(path)
    check_picture(page)
    assert page.locator("script").count() == 0
    assert set(names) - set(root_table(page)) == {names[3]}  # Braces put that one in quotes.


def test_a_crowded_picture_has_no_overlaps(opened, tmp_path):
    rng = np.random.default_rng(0)
    levels = ["W" * 30, "a long name with many words in it", "稍蜷" * 12, "Щёлково", "مرحبا", "i"]
    X = pd.DataFrame({f"{name} {j}": rng.choice(levels, 150) for j, name in enumerate(levels)})
    tree = pt.DecisionTreeClassifier().fit(X, rng.choice(levels, 150))
    pt.plot_tree(tree, max_depth=4).save(tmp_path / "tree.svg")
    check_picture(opened(tmp_path / "tree.svg"))


def test_a_notebook_keeps_its_own_look(opened, awkward, tmp_path):
    outside = "<h1>a</h1><p class=note>b</p><table><tr><td>c</td></tr></table>"
    styles = """() => [...document.querySelectorAll("#own *")].map(e => {
        const style = getComputedStyle(e);
        return [...style].map(name => style.getPropertyValue(name));
    })"""
    (path := tmp_path / "notebook.html").write_text(f"<div id=own style=width:9em>{outside}</div>")
    page = opened(path)
    before = page.evaluate(styles)
    page.evaluate("s => document.body.insertAdjacentHTML('beforeend', s)", awkward[1]._repr_html_())
    assert page.locator("svg").count() == 1
    assert page.evaluate(styles) == before
