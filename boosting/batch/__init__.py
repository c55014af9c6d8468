"""Firing a net on many rows at once. All that it does is derived from the net's own guards and arcs."""
