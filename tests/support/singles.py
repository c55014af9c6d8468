"""Single precision as NumPy has it."""

import math

import numpy as np


def rounded(real):
    with np.errstate(over="ignore"):
        return float(np.float32(real))


def hard_to_round():
    """Doubles on and beside the ties, at both ends of the range and where the exponent changes."""
    ties = [
        math.ldexp(significand + 0.5, exponent)
        for significand in (2**23, 2**23 + 1, 2**24 - 2, 2**24 - 1)
        for exponent in (-150, -149, -24, -1, 0, 1, 103, 104)
    ]
    ties += [math.ldexp(significand + 0.5, -149) for significand in (0, 1, 2, 2**23 - 1)]
    random = np.random.default_rng(0)
    drawn = np.ldexp(random.uniform(-1, 1, 60), random.integers(-155, 132, 60)).tolist()
    beside = [math.nextafter(tie, towards) for tie in ties for towards in (0.0, math.inf)]
    return [*ties, *beside, *(-tie for tie in ties[::3]), *drawn, 0.0, -0.0, 5e-324, 1e308, math.inf, -math.inf]
