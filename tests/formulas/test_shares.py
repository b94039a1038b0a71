"""A share near 1 keeps the digits of what it leaves."""

from plumbtree_reference.weighting import shares


def test_the_rest_of_a_share_that_rounds_to_one():
    assert shares("ab", [1.0, 1e-20]) == [(1.0, 1e-20), (1e-20, 1.0)]
