"""A fitted tree as an outline, as rules, and as a Graphviz drawing."""
