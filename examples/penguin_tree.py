"""A tree for a table with text and gaps: as a picture, as rules, and for one penguin."""

from pathlib import Path

import polars as pl

import plumbtree as pt

penguins = pl.read_csv(Path(__file__).with_name("penguins.csv"), null_values="NA")
penguins = penguins.drop_nulls("bill_length_mm")  # Two birds were not measured.
X, y = penguins.drop("species", "year"), penguins["species"]

tree = pt.DecisionTreeClassifier(max_leaf_nodes=6).fit(X, y)
pt.plot_tree(tree).save("penguin_tree.svg")
print(pt.export_rules(tree))
print(pt.explain(tree, X, row=0))
