import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_moons
from sklearn.inspection import DecisionBoundaryDisplay, PartialDependenceDisplay
from sklearn.metrics import log_loss

import plumbtree as pt

X, y = make_moons(120, noise=0.3, random_state=0)


@pytest.fixture
def ax():
    return Figure().subplots()


def test_importances_are_sorted_and_names_stay_text(ax):
    table = pd.DataFrame(X, columns=[r"$\nonsense$", "50%_$"])
    tree = pt.DecisionTreeClassifier().fit(table, y)
    pt.plot_importances(tree, ax=ax).figure.draw_without_rendering()
    assert [bar.get_width() for bar in ax.patches] == sorted(tree.feature_importances_)
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names == list(table.columns[np.argsort(tree.feature_importances_)])


def test_staged_loss(ax):
    boosted = pt.GradientBoostingClassifier(n_estimators=5).fit(X, y)
    losses = [log_loss(y, p) for p in boosted.staged_predict_proba(X)]
    assert pt.plot_staged_loss(boosted, X, y, ax=ax).lines[0].get_ydata() == pytest.approx(losses)
    voted = pt.AdaBoostClassifier(n_estimators=5).fit(X, y)
    errors = [1 - score for score in voted.staged_score(X, y)]
    pt.plot_staged_loss(voted, X, y, label=r"$\nonsense$", ax=ax).figure.draw_without_rendering()
    assert ax.lines[1].get_ydata() == pytest.approx(errors)


def test_the_out_of_bag_curve_ends_at_the_score(ax):
    forest = pt.RandomForestClassifier(30, oob_score=True, random_state=0).fit(X, y)
    errors = pt.plot_oob_curve(forest, X, y, ax=ax).lines[0].get_ydata()
    assert (len(errors), errors[-1]) == (30, pytest.approx(1 - forest.oob_score_))


def test_the_pruning_path_ends_at_the_root(ax):
    line = pt.plot_pruning_path(pt.DecisionTreeClassifier(), X, y, ax=ax).lines[0]
    assert line.get_ydata()[[0, -1]] == pytest.approx([0, 0.5])


def test_pruning_paths_share_axes(ax):
    pt.plot_pruning_path(pt.DecisionTreeRegressor(), X, 100 * y, label="wide", ax=ax)
    pt.plot_pruning_path(pt.DecisionTreeRegressor(), X, y, label="narrow", ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["wide", "narrow"]
    assert ax.get_xlim()[1] > ax.lines[0].get_xdata().max()


def test_the_margins_under_zero_are_the_errors(ax):
    model = pt.AdaBoostClassifier(n_estimators=5).fit(X, y)
    margins, shares = pt.plot_margins(model, X, y, ax=ax).lines[0].get_data()
    assert shares[margins < 0].max() == pytest.approx(1 - model.score(X, y))


def test_a_chart_names_the_models_that_it_takes():
    with pytest.raises(TypeError, match="takes a boosted model"):
        pt.plot_staged_loss(pt.DecisionTreeClassifier().fit(X, y), X, y)


def test_scikit_learn_draws_decision_regions(ax):
    stump = pt.DecisionTreeClassifier(max_depth=1).fit(X, y)
    display = DecisionBoundaryDisplay.from_estimator(stump, X, response_method="predict", ax=ax)
    assert ((display.xx1 <= stump.tree_.threshold[0]) == display.response).all()


def test_scikit_learn_draws_partial_dependence(ax):
    model = pt.GradientBoostingRegressor().fit(X, 3 * X[:, 0])
    display = PartialDependenceDisplay.from_estimator(model, X, [0], grid_resolution=9, ax=ax)
    grid, heights = display.lines_[0, 0].get_data()
    assert heights == pytest.approx(3 * grid, abs=0.2)


def test_a_label_may_start_with_an_underscore(ax):
    for label in "_first", "second":
        pt.plot_pruning_path(pt.DecisionTreeClassifier(), X, y, label=label, ax=ax)
    ax.figure.draw_without_rendering()
    texts = [text.get_text().lstrip("\N{ZERO WIDTH SPACE}") for text in ax.get_legend().get_texts()]
    assert texts == ["_first", "second"]
