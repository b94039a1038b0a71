"""Laws that hold for all inputs. Each needs one operation, so one function can be tried alone."""

from . import bagging, boosting, impurities, trees
from .stating import LAWS

__all__ = ["LAWS", "bagging", "boosting", "impurities", "trees"]
