"""The one checker: it replays a claim, and judges every node at once."""

import heapq
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plumbtree.engines import engine_named
from plumbtree.exports.wording import shown
from plumbtree_accel.arrays import Flags, Floats, Indices
from plumbtree_accel.replay import ALL, NONE, SKIP, Replay
from plumbtree_accel.tree import Tree
from plumbtree_reference.tree import LEFT, RIGHT

from .audit import Audit, CannotReplay, finding
from .claims import UNRECORDED, Claim, is_sound
from .report import Finding

FINER_RULES = (
    "A better split exists, but the library may have passed it over: by its own rules for subsets "
    "of categories or for very close values, or by rounding at a limit."
)
PRUNED = "A leaf could be split, but pruning that is not replayed may have cut it back."


def require_sound(audit: Audit, claim: Claim) -> None:
    """End the audit at a tree that no row can be sent down."""
    if not is_sound(claim.tree, claim.lesson, audit.X.shape[1], audit.n_levels):
        audit.wrong("structure", claim.index, "a tree on these columns", "a damaged one")
        raise CannotReplay("Nothing after a damaged tree is replayed.")


def check(audit: Audit, claim: Claim) -> None:
    """Judge one tree."""
    require_sound(audit, claim)
    with np.errstate(invalid="ignore", divide="ignore"):
        Checker(audit, claim).run()


