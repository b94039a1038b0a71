"""Each library's estimator for the same settings, which are given in plumbtree's names."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import j48
import lightgbm
import xgboost
from sklearn import ensemble, tree
from tables import Data, any_table

import plumbtree as pt


@dataclass(frozen=True)
class Learner:
    """`make(task, threads, **settings)` is an unfitted estimator; task is Classifier or Regressor.

    A learner that is not `threaded` is timed once, whatever the number of threads.
    """

    library: str
    make: Callable[..., Any]
    threaded: bool = True
    can_learn: Callable[[Data], bool] = any_table


def of_family(module: Any, family: str, task: str, threads: int, **settings: Any) -> Any:
    estimator = getattr(module, family if family == "IsolationForest" else family + task)()
    common = {"n_jobs": threads, "random_state": 0}
    offered = {name: common[name] for name in common.keys() & estimator.get_params()}
    return estimator.set_params(**offered, **settings)


@cache
def plumbtree(family: str) -> Learner:
    return Learner("plumbtree", partial(of_family, pt, family))


@cache
def scikit_learn(family: str) -> Learner:
    module = tree if family == "DecisionTree" else ensemble
    threaded = family not in ("DecisionTree", "AdaBoost", "GradientBoosting")
    return Learner("scikit-learn", partial(of_family, module, family), threaded)


def xgboost_exact(task: str, threads: int, **settings: Any) -> Any:
    """GradientBoosting's defaults: depth 3, rate 0.1 and no penalty."""
    shape = {"tree_method": "exact", "max_depth": 3, "learning_rate": 0.1, "reg_lambda": 0}
    return of_family(xgboost, "XGB", task, threads, **shape, **settings)


# NewtonBoosting's defaults are LightGBM's and scikit-learn's: 31 leaves, 255 bins and rate 0.1.
def xgboost_hist(task: str, threads: int, min_samples_leaf: int, **settings: Any) -> Any:
    """XGBoost cannot limit a leaf's rows."""
    assert min_samples_leaf == 1
    shape = {"grow_policy": "lossguide", "max_leaves": 31, "max_depth": 0, "max_bin": 255}
    return of_family(
        xgboost,
        "XGB",
        task,
        threads,
        learning_rate=0.1,
        enable_categorical=True,
        **shape,
        **settings,
    )


def lightgbm_defaults(task: str, threads: int, **settings: Any) -> Any:
    return of_family(lightgbm, "LGBM", task, threads, verbose=-1, **settings)


def lightgbm_matched(task: str, threads: int, min_samples_leaf: int, **settings: Any) -> Any:
    return lightgbm_defaults(task, threads, min_child_samples=min_samples_leaf, **settings)


def scikit_learn_hist(task: str, threads: int, **settings: Any) -> Any:
    """Its floor on a leaf's Hessian is fixed, and its threads are OpenMP's."""
    return of_family(
        ensemble,
        "HistGradientBoosting",
        task,
        threads,
        max_iter=settings["n_estimators"],
        l2_regularization=settings["reg_lambda"],
        min_samples_leaf=settings["min_samples_leaf"],
        early_stopping=False,
    )


def onedal(task: str, threads: int, **settings: Any) -> Any:
    return of_family(import_module("sklearnex.ensemble"), "RandomForest", task, threads, **settings)


def ydf(task: str, threads: int, n_estimators: int, **_: Any) -> Any:
    """Its search is exact, whatever `max_bins` says."""
    return import_module("ydf_forest").YdfForest(task, threads, n_estimators)


def is_dense(data: Data) -> bool:
    return not data.is_sparse


def if_installed(module: str, can_learn: Callable[[Data], bool]) -> Callable[[Data], bool]:
    return can_learn if find_spec(module) else lambda data: False


XGBOOST_EXACT = Learner("XGBoost", xgboost_exact)
XGBOOST_HIST = Learner("XGBoost", xgboost_hist)
LIGHTGBM = Learner("LightGBM", lightgbm_matched)
LIGHTGBM_DEFAULTS = Learner("LightGBM", lightgbm_defaults)
SCIKIT_LEARN_HIST = Learner("scikit-learn", scikit_learn_hist, can_learn=is_dense)
ONEDAL = Learner("oneDAL", onedal, can_learn=if_installed("sklearnex", is_dense))
YDF = Learner(
    "YDF", ydf, can_learn=if_installed("ydf", lambda data: is_dense(data) and data.weights is None)
)
J48 = Learner("Weka", lambda task, threads: j48.WekaJ48(), False, lambda data: j48.INSTALLED)
