"""Estimators and their parameters, by the names that the command line gives them."""

import ast
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import plumbtree
from plumbtree.cli.errors import UsageError, unknown

# Not a `type` statement, for which typer's help would show the name and not the choices.
Task = Literal["classification", "regression"]
ANOMALIES = "anomaly detection"


def both_tasks(family: str) -> dict[str, str]:
    return {"classification": f"{family}Classifier", "regression": f"{family}Regressor"}


MODELS = {
    "random-forest": both_tasks("RandomForest"),
    "extra-trees": both_tasks("ExtraTrees"),
    "bagging": both_tasks("Bagging"),
    "decision-tree": both_tasks("DecisionTree"),
    "id3": {"classification": "ID3Classifier"},
    "c45": {"classification": "C45Classifier"},
    "adaboost": both_tasks("AdaBoost"),
    "gradient-boosting": both_tasks("GradientBoosting"),
    "newton-boosting": both_tasks("NewtonBoosting"),
    "isolation-forest": {ANOMALIES: "IsolationForest"},
}
CONSTANTS = {"none": None, "true": True, "false": False}


def check_model(model: str, *, has_target: bool) -> None:
    """Refuse a wrong request before any file is read."""
    if model not in MODELS:
        raise unknown("model", model, MODELS)
    if ANOMALIES in MODELS[model] and has_target:
        raise UsageError(f"{model} takes no --target. Leave a label out with --ignore.")
    if ANOMALIES not in MODELS[model] and not has_target:
        raise UsageError("Name the column to predict with --target COLUMN.")


def parse_value(text: str) -> object:
    """A Python literal, or none, true or false in any case, or else the text itself."""
    if text.lower() in CONSTANTS:
        return CONSTANTS[text.lower()]
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError, TypeError:
        return text


def parse_settings(settings: Iterable[str]) -> dict[str, object]:
    parameters = {}
    for setting in settings:
        name, equals, text = setting.partition("=")
        if not equals:
            raise UsageError(f"--set takes NAME=VALUE, such as max_depth=3, not {setting!r}.")
        parameters[name.strip().replace("-", "_")] = parse_value(text.strip())
    return parameters


def build(model: str, task: str, parameters: Mapping[str, object], seed: int) -> Any:
    """An unfitted estimator. `estimator=MODEL` nests one, and `estimator__NAME` reaches into it."""
    if task not in MODELS[model]:
        raise UsageError(f"{model} does {' and '.join(MODELS[model])} only, not {task}.")
    estimator = getattr(plumbtree, MODELS[model][task])(random_state=seed)
    # In sorted order, an inner estimator comes before its own parameters.
    for name, value in sorted(parameters.items()):
        if name not in estimator.get_params():
            raise unknown("parameter", name, estimator.get_params())
        nests = isinstance(value, str) and value in MODELS
        estimator.set_params(**{name: build(str(value), task, {}, seed) if nests else value})
    try:
        for part in [estimator, *estimator.get_params().values()]:
            if hasattr(part, "_check_parameters"):
                part._check_parameters()
    except ValueError as error:
        raise UsageError(str(error)) from error
    return estimator
