"""Gradient boosting: four heights round by round, shrinkage, and leaves as features."""

import matplotlib.pyplot as plt
import polars as pl
from sklearn.datasets import make_hastie_10_2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import plumbtree as pt

people = pl.DataFrame({"age": [5, 7, 21, 30], "weight": [20, 30, 70, 60]})
heights = [1.1, 1.3, 1.7, 1.8]
model = pt.GradientBoostingRegressor(n_estimators=5, max_depth=2).fit(people, heights)
print(pt.explain(model, people, heights, max_rounds=1))
print(pt.explain(model, pl.DataFrame({"age": [25], "weight": [65]}), row=0, max_rounds=1))

X, y = make_hastie_10_2(2000, random_state=0)
X, X_test, y, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
figure, ax = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
for rate, share in (1.0, 1.0), (0.2, 1.0), (0.2, 0.5):
    model = pt.GradientBoostingClassifier(learning_rate=rate, subsample=share, random_state=0)
    label = f"learning_rate={rate}, subsample={share}"
    pt.plot_staged_loss(model.fit(X, y), X_test, y_test, label=label, ax=ax)
figure.savefig("gradient_boosting.png")

on_leaves = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
on_leaves.fit(model.apply(X)[:, :, 0], y)
print(f"Logistic regression on columns: {LogisticRegression().fit(X, y).score(X_test, y_test):.1%}")
print(f"Logistic regression on leaves: {on_leaves.score(model.apply(X_test)[:, :, 0], y_test):.1%}")
