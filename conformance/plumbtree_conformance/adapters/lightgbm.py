"""LightGBM, with a bin for each value."""

from typing import Any

import lightgbm
import numpy as np

from ..operations import Rows
from .second_order import Fit, Plan, SecondOrder


class LightGBM(SecondOrder):
    def fit(self, rows: Rows, targets: Any, plan: Plan) -> Fit:
        X = np.array(rows, float)
        settings = {
            "max_depth": plan.depth,
            "learning_rate": plan.rate,
            "lambda_l2": plan.ridge,
            "boost_from_average": not plan.from_zero,
            "min_data_in_leaf": 0,
            "min_data_in_bin": 1,
            "feature_pre_filter": False,
            "force_col_wise": True,
            "num_threads": 1,
            "verbosity": -1,
        }
        data = lightgbm.Dataset(X, np.array(targets, float), weight=plan.weights)
        model = lightgbm.train(settings, data, plan.n_rounds)
        root = model.dump_model()["tree_info"][0]["tree_structure"]
        test = (root["split_feature"], root["threshold"]) if "threshold" in root else None
        return Fit(model.predict(X, num_threads=1), test)
