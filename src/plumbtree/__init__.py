"""Decision trees and ensembles that you can check."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .decomposition import bias_variance as bias_variance
    from .estimators.adaboost import AdaBoostClassifier as AdaBoostClassifier
    from .estimators.adaboost import AdaBoostRegressor as AdaBoostRegressor
    from .estimators.bagging import BaggingClassifier as BaggingClassifier
    from .estimators.bagging import BaggingRegressor as BaggingRegressor
    from .estimators.base import training_data as training_data
    from .estimators.forests import ExtraTreesClassifier as ExtraTreesClassifier
    from .estimators.forests import ExtraTreesRegressor as ExtraTreesRegressor
    from .estimators.forests import RandomForestClassifier as RandomForestClassifier
    from .estimators.forests import RandomForestRegressor as RandomForestRegressor
    from .estimators.gradient_boosting import (
        GradientBoostingClassifier as GradientBoostingClassifier,
    )
    from .estimators.gradient_boosting import GradientBoostingRegressor as GradientBoostingRegressor
    from .estimators.isolation import IsolationForest as IsolationForest
    from .estimators.newton_boosting import NewtonBoostingClassifier as NewtonBoostingClassifier
    from .estimators.newton_boosting import NewtonBoostingRegressor as NewtonBoostingRegressor
    from .estimators.trees import C45Classifier as C45Classifier
    from .estimators.trees import DecisionTreeClassifier as DecisionTreeClassifier
    from .estimators.trees import DecisionTreeRegressor as DecisionTreeRegressor
    from .estimators.trees import ID3Classifier as ID3Classifier
    from .explanation.explaining import explain as explain
    from .exports.graphviz import export_graphviz as export_graphviz
    from .exports.rules import export_rules as export_rules
    from .exports.text import export_text as export_text
    from .onnx_export import to_onnx as to_onnx
    from .pictures.charts import plot_importances as plot_importances
    from .pictures.charts import plot_margins as plot_margins
    from .pictures.charts import plot_oob_curve as plot_oob_curve
    from .pictures.charts import plot_pruning_path as plot_pruning_path
    from .pictures.charts import plot_staged_loss as plot_staged_loss
    from .pictures.tree import plot_tree as plot_tree
    from .storage.files import ModelFileError as ModelFileError
    from .storage.files import load as load
    from .verification import verify as verify

# Each name is imported on first use, since scikit-learn takes a second to load.
_HOMES = {
    "bias_variance": "decomposition",
    "AdaBoostClassifier": "estimators.adaboost",
    "AdaBoostRegressor": "estimators.adaboost",
    "BaggingClassifier": "estimators.bagging",
    "BaggingRegressor": "estimators.bagging",
    "training_data": "estimators.base",
    "ExtraTreesClassifier": "estimators.forests",
    "ExtraTreesRegressor": "estimators.forests",
    "RandomForestClassifier": "estimators.forests",
    "RandomForestRegressor": "estimators.forests",
    "GradientBoostingClassifier": "estimators.gradient_boosting",
    "GradientBoostingRegressor": "estimators.gradient_boosting",
    "IsolationForest": "estimators.isolation",
    "NewtonBoostingClassifier": "estimators.newton_boosting",
    "NewtonBoostingRegressor": "estimators.newton_boosting",
    "C45Classifier": "estimators.trees",
    "DecisionTreeClassifier": "estimators.trees",
    "DecisionTreeRegressor": "estimators.trees",
    "ID3Classifier": "estimators.trees",
    "explain": "explanation.explaining",
    "plot_importances": "pictures.charts",
    "plot_margins": "pictures.charts",
    "plot_oob_curve": "pictures.charts",
    "plot_pruning_path": "pictures.charts",
    "plot_staged_loss": "pictures.charts",
    "plot_tree": "pictures.tree",
    "export_graphviz": "exports.graphviz",
    "export_rules": "exports.rules",
    "export_text": "exports.text",
    "verify": "verification",
    "to_onnx": "onnx_export",
    "ModelFileError": "storage.files",
    "load": "storage.files",
}

if not TYPE_CHECKING:  # So that type checkers still catch a misspelt name.
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'plumbtree' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
