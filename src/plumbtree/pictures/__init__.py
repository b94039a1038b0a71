"""A tree as SVG, and charts of a fit through matplotlib."""
