"""Single trees: CART, ID3 and C4.5."""

from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import Bunch

from plumbtree.inputs.dataset import Dataset
from plumbtree.inputs.weights import warn_if_light
from plumbtree_accel.arrays import Floats, Indices
from plumbtree_accel.tree import Tree
from plumbtree_reference.bagging import member_key
from plumbtree_reference.rules import Rules

from .allowed import SHARE, integer
from .base import Classifier, Estimator, Job, Regressor, Validated, shares, with_parameters
from .growth import CartGrowth, Growth, cost_pruned
from .parameters import CLASS_CRITERION, NUMBER_CRITERION, Parameter
from .record import Plan, Preparation, Record


@with_parameters
class SingleTree(Growth, Validated):
    """One tree: grown, then pruned by cost and complexity, then on a validation set."""

    pruning: Literal["pre", "post"] | None = None

    @property
    def tree_(self) -> Tree:
        """The fitted tree, in the flat form."""
        return self._record.trees[0]

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the fall in weighted impurity."""
        return shares(self.tree_.gain_by_feature(self.n_features_in_))

    @property
    def max_features_(self) -> int:
        """The number of columns drawn at each node."""
        rules = self._record.plan.rules
        return (rules and rules.max_features) or self.n_features_in_

    def get_depth(self) -> int:
        """The depth of the deepest leaf."""
        return self.tree_.max_depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self.tree_.n_leaves

    def apply(self, X: Any) -> Indices:
        """The number of the node where each row ends. A row that is spread follows its bulk."""
        return self._engine.apply(self.tree_, self._encode(X))

    def decision_path(self, X: Any) -> Any:
        """A CSR matrix, rows by nodes, of the fraction of each row that reaches each node."""
        return self._engine.decision_path(self.tree_, self._encode(X))

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """`ccp_alphas` at which the unpruned tree shrinks, and its `impurities` then."""
        whole = clone(self).set_params(ccp_alpha=0.0, pruning=None).fit(X, y, sample_weight)
        alphas, impurities = self._engine.cost_complexity_path(whole.tree_)
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def _validation_fraction(self) -> float | None:
        return self.validation_fraction if self.pruning else None

    def _learn(self, job: Job) -> Record:
        engine, data, held = self._engine, job.data, job.validation
        if held and not self.pruning:
            raise ValueError("X_val and y_val serve pruning. Set pruning='pre' or 'post'.")
        plan = replace(self._tree_plan(data), pruning=self.pruning)
        assert plan.rules
        with self._training(data, plan.max_bins) as training:
            key = member_key(job.preparation.seed, 0)
            tree = training.tree(data.targets, data.weights, plan.rules, key)
        tree = cost_pruned(engine, tree, plan)
        if held and self.pruning:
            rows = held.X, held.targets, held.weights
            classes = data.classes is not None
            tree = engine.prune_on_validation(tree, *rows, when=self.pruning, classes=classes)
        return Record(preparation=job.preparation, plans=(plan,), trees=(tree,))


@with_parameters
class TreeClassifier(Classifier, SingleTree):
    """A tree whose leaves hold the share of each class."""

    def predict_proba(self, X: Any) -> Floats:
        """The share of each class in the leaf that each row reaches, in `classes_` order."""
        # The parts of a row that a gap has spread may add up to a shade over 1.
        shares = self._total(self._encode(X))
        return np.minimum(shares, 1.0, out=shares)

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row; the first of those that tie."""
        engine, tree = self._engine, self.tree_
        if self.record_.plan.spreads:
            return super().predict(X)
        # With each node's class as its value, no row needs its probabilities.
        predictor = self.record_.derived(
            ("classes", self.engine),
            lambda: engine.predictor([tree.with_values(engine.winners(tree.values)[:, None])]),
        )
        codes = predictor.total(self._encode(X), threads=self._threads)
        return np.asarray(self.classes_.take(codes[:, 0].astype(np.intp)))


@with_parameters
class DecisionTreeClassifier(TreeClassifier, CartGrowth):
    """CART for classes: binary splits on numbers and on subsets of categories.

    Rows with a gap go to the side that suits them best, or to the heavier child if the node saw
    no gap in training.

    >>> tree = DecisionTreeClassifier().fit([["sun", 30], ["rain", 18]], ["out", "in"])
    >>> tree.predict([["rain", 25]]).tolist()
    ['in']
    """

    class_weight: Any = None
    splitter: str = "best"
    criterion: str = "gini"

    _own_parameters: ClassVar[dict[str, Parameter]] = {"criterion": CLASS_CRITERION}


