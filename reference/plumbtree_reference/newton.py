"""The second-order formulas. G and H sum the loss's first and second derivatives over a node."""

from collections.abc import Sequence
from math import copysign, fsum, pi, sqrt


def soft_threshold(gradient: float, reg_alpha: float) -> float:
    """T(G) = sign(G) · max(|G| − α, 0): what an L1 penalty leaves of G.

    >>> soft_threshold(-3, 1)
    -2.0
    """
    return copysign(max(abs(gradient) - reg_alpha, 0.0), gradient)


def leaf_weight(
    gradient: float, hessian: float, reg_lambda: float = 0.0, reg_alpha: float = 0.0
) -> float:
    """w* = −T(G) / (H + λ), which minimises G·w + ½ (H + λ) w² + α |w|.

    >>> leaf_weight(10.5, 1, reg_lambda=1)
    -5.25
    """
    return -soft_threshold(gradient, reg_alpha) / (hessian + reg_lambda)


def structure_score(
    gradient: float, hessian: float, reg_lambda: float = 0.0, reg_alpha: float = 0.0
) -> float:
    """T(G)² / (H + λ): twice the fall in the objective that the leaf w* brings.

    A split's gain is its children's scores less its own. As in XGBoost, it has no factor ½.

    >>> structure_score(10.5, 1, reg_lambda=1)
    55.125
    """
    return soft_threshold(gradient, reg_alpha) ** 2 / (hessian + reg_lambda)


def noise_gain(level_hessians: Sequence[float], dispersion: float) -> float:
    """(2/π) · φ · ((Σ √H_v)² / Σ H_v − 1): what the best subset of levels gains from pure noise.

    H_v is each level's sum of Hessians, and φ = Σ w·g² / Σ w·h is the size of the noise.

    >>> round(noise_gain([5.0] * 101, dispersion=1.0), 1)
    63.7
    """
    effective_levels = fsum(map(sqrt, level_hessians)) ** 2 / fsum(level_hessians)
    return 2 / pi * dispersion * (effective_levels - 1)
