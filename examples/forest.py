"""A random forest: its out-of-bag error, two kinds of importance, and partial dependence."""

import matplotlib.pyplot as plt
from sklearn.datasets import make_friedman1
from sklearn.inspection import PartialDependenceDisplay

import plumbtree as pt

X, y = make_friedman1(400, n_features=8, noise=1.0, random_state=0)  # Only five columns count.
forest = pt.RandomForestRegressor(60, max_features=3, oob_score=True, random_state=0).fit(X, y)
print(f"Out-of-bag R²: {forest.oob_score_:.3f}")

figure, axes = plt.subplots(2, 2, figsize=(10, 7), layout="constrained")
pt.plot_oob_curve(forest, X, y, ax=axes[0, 0])
PartialDependenceDisplay.from_estimator(forest, X, [3], grid_resolution=20, ax=axes[0, 1])
pt.plot_importances(forest, ax=axes[1, 0])
shuffled = forest.oob_permutation_importance(X, y)
pt.plot_importances(forest, shuffled, ax=axes[1, 1]).set_xlabel("rise in error when shuffled")
figure.savefig("forest.png")
