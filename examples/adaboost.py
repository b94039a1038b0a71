"""AdaBoost: Li Hang's ten points round by round, then errors and margins on a larger table."""

import matplotlib.pyplot as plt
from sklearn.datasets import make_gaussian_quantiles
from sklearn.model_selection import train_test_split

import plumbtree as pt

X, y = [[x] for x in range(10)], [1, 1, 1, -1, -1, -1, 1, 1, 1, -1]
stump = pt.DecisionTreeClassifier(max_depth=1, criterion="misclassification")
print(pt.explain(pt.AdaBoostClassifier(stump, n_estimators=3).fit(X, y), X, y, max_depth=0))

X, y = make_gaussian_quantiles(n_samples=1000, n_features=4, n_classes=2, random_state=0)
X, X_test, y, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
model = pt.AdaBoostClassifier(pt.DecisionTreeClassifier(max_depth=3), n_estimators=100).fit(X, y)

figure, (errors, margins) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
for label, rows in ("training", (X, y)), ("test", (X_test, y_test)):
    pt.plot_staged_loss(model, *rows, label=label, ax=errors)
    pt.plot_margins(model, *rows, label=label, ax=margins)
figure.savefig("adaboost.png")
