"""Monitors at work: how they are defined, what they do in a run, and their statistics."""
