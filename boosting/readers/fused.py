"""Scores as a build of a library gives them whose compiler fused `a * b + c` into one step with one rounding."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from boosting.model.arithmetic import c_function
from boosting.model.ensemble import Channel, Ensemble
from boosting.model.rules import Stage
from boosting.model.scoring import final_scores, leaf_values


class Fused(NamedTuple):
    scores: NDArray[np.float64]
    #: On no input does a fused score differ by more than this from the one with two roundings.
    bound: float


def _multiply_add(a: Any, b: Any, c: Any, float32: bool) -> NDArray[np.float64]:
    fma = c_function("fmaf", ctypes.c_float, 3) if float32 else c_function("fma", ctypes.c_double, 3)
    return np.asarray(np.frompyfunc(fma, 3, 1)(a, b, c), np.float64)


def _step(product: float, total: float, float32: bool) -> tuple[float, float]:
    """From bounds on a product and on the sum so far: one on the next sum, and one on the step's three roundings."""
    limits = np.finfo(np.float32 if float32 else np.float64)
    total = (total + product) * (1 + 2 * float(limits.eps))
    return total, float(limits.eps) * (product / 2 + total) + 2 * float(limits.smallest_subnormal)


def _greatest_leaves(stages: Sequence[Stage]) -> list[float]:
    return [float(abs(stage.values).max()) for stage in stages]


def weighted_stages(ensemble: Ensemble, weights: Sequence[Sequence[float]], rows: NDArray[np.float64]) -> Fused:
    """Each stage adds its weight times a leaf. `weights` has a list for each channel."""
    columns, bounds = [], []
    parts = zip(ensemble.channels, ensemble.tables, weights, leaf_values(ensemble, rows), strict=True)
    for channel, stages, its_weights, leaves in parts:
        scores, total, bound = np.full(len(rows), channel.start), abs(channel.start), 0.0
        for weight, values, greatest in zip(its_weights, leaves, _greatest_leaves(stages), strict=True):
            scores = _multiply_add(weight, values, scores, ensemble.float32)
            total, error = _step(abs(weight) * greatest, total, ensemble.float32)
            bound += error
        columns.append(scores)
        bounds.append(bound)
    return Fused(np.column_stack(columns), max(bounds))


def rescaled_sums(ensemble: Ensemble, scale: float, biases: Sequence[float], rows: NDArray[np.float64]) -> Fused:
    """Each channel's last step is `scale` times its sum, plus its bias."""
    channels = [Channel(own.start, stages) for own, stages in zip(ensemble.channels, ensemble.tables, strict=True)]
    sums = final_scores(replace(ensemble, channels=channels), rows)
    greatest = max(sum(_greatest_leaves(own), abs(c.start)) for c, own in zip(channels, ensemble.tables, strict=True))
    _, bound = _step(abs(scale) * greatest, max(map(abs, biases)), float32=False)
    return Fused(_multiply_add(scale, sums, biases, float32=False), bound)
