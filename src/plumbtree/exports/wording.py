"""A fitted tree's conditions and answers in the user's own names, as plain text."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np

from plumbtree.estimators.allowed import NONE, integer
from plumbtree.estimators.base import Estimator
from plumbtree.estimators.trees import SingleTree
from plumbtree_reference.tree import SPREAD

from .conditions import Branch, Condition, branches

SIGNIFICANT_DIGITS = 6
LAST_MICROSECOND = 2**62
"""Beyond this many from 1970, a threshold is no date."""
DEPTH = NONE | integer(0)
DECIMALS = NONE | integer(0, 1074)
"""No float64 has more places."""


def shown(value: Any) -> str:
    """A name or level on one line; in quotes if it could be misread, or could steer a terminal."""
    text = str(value)
    is_plain = text.isprintable() and text == text.strip() and set(text).isdisjoint(",{}")
    return text if is_plain and text not in ("", "missing") else repr(text)


class Wording:
    """The words for one tree. It keeps track of what the reader must be told in `notes`."""

    def __init__(
        self,
        model: Any,
        feature_names: Sequence[str] | None = None,
        class_names: Sequence[str] | bool | None = None,
        decimals: int | None = None,
        exact: bool = False,
    ) -> None:
        if not isinstance(model, SingleTree):
            hint = " Pass one of its estimators_." if isinstance(model, Estimator) else ""
            raise TypeError(f"{type(model).__name__} is not one of plumbtree's trees.{hint}")
        self.tree, self.schema = model.tree_, model.schema_
        own_names = self.schema.names or [f"feature_{j}" for j in range(self.schema.n_features)]
        self.features = _names(feature_names, own_names, "feature_names")
        self.classes: list[str] | None = None
        if hasattr(model, "classes_"):
            # scikit-learn's flag asks for names, which are always shown here.
            given = None if isinstance(class_names, bool) else class_names
            self.classes = _names(given, list(model.classes_), "class_names")
            self.winners = model._engine.winners(self.tree.values)
        self.decimals, self.exact = decimals, exact
        self._gaps, self._is_rounded = set(self.schema.gaps), False

    def branches(self, node: int) -> list[Branch]:
        """A node's branches; none at a leaf."""
        return branches(self.tree, node, self.schema)

    def number(self, x: float) -> str:
        """To `decimals` places, or else to six significant digits and no less than whole units."""
        if self.decimals is not None:
            return f"{x:z.{self.decimals}f}"
        return f"{x:.0f}" if 1e5 <= abs(x) < 1e16 else f"{x:z.{SIGNIFICANT_DIGITS}g}"

    def answer(self, node: int) -> str:
        """What a node predicts."""
        if self.classes is None:
            return self.number(self.tree.values[node, 0])
        return self.classes[int(self.winners[node])]

    def weights(self, node: int) -> str:
        """The weight of each class at a node."""
        weights = self.tree.values[node] * self.tree.weighted_n_node_samples[node]
        return f"[{', '.join(map(self.number, weights.tolist()))}]"

    def condition(self, condition: Condition, most_levels: int | None = None) -> str:
        """A condition. It mentions gaps only if its column had some in training."""
        feature, name = condition.feature, self.features[condition.feature]
        levels = self.schema.levels.get(feature)
        if levels is None:
            test = self._interval(condition)
        else:
            test = self._membership(condition, levels, most_levels)
        if test is None:
            return f"{name} is missing"
        return f"{test} or missing" if condition.missing and feature in self._gaps else test

    @property
    def notes(self) -> list[str]:
        """What the conditions worded so far leave unsaid."""
        tree = self.tree
        spread = set(tree.feature[tree.nodes["missing"] == SPREAD].tolist()) & self._gaps
        notes = []
        if spread:
            names = ", ".join(self.features[feature] for feature in sorted(spread))
            notes.append(f"A row goes down every branch, in part, where it is missing {names}.")
        if self._is_rounded:
            notes.append("Thresholds are rounded; exact=True prints them in full.")
        return notes

    def _interval(self, condition: Condition) -> str | None:
        name = self.features[condition.feature]
        if condition.low == inf or (
            condition.low is not None
            and condition.high is not None
            and condition.low >= condition.high
        ):
            return None
        low, high = (
            None if bound is None else self._threshold(bound, condition.feature)
            for bound in (condition.low, condition.high)
        )
        if low and high:
            return f"{low} < {name} <= {high}"
        if low or high:
            return f"{name} > {low}" if low else f"{name} <= {high}"
        return f"{name} is present"

    def _membership(
        self, condition: Condition, levels: Sequence[Any], most: int | None
    ) -> str | None:
        name, is_listed = self.features[condition.feature], condition.levels is not None
        codes = sorted(condition.excluded if condition.levels is None else condition.levels)
        if len(codes) == len(levels):
            return f"{name} is present" if is_listed else None
        words = [shown(levels[code]) for code in codes[:most]]
        if len(codes) == 1:
            return f"{name} {'=' if is_listed else '!='} {words[0]}"
        if len(words) < len(codes):
            words.append(f"… {len(codes) - len(words)} more")
        return f"{name} {'in' if is_listed else 'not in'} {{{', '.join(words)}}}"

    def _threshold(self, x: float, feature: int) -> str:
        kind = self.schema.kinds[feature]
        if kind == "time" and abs(x) * 1e6 < LAST_MICROSECOND:
            whole, part = divmod(x, 1)
            micros = round(part * 1e6)
            if whole + micros / 1e6 == x or not self.exact:
                self._is_rounded |= whole + micros / 1e6 != x
                moment = np.datetime64(int(whole) * 10**6 + micros, "us")
                return str(np.datetime_as_string(moment, unit="auto"))
        text = repr(x) if self.exact else self.number(x)
        self._is_rounded |= float(text) != x
        return text if kind == "number" else f"{text} s"


def _names(given: Sequence[str] | None, own: Sequence[Any], parameter: str) -> list[str]:
    if given is not None and (isinstance(given, str) or not hasattr(given, "__len__")):
        raise ValueError(f"{parameter} must be a list of {len(own)} names. Got {given!r} instead.")
    if given is not None and len(given) != len(own):
        raise ValueError(f"{parameter} must hold {len(own)} names, but holds {len(given)}.")
    return [shown(name) for name in (own if given is None else given)]
