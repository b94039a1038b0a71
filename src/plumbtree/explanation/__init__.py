"""A fit written out as a teacher would at the board.

`survey` and `replay` gather the reference's figures. The chapters (`nodes`, `pruning`, `adaboost`,
`boosting`, `forests`, `rows`) put them into one `document`, which each of `formats` renders.
"""
