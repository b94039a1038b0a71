"""The second-order formulas. G and H sum the loss's first and second derivatives over a node."""

from math import copysign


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
