"""Yggdrasil Decision Forests behind scikit-learn's methods, with scikit-learn's defaults."""

from typing import Any

import numpy as np
import ydf
from sklearn.base import BaseEstimator


class YdfForest(BaseEstimator):
    def __init__(self, task: str, threads: int, n_estimators: int) -> None:
        self.task, self.threads, self.n_estimators = task, threads, n_estimators

    def fit(self, X: Any, y: Any) -> YdfForest:
        has_classes = self.task == "Classifier"
        learner = ydf.RandomForestLearner(
            "y",
            ydf.Task.CLASSIFICATION if has_classes else ydf.Task.REGRESSION,
            num_trees=self.n_estimators,
            max_depth=-1,
            min_examples=1,
            num_candidate_attributes=0 if has_classes else -1,
            compute_oob_performances=False,
            num_threads=self.threads,
        )
        self.forest_ = learner.train({"x": X, "y": y}, verbose=0)
        return self

    def predict(self, X: Any) -> Any:
        """Only to judge quality: its fast engines refuse very large trees."""
        if self.task == "Classifier":
            return self.forest_.predict_class({"x": X}, use_slow_engine=True).astype(np.intp)
        return self.forest_.predict({"x": X}, use_slow_engine=True)
