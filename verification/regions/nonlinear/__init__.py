"""Bounds on last steps that are not linear in the trees' sums, such as a mean of calibrated probabilities."""
