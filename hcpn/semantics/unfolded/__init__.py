"""A coloured net as a P/T net: the unfolding, and a compiled random walk on it."""
