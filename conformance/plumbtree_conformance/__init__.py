"""Holds any implementation of the tree formulas to the mathematics."""
