"""Pruning a tree that has fitted noise, and what that does to its decision regions."""

import matplotlib.pyplot as plt
from sklearn.datasets import make_moons
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.model_selection import train_test_split

import plumbtree as pt

X, y = make_moons(800, noise=0.35, random_state=0)
X, X_test, y, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
trees = {
    "unpruned": pt.DecisionTreeClassifier(),
    "ccp_alpha=0.01": pt.DecisionTreeClassifier(ccp_alpha=0.01),
    "post-pruned": pt.DecisionTreeClassifier(pruning="post", validation_fraction=0.3),
}

figure, axes = plt.subplots(2, 2, figsize=(9, 7), layout="constrained")
for ax, (name, tree) in zip(axes.flat, trees.items(), strict=False):
    tree.set_params(random_state=0).fit(X, y)
    DecisionBoundaryDisplay.from_estimator(tree, X, eps=0.2, alpha=0.25, cmap="cividis", ax=ax)
    ax.scatter(*X.T, c=y, s=12, cmap="cividis", edgecolors="black", linewidths=0.3)
    ax.set_title(f"{name}: {tree.get_n_leaves()} leaves, {tree.score(X_test, y_test):.1%} right")
    print(ax.get_title())
pt.plot_pruning_path(trees["unpruned"], X, y, ax=axes[1, 1])
figure.savefig("pruning.png")