@with_parameters
class DecisionTreeRegressor(Regressor, SingleTree, CartGrowth):
    """CART for numbers: binary splits, with a mean or a median in each leaf.

    >>> DecisionTreeRegressor().fit([[1], [2], [4]], [10, 10, 20]).predict([[5]]).tolist()
    [20.0]
    """

    splitter: str = "best"
    criterion: str = "squared_error"

    _own_parameters: ClassVar[dict[str, Parameter]] = {"criterion": NUMBER_CRITERION}

    def predict(self, X: Any) -> Floats:
        """The value of the leaf that each row reaches."""
        return self._total(self._encode(X))[:, 0]


@with_parameters
class ID3Classifier(TreeClassifier):
    """Quinlan's ID3: a branch for each level, by the highest information gain.

    Numbers split in two at a midpoint. A level that no training row brought to a node takes that
    node's majority. A row with a gap goes down every branch, in part.

    There is no `class_weight`: ID3 grows to pure leaves, whose class no weight changes.
    """

    min_samples_split: int | float = 2

    def _rules(self, data: Dataset, n_features: int) -> Rules:
        return replace(super()._rules(data, n_features), algorithm="id3", criterion="entropy")


@with_parameters
class C45Classifier(TreeClassifier):
    """Quinlan's C4.5: gain ratio, fractional rows for gaps, and pessimistic pruning.

    With its defaults it follows Weka's J48. It counts cases by weight, so the scale of
    `sample_weight` matters.
    """

    class_weight: Any = None
    min_samples_leaf: int | float = 2
    subtree_raising: bool = True
    confidence: float | None = 0.25
    rule: str = "j48"

    _own_parameters: ClassVar[dict[str, Parameter]] = {
        "min_samples_leaf": Parameter(
            integer(1) | SHARE, "The weight of cases that two branches of a split must each have."
        )
    }

    def _rules(self, data: Dataset, n_features: int) -> Rules:
        warn_if_light(data.weights, "C4.5")
        return replace(
            super()._rules(data, n_features),
            algorithm="c45" if self.rule == "j48" else "c45_textbook",
            criterion="entropy",
            confidence=None if self.confidence is None else float(self.confidence),
            subtree_raising=bool(self.subtree_raising),
        )


def grows_in_engine(template: Any) -> bool:
    """Whether an ensemble can grow this base estimator's trees itself, from one prepared table."""
    kinds = DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier, C45Classifier
    return type(template) in kinds and not template.pruning and not template._class_weight()


def members_of(ensemble: Estimator) -> list[Any]:
    """An ensemble's members as fitted estimators, built on first use."""
    record = ensemble._record
    if record.learners:
        return [learner.estimator for learner in record.learners]
    pairs = zip(record.trees, record.plans, strict=True)
    return record.derived(
        ("members", ensemble.engine), lambda: [_member(ensemble, *pair) for pair in pairs]
    )


def leaves_of(ensemble: Estimator, X: Any) -> Indices:
    """The node where each row ends in each of an ensemble's trees."""
    matrix, trees = ensemble._encode(X), ensemble.record_.trees
    return np.column_stack([ensemble._engine.apply(tree, matrix) for tree in trees])


def importances_of(ensemble: Estimator) -> Floats:
    """The members' importances, averaged under their scales."""
    record, n_features = ensemble._record, ensemble.n_features_in_
    each = [learner.importances(n_features) for learner in record.learners]
    each += [shares(tree.gain_by_feature(n_features)) for tree in record.trees]
    return shares(np.average(each, axis=0, weights=record.scales))


def _member(ensemble: Estimator, tree: Tree, plan: Plan) -> SingleTree:
    rules = plan.rules
    assert rules
    settings: dict[str, Any] = rules.__dict__ | {
        "ccp_alpha": plan.ccp_alpha,
        "max_bins": plan.max_bins,
        "category_penalty": rules.penalty.category_penalty,
    }
    settings |= {"engine": ensemble.engine, "n_jobs": ensemble.n_jobs}
    settings["rule"] = "j48" if rules.algorithm == "c45" else "textbook"
    if rules.criterion in ("newton", "isolation"):
        del settings["criterion"]
    kind: type[SingleTree] = DecisionTreeRegressor
    if rules.criterion in ("gini", "entropy", "misclassification"):
        kinds = {"cart": DecisionTreeClassifier, "id3": ID3Classifier}
        kind = kinds.get(rules.algorithm, C45Classifier)
    member = kind(**{name: settings[name] for name in kind.parameters if name in settings})
    member.schema_ = ensemble.schema_
    if isinstance(member, TreeClassifier):
        member.classes_ = ensemble.classes_
    preparation = Preparation(seed=ensemble.record_.seed)
    member.record_ = Record(preparation=preparation, plans=(plan,), trees=(tree,))
    return member
