"""The colours that trees and charts share."""

from colorsys import hls_to_rgb

INK, FAINT, RULE = "#1f2933", "#616e7c", "#cbd2d9"
PALETTE = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c7ae6", "#b8a900"
"""The first six are Okabe and Ito's, which colour-blind readers can tell apart."""
GOLDEN_TURN = 0.381966


def class_colour(k: int) -> str:
    """The colour of class k."""
    if k < len(PALETTE):
        return PALETTE[k]
    channels = hls_to_rgb(k * GOLDEN_TURN % 1, 0.38 + 0.12 * (k % 3), 0.55)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
