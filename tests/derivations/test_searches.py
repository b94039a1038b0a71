"""Each short cut that a page proves, against trying everything."""

from itertools import combinations, product
from math import inf, nan
from random import Random

import pytest

from plumbtree_reference.boosting import Boosting, advanced, gradient_boosting, leaf_features
from plumbtree_reference.grow import best_split, grow_tree
from plumbtree_reference.losses import SquaredError
from plumbtree_reference.newton import structure_score
from plumbtree_reference.pruning import prune_by_cost_complexity, tree_loss
from plumbtree_reference.rules import Rules
from plumbtree_reference.search import Search
from plumbtree_reference.table import Table, examples
from plumbtree_reference.tree import importances, impurity_decrease, leaves, walk

LEAST_SQUARES = Rules(criterion="squared_error")


def random_problem(seed, n=12):
    random = Random(seed)
    table = Table([[random.random(), random.random()] for _ in range(n)])
    return table, [random.gauss(0, 1) for _ in range(n)]


@pytest.mark.parametrize(
    ("criterion", "targets"),
    [
        ("gini", [0, 1]),
        ("entropy", [0, 1]),
        ("misclassification", [0, 1]),
        ("squared_error", [-3, 0, 1, 8]),
        ("poisson", [1, 2, 9]),
    ],
)
def test_sorted_levels_match_every_subset(criterion, targets):
    random, values = Random(0), [0, 1, 2, 3, 4, nan]
    table = Table([[value] for value in values * 3], n_levels={0: 5})
    for _ in range(15):
        weights = [random.uniform(0.1, 3) for _ in table.rows]
        sample = examples(table, random.choices(targets, k=18), weights)
        search = Search(table, Rules(criterion=criterion), sample)
        best = max(
            search.criterion.gain(
                sample,
                [[e for e in sample if (e.x[0] in left) == side] for side in (True, False)],
            )
            for size in range(1, 6)
            for left in combinations(range(5), size)
        )
        assert best_split(search, sample, [0]).gain == pytest.approx(best)


def prunings(node):
    """The cost and the number of leaves of every subtree with this root. The trees are small."""
    below = product(*map(prunings, node.children)) if node.children else []
    return [(node.cost, 1), *((a + b, m + n) for (a, m), (b, n) in below)]


@pytest.mark.parametrize(("seed", "alpha"), list(product(range(4), [0.05, 0.5, 2.0])))
def test_one_pass_finds_the_best_pruning(seed, alpha):
    tree = grow_tree(*random_problem(seed), LEAST_SQUARES)
    least, size = min((cost + alpha * n, n) for cost, n in prunings(tree))
    prune_by_cost_complexity(tree, alpha / tree.weight)
    assert (tree_loss(tree, alpha), len(leaves(tree))) == pytest.approx((least, size))


def test_savings_add_up_to_what_the_tree_explains():
    tree = grow_tree(*random_problem(0, n=30), Rules(criterion="squared_error", max_depth=3))
    explained = tree.cost - tree_loss(tree)
    saved = [
        sum(impurity_decrease(n) for n in walk(tree) if n.split and n.split.feature == feature)
        for feature in range(2)
    ]
    assert importances(tree, 2) == pytest.approx([part / explained for part in saved])


def test_boosting_is_linear_in_its_leaves():
    table, targets = random_problem(0)
    plan = Boosting(loss=SquaredError(), rules=Rules(criterion="squared_error", max_depth=2))
    start, rounds = gradient_boosting(table, targets, [1.0] * len(targets), plan, 4)
    trees = [tree for (tree,) in rounds]
    slopes = [plan.learning_rate * leaf.value[0] for tree in trees for leaf in leaves(tree)]
    for row in table.rows:
        scores = start
        for members in rounds:
            scores = advanced(scores, members, row, plan.learning_rate)
        terms = zip(slopes, leaf_features(trees, row), strict=True)
        assert scores[0] == pytest.approx(start[0] + sum(slope * z for slope, z in terms))


def totals(rows):
    """S and W."""
    return sum(w * z for z, w in rows), sum(w for _, w in rows)


def bound_on_one_side(outside, bucket, largest, reg_lambda):
    total, weight = totals(outside)
    extreme = abs(total + totals(bucket)[0] / 2) + sum(w * abs(z) for z, w in bucket) / 2
    by_weight = extreme**2 / (weight + reg_lambda) if weight + reg_lambda else inf
    return min(by_weight, extreme * largest)


@pytest.mark.parametrize("reg_lambda", [0.0, 1.0])
def test_no_threshold_in_a_bucket_passes_the_bound(reg_lambda):
    """The order within a bucket is unknown, so any part of it may go left."""
    random, closest = Random(0), 0.0
    for _ in range(300):
        before, bucket, after = (
            [(random.gauss(centre, 1), 10 ** random.uniform(-2, 1)) for _ in range(size)]
            for centre, size in [(-1, random.randrange(4)), (0, 4), (1, random.randrange(4))]
        )
        largest = max(abs(z) for z, _ in before + bucket + after)
        bound = sum(
            bound_on_one_side(side, bucket, largest, reg_lambda) for side in (before, after)
        )
        for size in (1, 2, 3):
            for left in combinations(bucket, size):
                sides = [*before, *left], [*after, *(row for row in bucket if row not in left)]
                score = sum(structure_score(*totals(side), reg_lambda) for side in sides)
                closest = max(closest, score / bound)
    # The lower limit shows that the cases come near enough to expose a bound that is too small.
    assert 0.95 < closest <= 1