class Checker:
    """A claim beside its replay. Every array has an entry for each node."""

    def __init__(self, audit: Audit, claim: Claim) -> None:
        self.audit, self.claim, self.tree = audit, claim, claim.tree
        self.rules, self.conventions = claim.lesson.rules, audit.conventions
        self.is_newton = self.rules.criterion == "newton"
        self.parents = np.maximum(self.tree.parents, 0)
        self.findings: list[tuple[int, Finding]] = []
        self.failed = np.zeros(self.tree.node_count, bool)

        self.replay = self._replayed()
        self.seen = seen = self.replay.seen
        self.reached = seen["n_rows"] > 0
        self.leaves, self.inner = (
            self.reached & self.tree.is_leaf,
            self.reached & ~self.tree.is_leaf,
        )
        self.parted = self.inner & (self._sum_of_children(~self.reached) == 0)
        self.ridged = seen["weight"] + self.rules.penalty.reg_lambda * self.is_newton
        ridges = 0 if claim.ridges is None else claim.ridges
        costs = np.where(self.reached, seen["cost"] * (self.ridged / (self.ridged + ridges)), 0)
        self.gains = seen["cost"] - self._sum_of_children(costs)

        squares = seen["weight"] * (self.replay.values**2).sum(axis=1) + seen["cost"]
        self.noise = self.conventions.cancellation * squares[self.parents]
        sizes = np.maximum(seen["scale"], np.abs(self.gains) * self.inner)
        self.slack = self.conventions.tolerance * sizes + self.noise
        self.drift, self.steps = claim.row_error * seen["n_rows"], np.abs(self.replay.values[:, 0])
        if claim.row_error:
            shifts = self.drift * (1 + self.steps) ** 2
            self.slack += shifts + self._sum_of_children(shifts)
        self.floor = max(claim.least_gain, self.rules.min_impurity_decrease * seen["weight"][0])

    def run(self) -> None:
        """Count every check, and keep the findings from the root down."""
        self._check_numbers()
        self._check_limits()
        self._check_thresholds()
        if self.conventions.same_ties:
            self._check_own_choices()
        else:
            self._check_choices()
        if self.claim.regrow:
            self._check_pruning(self.claim.regrow())
        self.audit.keep([found for _, found in sorted(self.findings, key=lambda pair: pair[0])])

    def _replayed(self) -> Replay:
        audit, claim, tree = self.audit, self.claim, self.tree
        scopes = np.full(tree.node_count, ALL)
        if claim.hidden_columns:
            scopes = np.where(tree.is_leaf, ALL, tree.feature)
        if claim.hidden_cuts:
            scopes[~tree.is_leaf] = NONE
        self.scopes = scopes
        replay = self._replay(audit.asked or "accel", scopes)
        if audit.sample is None:
            return replay
        sizes = replay.seen["n_rows"].astype(np.intp)
        scopes = audit.sample.scopes(claim.index, tree, sizes, self.rules, scopes)
        if np.all(scopes == SKIP):
            return replay
        second, described = self._replay("reference", scopes), scopes != SKIP
        second.seen["offer"]["first_level"] += len(replay.levels)
        for field in replay.seen.dtype.names or ():
            taken = scopes > NONE if field in ("offer", "best", "is_due") else described
            replay.seen[field][taken] = second.seen[field][taken]
        replay.values[described] = second.values[described]
        return replace(replay, levels=np.append(replay.levels, second.levels))

    def _replay(self, engine: str, scopes: Indices, **changes: Any) -> Replay:
        training = self.audit.training(engine_named(engine), self.claim.max_bins)
        return training.replay(self.tree, replace(self.claim.lesson, **changes), scopes)

    def _sum_of_children(self, numbers: NDArray[Any]) -> Floats:
        return np.bincount(self.parents[1:], numbers[1:], self.tree.node_count).astype(np.float64)

    def _judge(
        self, check: str, nodes: Flags, right: Flags, words: Callable[[int], tuple[Any, Any]]
    ) -> None:
        """Of these nodes, some are right. `words` gives what was expected and found at the rest."""
        claim, wrong = self.claim, np.flatnonzero(nodes & ~right)
        self.audit.count(check, "verified", int(np.count_nonzero(nodes & right)))
        self.audit.count(check, "wrong", len(wrong))
        self.failed[wrong] = True
        for node in wrong[: self.audit.room].tolist():
            name = node if claim.names is None else int(claim.names[node])
            context = claim.rate, self.rules.n_classes
            self.findings.append((node, finding(check, claim.index, name, *words(node), *context)))

    def _compare(self, check: str, nodes: Flags, expected: Any, found: Any, slack: Any) -> None:
        # Only another library's reader writes NaN, for what the library does not keep.
        nodes = nodes if self.conventions.same_ties else nodes & ~np.isnan(found)
        right = (np.abs(found - expected) <= slack) | (found == expected)
        self._judge(check, nodes, right, lambda node: (expected[node], found[node]))

    def _check_numbers(self) -> None:
        tree, seen, reached = self.tree, self.seen, self.reached
        tolerance, weights = self.conventions.tolerance, seen["weight"]
        counts = tree.n_node_samples
        self._compare("count", counts != UNRECORDED, seen["n_rows"], counts, 0)
        slack = tolerance * weights + self.conventions.cancellation * weights[self.parents]
        self._compare("weight", reached, weights, tree.weighted_n_node_samples, slack + self.drift)
        slack = (tolerance * seen["scale"] + self.noise) / weights
        self._compare("impurity", reached, seen["cost"] / weights, tree.impurity, slack)
        if self.claim.gains is not None:
            self._compare("gain", self.parted, self.gains, self.claim.gains, self.slack)

        expected = self.claim.values(self.replay)
        worst = np.arange(tree.node_count), np.abs(tree.values - expected).argmax(axis=1)
        # A value near 0 is the sum of terms that are not, and has their rounding errors.
        spread = np.abs(seen["scale"]) / self.ridged
        spread = spread if self.rules.criterion == "absolute_error" else np.sqrt(spread)
        slack = tolerance * np.abs(expected[worst])
        slack += self.conventions.term_error * spread * min(self.claim.rate, 1)
        slack += self.claim.rate * self.drift * (1 + self.steps) / self.ridged
        slack += self.claim.value_errors
        self._compare("value", reached, expected[worst], tree.values[worst], slack)

    def _check_limits(self) -> None:
        tree, rules, seen, nearly = self.tree, self.rules, self.seen, 1 - self.conventions.tolerance
        sizes, weights = seen["n_rows"], seen["weight"]
        least = rules.min_weight_fraction_leaf * weights[0]
        least = max(least, rules.penalty.min_child_weight * self.is_newton) * nearly
        is_cart, never = rules.algorithm == "cart", np.zeros(tree.node_count, bool)
        too_few = (sizes < rules.min_samples_leaf) & (is_cart and self.conventions.counts_rows)
        too_many = tree.n_leaves > (rules.max_leaf_nodes or np.inf)
        unrecorded = never if self.claim.gains is None else np.isnan(self.claim.gains)
        breaches = {
            "a branch that no row takes": ~self.parted,
            "a split at the greatest depth": tree.depths >= (rules.max_depth or np.inf),
            "too many leaves": (np.arange(tree.node_count) == 0) & too_many,
            "too few rows to split": (sizes < rules.min_samples_split) & is_cart,
            "a child with too few rows": self._sum_of_children(too_few) > 0,
            "a child with too little weight": self._sum_of_children(weights < least) > 0,
            "too little gain": (self.gains < self.floor - self.slack) & is_cart & ~unrecorded
            if self.floor
            else never,
        }
        self._judge(
            "limits",
            self.inner,
            ~np.any(list(breaches.values()), axis=0),
            lambda node: ("no such split", next(k for k, v in breaches.items() if v[node])),
        )

    def _check_thresholds(self) -> None:
        thresholds, midpoints = self.tree.threshold, self.seen["midpoint"]
        error = self.conventions.midpoints
        at_random = self.claim.hidden_cuts or self.rules.splitter == "random"
        # C4.5 moves a threshold down to a value of the table: its offer says which.
        if error is not None and not at_random and self.rules.algorithm != "c45":
            nodes = self.parted & ~np.isnan(thresholds) & (midpoints != np.inf)
            # XGBoost's x < 0 is read as x ≤ the next double under 0.
            slack = error * np.maximum(np.abs(midpoints), np.finfo(np.float32).tiny)
            self._compare("threshold", nodes, midpoints, thresholds, slack)

    def _check_own_choices(self) -> None:
        """The rules name one split for each node, so the tree must have that one."""
        tree, claim, seen, offers = self.tree, self.claim, self.seen, self.seen["offer"]
        is_due = seen["is_due"] > 0
        parts_alike = (
            (offers["feature"] == tree.feature)
            & ((offers["threshold"] == tree.threshold) | np.isnan(tree.threshold))
            & (_digests(offers, self.replay.levels) == _digests(tree.nodes, tree.levels))
        )
        same = is_due & parts_alike & (offers["missing"] == tree.nodes["missing"])
        by_gain = self.rules.algorithm == "cart" and self.rules.splitter == "best"
        tied = self.parted & is_due & by_gain & ~parts_alike & ~self.failed
        tied &= np.abs(self.gains - seen["best"]) <= self.slack
        self.audit.count("split", "tied", int(tied.sum()))
        # A raised subtree was chosen for other rows. Growing it afresh checks it.
        raises = self.rules.confidence is not None and self.rules.subtree_raising
        self._judge("split", self.inner & ~tied & (same | (not raises)), same, self._rivalry)

        # The offer's gain is the one that set the order, with any charge for a subset.
        self.gains = np.where(same, seen["best"], self.gains)
        early = self.leaves & is_due & (seen["best"] > self._ceilings() + self.slack)
        if claim.pruned_under is not None and not claim.regrow:
            self.audit.unverifiable("stop", int(early.sum()), PRUNED)
        pruned = early & (claim.pruned_under is not None)
        self._judge("stop", self.leaves & ~pruned, ~early, self._rivalry)

    def _check_choices(self) -> None:
        """Another library may take any of the best splits."""
        audit, claim, seen, offers = self.audit, self.claim, self.seen, self.seen["offer"]
        bars = np.where(self.inner, self.gains, np.maximum(self._ceilings(), self.floor))
        beaten = (self.parted | self.leaves) & (seen["best"] > bars + self.slack)
        hidden = claim.hidden_cuts or claim.hidden_columns
        unsure = beaten & self.leaves & bool(hidden)
        audit.unverifiable("stop", int(unsure.sum()), hidden or "")
        if claim.pruned_under is not None:
            pruned = beaten & self.leaves & (seen["best"] <= claim.pruned_under + self.slack)
            audit.unverifiable("stop", int((pruned & ~unsure).sum()), PRUNED)
            unsure |= pruned
            bars = np.where(self.leaves, np.maximum(bars, claim.pruned_under), bars)
        beaten, excused = self._appeal(beaten & ~unsure, bars + self.slack)
        audit.unverifiable("stop", int((excused & self.leaves).sum()), FINER_RULES)
        self._judge("stop", self.leaves & ~unsure & ~excused, ~beaten, self._rivalry)

        name = "cut" if hidden else "split"
        audit.unverifiable("split", int(self.parted.sum()) * bool(hidden), hidden or "")
        if not claim.hidden_cuts:
            differs = (offers["feature"] != self.tree.feature) | (
                np.isfinite(seen["midpoint"]) & (offers["threshold"] != seen["midpoint"])
            )
            tied = self.parted & differs & (np.abs(self.gains - seen["best"]) <= self.slack)
            tied &= ~beaten & ~excused
            audit.count(name, "tied", int(tied.sum()))
            audit.unverifiable(name, int((excused & self.parted).sum()), FINER_RULES)
            self._judge(name, self.parted & ~tied & ~excused, ~beaten, self._rivalry)

    def _appeal(self, beaten: Flags, bars: Floats) -> tuple[Flags, Flags]:
        """The nodes that the library's own rules would not clear, and those that they might."""
        audit, claim, seen = self.audit, self.claim, self.seen
        excused = beaten & (seen["offer"]["n_levels"] > 0) & self.conventions.own_subsets
        numeric = [j for j in range(audit.X.shape[1]) if j not in audit.n_levels]
        if numeric and not claim.hidden_columns:
            excused &= ~self._still_beaten(excused, bars, features=numeric)
        beaten = beaten & ~excused
        for node in np.flatnonzero(beaten & ~self.failed).tolist() if claim.appeal else ():
            assert claim.appeal
            verdict = claim.appeal(node, seen["offer"][node], bars[node])
            beaten[node] = bool(verdict)
            excused[node] = verdict is None or (not verdict and bool(audit.n_levels))
        # A child that weighs just the least allowed may have fallen short by rounding.
        rules, more = self.rules, 1 + self.conventions.tolerance
        strict = replace(
            rules,
            min_weight_fraction_leaf=more * rules.min_weight_fraction_leaf,
            penalty=replace(rules.penalty, min_child_weight=more * rules.penalty.min_child_weight),
        )
        if strict != rules:
            features = numeric if numeric and self.conventions.own_subsets else None
            doubtful = beaten & ~self.failed
            excused |= doubtful & ~self._still_beaten(
                doubtful, bars, rules=strict, features=features
            )
        return beaten & ~excused, excused

    def _still_beaten(self, nodes: Flags, bars: Floats, **changes: Any) -> Flags:
        """Search these nodes again, with changes to the lesson."""
        if not nodes.any():
            return nodes
        scopes = np.where(nodes, self.scopes, SKIP)
        second = self._replay(self.audit.asked or "accel", scopes, **changes).seen
        still: Flags = nodes & (second["best"] > bars)
        self.seen[still] = second[still]
        return still

    def _ceilings(self) -> Floats:
        """The most that a leaf's split can gain and yet never have had its turn."""
        tree, rules = self.tree, self.rules
        if tree.n_leaves < (rules.max_leaf_nodes or np.inf):
            return np.full(tree.node_count, -np.inf)
        is_inner = ~tree.is_leaf
        if rules.depth_wise:
            return np.where(tree.depths < tree.depths[is_inner].max(initial=0), -np.inf, np.inf)
        turns, made = np.zeros(tree.node_count, np.intp), []
        frontier = [(0.0, 0)] * bool(is_inner[0])
        gains, firsts = self.gains.tolist(), tree.children_left.tolist()
        while frontier:
            _, node = heapq.heappop(frontier)
            made.append(node)
            for child in (firsts[node], firsts[node] + 1):
                turns[child] = len(made)
                if is_inner[child]:
                    heapq.heappush(frontier, (-gains[child], child))
        most = np.append((self.gains + self.slack)[made], np.inf)
        ceilings: Floats = np.minimum.accumulate(most[::-1])[::-1][turns]
        # Where an ancestor tied with that later split, the later one may have come first.
        late = np.flatnonzero(self.leaves & (self.seen["best"] > ceilings))
        above: NDArray[np.integer[Any]] = late
        while above.any():
            above = self.parents[above]
            margin = self.slack[above] + 2 * self.slack[made].max()
            ceilings[late[np.abs(ceilings[late] - self.gains[above]) <= margin]] = np.inf
        return ceilings

    def _check_pruning(self, regrown: Tree) -> None:
        tree, partners = self.tree, np.full(self.tree.node_count, -1)
        differs = np.zeros(tree.node_count, bool)
        if tree.nodes.tobytes() == regrown.nodes.tobytes() and np.array_equal(
            tree.levels, regrown.levels
        ):
            partners = np.arange(tree.node_count)
        else:
            stack = [(0, 0)]
            while stack:
                node, partner = stack.pop()
                partners[node] = partner
                differs[node] = tree.split(node) != regrown.split(partner)
                if not differs[node]:
                    stack += zip(tree.children(node), regrown.children(partner), strict=True)
        self._judge(
            "pruning",
            partners >= 0,
            ~differs,
            lambda node: (
                self._words(regrown.nodes[partners[node]]),
                self._words(tree.nodes[node]),
            ),
        )

    def _rivalry(self, node: int) -> tuple[str, str]:
        seen, own = self.seen[node], self._words(self.tree.nodes[node])
        offer = seen["offer"].copy()
        if (cuts := self.audit.cuts.get(offer["feature"])) is not None:
            offer["threshold"] = cuts[cuts.searchsorted(offer["threshold"], "right") - 1]
        best = f"{self._words(offer)} (gain {seen['best']:.8g})" if seen["is_due"] else "a leaf"
        return best, f"{own} (gain {self.gains[node]:.8g})" if self.parted[node] else own

    def _words(self, split: Any) -> str:
        if split["feature"] < 0:
            return "a leaf"
        name = shown(self.audit.names[split["feature"]])
        gaps = {LEFT: ", gaps left", RIGHT: ", gaps right"}.get(int(split["missing"]), "")
        if np.isnan(split["threshold"]):
            levels = f"{split['n_levels']} level(s)" if gaps else "the levels"
            return f"a split on {levels} of {name}{gaps}"
        return f"{name} <= {float(split['threshold'])!r}{gaps}"


def _digests(nodes: NDArray[np.void], levels: NDArray[np.int32]) -> NDArray[np.uint64]:
    """A 64-bit hash of each split's levels, so that all the sets are compared at once."""
    mixed = (levels.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    sums = np.append(np.uint64(0), (mixed ^ (mixed >> np.uint64(32))).cumsum())
    digests: NDArray[np.uint64] = sums[nodes["first_level"] + nodes["n_levels"]]
    digests -= sums[nodes["first_level"]]
    return digests
