"""Single trees: limits, class weights and pruning."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import plumbtree as pt

CLASSIFIERS = [pt.DecisionTreeClassifier, pt.ID3Classifier, pt.C45Classifier]


@pytest.mark.parametrize(
    "pair",
    [(1700000000, 1700000030), (1e-9, 5e-9), (1e308, 1.7e308), (-np.inf, np.inf), (3, np.nan)],
)
def test_any_two_values_are_parted(make, pair):
    X = [[x] for x in pair]
    assert make(pt.DecisionTreeRegressor).fit(X, [0, 1e-9]).predict(X).tolist() == [0, 1e-9]


def test_limits_as_shares(make, frame, numbers):
    model = make(pt.DecisionTreeRegressor, min_samples_leaf=0.21, max_features="log2")
    tree = model.fit(frame, numbers).tree_
    assert (model.record_.plan.rules.min_samples_leaf, model.max_features_) == (7, 1)
    assert tree.n_node_samples.min() >= 7
    assert_array_equal(model.decision_path(frame).sum(axis=0).flat, tree.n_node_samples)
    assert_array_equal(tree.values[model.apply(frame), 0], model.predict(frame))


def test_the_random_splitter_never_bins(make, frame, numbers):
    model = make(pt.DecisionTreeRegressor, splitter="random", max_bins=2).fit(frame, numbers)
    assert model.record_.plan.max_bins is None


@pytest.mark.parametrize("tree", [pt.DecisionTreeClassifier, pt.C45Classifier])
def test_class_weights_are_row_weights(make, tree, frame, labels):
    by_class = make(tree, class_weight={"low": 3, "mid": 0.5}).fit(frame, labels)
    by_row = make(tree).fit(frame, labels, [{"low": 3, "mid": 0.5}.get(y, 1) for y in labels])
    assert_array_equal(by_class.predict_proba(frame), by_row.predict_proba(frame))
    assert_allclose(make(tree, class_weight="balanced").fit(frame, labels).tree_.values[0], 1 / 3)
    with pytest.raises(ValueError, match="'lwo'"):
        make(tree, class_weight={"lwo": 3}).fit(frame, labels)


def test_each_alpha_on_the_path_shrinks_the_tree(make, frame, numbers):
    model = make(pt.DecisionTreeRegressor, max_depth=2)
    alphas = model.cost_complexity_pruning_path(frame, numbers).ccp_alphas
    sizes = [model.set_params(ccp_alpha=a).fit(frame, numbers).get_n_leaves() for a in alphas]
    assert sizes == sorted(set(sizes), reverse=True)
    assert (sizes[0], sizes[-1]) == (4, 1)


@pytest.mark.parametrize("tree", [*CLASSIFIERS, pt.DecisionTreeRegressor])
@pytest.mark.parametrize("when", ["pre", "post"])
def test_pruning_follows_the_validation_set(make, tree, when):
    X, y = [["a"]] * 6 + [["b"]] * 4, [0] * 6 + [1] * 4
    model = make(tree, pruning=when)
    assert model.fit(X, y, X_val=X, y_val=y).get_n_leaves() == 2
    assert model.fit(X, y, X_val=[["b"]], y_val=[0]).get_n_leaves() == 1
    with pytest.raises(ValueError, match="together"):
        model.fit(X, y, X_val=X)
    with pytest.raises(ValueError, match="Set pruning"):
        make(tree).fit(X, y, X_val=X, y_val=y)


def test_a_split_off_set_is_stratified_and_spares_a_lone_row(make):
    X, y = np.arange(31)[:, np.newaxis], [0] * 20 + [1] * 10 + [2]
    model = make(pt.DecisionTreeClassifier, pruning="post", validation_fraction=0.2).fit(X, y)
    grown, held = pt.training_data(model, X, y)
    assert sorted([*grown.rows, *held.rows]) == list(range(31))
    assert sorted(held.targets) == [0, 0, 0, 0, 1, 1]
    assert model.tree_.n_node_samples[0] == 25


def test_poisson_needs_counts(make):
    with pytest.raises(ValueError, match="poisson"):
        make(pt.DecisionTreeRegressor, criterion="poisson").fit([[0], [1]], [-1, 2])


@pytest.mark.parametrize("bagged", [False, True])
def test_a_row_spread_over_many_branches_has_no_probability_over_one(bagged):
    # Nine shares of 1/9 add up to more than 1.
    X = np.array([[level, x] for level in range(9) for x in range(2)], float)
    model = pt.ID3Classifier()
    model = pt.BaggingClassifier(model, 1, bootstrap=False) if bagged else model
    model.set_params(categorical_features=[0]).fit(X, X[:, 1] * (1 + X[:, 0]))
    assert model.predict_proba([[np.nan, 0]]).max() == 1


@pytest.mark.parametrize("kind", [pt.C45Classifier, pt.NewtonBoostingClassifier])
def test_weights_that_add_up_to_one_draw_a_warning(make, kind, frame, labels):
    with pytest.warns(UserWarning, match="divide the weights by their mean"):
        make(kind).fit(frame, labels, np.full(30, 1 / 30))
