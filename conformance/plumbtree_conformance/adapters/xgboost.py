"""XGBoost, with its exact search."""

import json
from typing import Any

import numpy as np
import xgboost

from ..operations import Rows
from .second_order import Fit, Plan, SecondOrder


class XGBoost(SecondOrder):
    def fit(self, rows: Rows, targets: Any, plan: Plan) -> Fit:
        data = xgboost.DMatrix(np.array(rows), targets, weight=plan.weights, nthread=1)
        settings = {
            "tree_method": "exact",
            "max_depth": plan.depth,
            "eta": plan.rate,
            "lambda": plan.ridge,
            "min_child_weight": 0,
            "nthread": 1,
        }
        start = {"base_score": 0.0} if plan.from_zero else {}
        model = xgboost.train(settings | start, data, plan.n_rounds)
        root = json.loads(model.get_dump(dump_format="json")[0])
        test = (int(root["split"][1:]), root["split_condition"]) if "split" in root else None
        return Fit(model.predict(data), test)
