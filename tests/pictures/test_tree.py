from xml.etree import ElementTree

import numpy as np
import pytest

import plumbtree as pt


def parts(svg, tag):
    return ElementTree.fromstring(svg).findall(f".//{{*}}{tag}")


def texts(svg):
    return [text.text for text in parts(svg, "text")]


def test_edges_and_bars_are_in_proportion():
    svg = pt.plot_tree(pt.DecisionTreeClassifier().fit([[0], [1], [2], [3]], list("aaab")))
    left, right = (float(edge.get("stroke-width")) for edge in parts(svg, "path"))
    assert left == 3 * right
    a, b = (float(bar.get("width")) for bar in parts(svg, "g")[0].findall("{*}rect")[2:])
    assert a == pytest.approx(3 * b, abs=0.2)


def test_levels_are_spelled_out_and_stay_text():
    X = [["<b>"], ["it's"], ['a"b'], ["好瓜"], ["好瓜"], ["a <= b"]]
    shown = texts(pt.plot_tree(pt.DecisionTreeRegressor().fit(X, [1, 1, 5, 5, 5, 1])))
    assert {"<b>, a <= b, it's", 'a"b, 好瓜'} <= set(shown)


def test_a_deep_tree_is_cut_or_drawn_whole():
    X = np.arange(1200.0)[:, None]
    tree = pt.DecisionTreeClassifier().fit(X, np.arange(1200) % 2)
    assert texts(pt.plot_tree(tree)).count("splits further…") == 1
    assert len(parts(pt.plot_tree(tree, max_depth=None), "g")) == tree.tree_.node_count


def test_a_node_of_many_branches_counts_the_rest():
    tree = pt.ID3Classifier().fit([[f"id{i}"] for i in range(100)], np.arange(100) % 2)
    assert "88 more" in texts(pt.plot_tree(tree))


def test_too_many_nodes_are_refused():
    X = np.arange(4096.0)[:, None]
    with pytest.raises(ValueError, match="Set max_depth=11 or less"):
        pt.plot_tree(pt.DecisionTreeRegressor().fit(X, X[:, 0]), max_depth=None)


@pytest.mark.parametrize("depth", [-1, 1.5, "2"])
def test_a_bad_depth_is_named(depth):
    with pytest.raises(ValueError, match="max_depth must be"):
        pt.plot_tree(pt.DecisionTreeRegressor().fit([[0]], [7]), max_depth=depth)


def test_a_lone_leaf():
    assert texts(pt.plot_tree(pt.DecisionTreeRegressor().fit([[0]], [7]))) == ["7", "1 row"]
