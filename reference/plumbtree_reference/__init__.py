"""The specification of plumbtree: every formula and algorithm, in the standard library alone.

It is written to be read, and never tuned. One order to read it in:

- formulas: weighting, information, gini, regression, newton
- one tree: ties, table, tree, rules, criteria, search, cart, quinlan, grow, binning
- pruning: pruning, pessimistic
- bagging: draws, resampling, bagging, isolation
- boosting: adaboost, adaboost_r2, losses, boosting
"""
