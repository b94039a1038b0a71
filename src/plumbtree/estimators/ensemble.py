"""What every ensemble shares: it is a sequence of its fitted members."""

from typing import Any

from sklearn.base import clone

from .base import Estimator
from .trees import members_of


class Ensemble(Estimator):
    """Its length, its items and its iteration are those of `estimators_`."""

    @property
    def estimators_(self) -> Any:
        """The fitted members, as a list."""
        return members_of(self)

    @property
    def estimator_(self) -> Any:
        """An unfitted tree with the settings of the last member."""
        return clone(members_of(self)[-1])

    def __len__(self) -> int:
        return len(self._record.plans) // self.record_.n_groups

    def __bool__(self) -> bool:
        return True  # Else `if model:` would ask an unfitted model for its length.

    def __getitem__(self, index: int) -> Any:
        return self.estimators_[index]
